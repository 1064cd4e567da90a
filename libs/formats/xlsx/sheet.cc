#include <algorithm>

#include "base/names.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/xlsx/workbook.h"
#include "formats/xlsx/xlsx.h"

namespace penstock::formats::xlsx {
namespace {

// From 1; 0 if the reference has none.
int column_of(std::string_view reference) {
  int number = 0;
  for (size_t at = 0; at < std::min<size_t>(reference.size(), 4) && is_upper(reference[at]); ++at)
    number = number * 26 + reference[at] - 'A' + 1;
  return number;
}

class SheetStream final : public ByteStream {
 public:
  SheetStream(Workbook book, int least_columns)
      : book_(std::move(book)), widest_(std::max(least_columns - 1, 0)) {}

  Result<void> open(size_t sheet) {
    part_ = TRY(Part::open(
        book_.archive.get(), book_.sheets[sheet].part,
        {[this](std::string_view element, const Part::Attributes& has) {
           return start(element, has);
         },
         [this](std::string_view element, std::string_view text) { return end(element, text); }}));
    return {};
  }

  Result<size_t> read(char* into, size_t size) override {
    size_t done = 0;
    while (done < size && (given_ < csv_.size() || more_)) {
      if (given_ == csv_.size()) {
        csv_.clear();
        given_ = 0;
        more_ = TRY(part_->read_more());
      }
      const size_t count = csv_.view().copy(into + done, size - done, given_);
      given_ += count;
      done += count;
    }
    return done;
  }

 private:
  Error wrong_cell(const char* problem) const {
    return Error::fatal("row {}, column {}: {}", row_, column_ + 1, problem);
  }

  Result<void> start(std::string_view element, const Part::Attributes& has) {
    if (element == "c") {
      const int number = column_of(has["r"]);
      if (number > kMostColumns || (number > 0 && number <= column_ + 1))
        return wrong_cell("the workbook is damaged, as its cells are out of order");
      column_ = number > 0 ? number - 1 : column_ + 1;
      type_ = has["t"];
      style_ = parse_integer<size_t>(has["s"]).value_or(0);
      value_.clear();
      is_formula_ = false;
    } else if (element == "dimension" && row_ == 0) {
      margin_ = std::max(column_of(has["ref"]) - 1, 0);
    } else if (element == "row") {
      const int64_t number = parse_integer<int64_t>(has["r"]).value_or(row_ + 1);
      if (number <= row_ || number > kMostRows)
        return Error::fatal("the workbook is damaged, as row {} follows row {}", number, row_);
      csv_.fill('\n', number - std::exchange(row_, number) - 1);
      column_ = -1;
      commas_ = 0;
    }
    is_formula_ |= element == "f";
    inline_text_.start(element);
    return {};
  }

  Result<void> end(std::string_view element, std::string_view text) {
    if (element == "v") value_ = text;
    if (element == "c") return write_cell();
    if (element == "row") {
      // A sheet leaves out empty cells, which CSV needs.
      widest_ = std::max(widest_, commas_);
      csv_.fill(',', widest_ - commas_);
      csv_.push('\n');
    }
    inline_text_.end(element, text);
    return {};
  }

  Result<void> write_cell() {
    if (type_ == "inlineStr") value_ = inline_text_.take();
    if (value_.empty())
      return is_formula_ && type_ != "str" ? wrong_cell(
                                                 "a formula has no saved result; open the workbook "
                                                 "in a spreadsheet program and save it")
                                           : Result<void>();
    if (csv_.size() > 2 * kMaxRecordBytes) return wrong_cell("the rows are too long");
    if (column_ < margin_)
      return wrong_cell("the workbook is damaged, as the cell lies outside the sheet's range");
    csv_.fill(',', column_ - margin_ - std::exchange(commas_, column_ - margin_));
    if (type_ == "s") {
      const auto text = book_.shared_text(parse_integer<uint32_t>(value_).value_or(UINT32_MAX));
      if (!text) return wrong_cell("the workbook is damaged, as the cell's text is missing");
      csv_.append(*text);
    } else if (!type_.empty() && type_ != "n") {
      append_quoted(type_ != "b"                         ? value_
                    : value_ == "0" || value_ == "false" ? "false"
                                                         : "true",
                    csv_);
    } else if (!(style_ < book_.styles.size() ? book_.styles[style_] : NumberFormat())
                    .append(value_, book_.counts_from_1904, csv_)) {
      append_quoted(value_, csv_);
    }
    return {};
  }

  Workbook book_;
  std::unique_ptr<Part> part_;
  ByteBuffer csv_;
  size_t given_ = 0;
  bool more_ = true;
  int64_t row_ = 0;
  int column_ = -1;
  int commas_ = 0;
  int widest_;
  int margin_ = 0;  // Empty columns at the left.
  std::string type_;
  size_t style_ = 0;
  std::string value_;
  bool is_formula_ = false;
  RichText inline_text_;
};

}  // namespace

Result<std::unique_ptr<ByteStream>> open_sheet(File& file, const std::string& name,
                                               int least_columns,
                                               std::vector<std::string>& others) {
  Workbook book = TRY(Workbook::open(file));
  std::vector<std::string> names;
  std::vector<int> chosen;
  for (const Workbook::Sheet& sheet : book.sheets) {
    if (sheet.is_visible && name.empty())
      chosen.empty() ? chosen.push_back(static_cast<int>(names.size()))
                     : others.push_back(sheet.name);
    names.push_back(sheet.name);
  }
  if (!name.empty()) chosen = NameIndex(names).find(name);
  if (chosen.size() != 1)
    return Error::fatal("there is no sheet {}", name.empty() ? "to read" : cite(name))
        .hint("the sheets are " + list_names(names));
  auto stream = std::make_unique<SheetStream>(std::move(book), least_columns);
  TRY(stream->open(chosen[0]));
  return stream;
}

}  // namespace penstock::formats::xlsx
