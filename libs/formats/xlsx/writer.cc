#include <xlsxwriter.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <numeric>

#include "datetime/iso.h"
#include "formats/xlsx/number_format.h"
#include "formats/xlsx/xlsx.h"
#include "record/packed.h"

namespace penstock::formats::xlsx {
namespace {

using record::Cell;
using record::CellKind;

// A number or a date stays text if the cell would show anything else.
class SheetWriter {
 public:
  SheetWriter(lxw_workbook* book, lxw_worksheet* sheet) : book_(book), sheet_(sheet) {}

  lxw_error write(Cell cell, lxw_row_t row, lxw_col_t column) {
    if (cell.size == 0) return LXW_NO_ERROR;
    if (cell.kind == CellKind::kBoolean)
      return worksheet_write_boolean(sheet_, row, column, cell.text() == "true" ? 1 : 0, nullptr);
    std::string code;
    if (const auto number = cell.kind == CellKind::kDate || cell.kind == CellKind::kDateTime
                                ? days_of(cell, code)
                                : number_of(cell, code))
      return worksheet_write_number(sheet_, row, column, *number, format_for(code));
    // Excel would take such text for an escape.
    std::string text(cell.text());
    for (size_t at = 0; (at = text.find("_x", at)) != std::string::npos; ++at) {
      if (at + 6 < text.size() && text[at + 6] == '_' &&
          parse_integer<uint16_t>(text.substr(at + 2, 4), 16))
        text.insert(at + 1, "x005F_"), at += 6;
    }
    return worksheet_write_string(
        sheet_, row, column,
        replace_all(replace_all(text, {"\0", 1}, "_x0000_"), "\r", "_x000D_").c_str(), nullptr);
  }

 private:
  static std::optional<double> number_of(Cell cell, std::string& code) {
    constexpr int kMostDigits = 15;
    const std::string_view text = cell.text();
    if ((cell.kind != CellKind::kInteger && cell.kind != CellKind::kDecimal) ||
        std::ranges::count_if(text, is_digit) > kMostDigits ||
        text.find_first_of("eE") != std::string_view::npos)
      return std::nullopt;
    const size_t point = text.find('.');
    // The general format would drop a last zero, and shorten a long number.
    if (text.size() > 11 || (point != std::string_view::npos && text.ends_with('0')))
      code =
          point == std::string_view::npos ? "0" : "0." + std::string(text.size() - point - 1, '0');
    double number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
  }

  static std::optional<double> days_of(Cell cell, std::string& code) {
    const auto moment = datetime::parse_moment(cell.text());
    if (!moment || moment->offset || moment->local.nanos() != 0 || cell.text() < "1900-03")
      return std::nullopt;
    code = cell.kind == CellKind::kDate ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss";
    return kDayOf1970 + static_cast<double>(moment->local.seconds()) / 86'400;
  }

  lxw_format* format_for(const std::string& code) {
    lxw_format*& format = formats_[code];
    if (format == nullptr && !code.empty())
      format_set_num_format(format = workbook_add_format(book_), code.c_str());
    return format;
  }

  lxw_workbook* book_;
  lxw_worksheet* sheet_;
  std::map<std::string, lxw_format*> formats_;
};

Result<void> write_cells(File& packed, size_t columns, SheetWriter writer) {
  constexpr size_t kBlockBytes = 1 << 20;  // More than any cell that fits.
  std::string block;
  size_t count = 0;
  for (bool more = true; more;) {
    const size_t kept = block.size();
    block.resize(kept + kBlockBytes);
    block.resize(kept + TRY(packed.read(block.data() + kept, kBlockBytes)));
    more = block.size() > kept;
    const char* next = block.data();
    for (const char* end = next + block.size(); end - next >= 4; ++count) {
      const char* after = next;
      const Cell cell = record::unpack(after);
      if (after > end) break;
      if (count / columns >= kMostRows)
        return Error::fatal("a sheet holds at most {} rows", kMostRows).hint("write CSV instead");
      if (const lxw_error error = writer.write(cell, count / columns, count % columns))
        return Error::fatal("row {}: {}", count / columns + 1, lxw_strerror(error));
      next = after;
    }
    block.erase(0, next - block.data());
  }
  return {};
}

}  // namespace

Result<void> check_fits(Cell cell) {
  constexpr int64_t kMostCharacters = 32'767;
  // An escape makes one character seven, and the library counts them all.
  const auto weight = [](int64_t sum, char c) {
    return sum + (c == '\r' || c == 0 || c == '_'   ? 7
                  : is_continuation(c)              ? 0
                  : static_cast<uint8_t>(c) >= 0xF0 ? 2
                                                    : 1);
  };
  if (cell.size < kMostCharacters / 7 ||
      std::accumulate(cell.data, cell.data + cell.size, int64_t{0}, weight) <= kMostCharacters)
    return {};
  return Error::bad_record("{} is too long for a cell, which holds {} characters",
                           cite(cell.text()), kMostCharacters);
}

Result<void> write_workbook(File& packed, size_t columns, const std::string& sheet, File& out) {
  lxw_workbook_options options{.constant_memory = LXW_TRUE, .tmpdir = std::getenv("TMPDIR")};
  // The library takes only a name, and the file's own may have been removed by now.
  lxw_workbook* book =
      workbook_new_opt(fmt::format("/proc/self/fd/{}", out.descriptor()).c_str(), &options);
  lxw_worksheet* page = book != nullptr
                            ? workbook_add_worksheet(book, sheet.empty() ? nullptr : sheet.c_str())
                            : nullptr;
  if (page != nullptr)
    worksheet_set_column(page, 0, std::min<size_t>(columns, kMostColumns) - 1, 19, nullptr);
  const Result<void> written = page != nullptr
                                   ? write_cells(packed, columns, {book, page})
                                   : Error::fatal("a sheet cannot have the name {}", cite(sheet));
  const lxw_error error = book != nullptr ? workbook_close(book) : LXW_ERROR_MEMORY_MALLOC_FAILED;
  return written && error != LXW_NO_ERROR
             ? Error::fatal("cannot write the workbook: {}", lxw_strerror(error))
             : written;
}

}  // namespace penstock::formats::xlsx
