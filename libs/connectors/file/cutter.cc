#include "connectors/file/cutter.h"

#include "config/confinement.h"
#include "connectors/file/file.h"
#include "formats/csv/decoder.h"
#include "formats/csv/splitter.h"
#include "formats/xlsx/xlsx.h"

namespace penstock::connectors::file {
namespace {

using Stream = std::unique_ptr<formats::ByteStream>;

// For formats whose chunks are the file's own text.
template <class Splitter>
class TextCutter : public Cutter {
 public:
  explicit TextCutter(Stream stream, const auto&... settings)
      : stream_(std::move(stream)), splitter_(*stream_, settings...) {}

  Result<void> next(size_t bytes, std::string& data, v1::Position& at) override {
    const Result<formats::csv::Cut> cut = splitter_.next(bytes, data);
    // The JSON splitter knows the very line.
    if (!cut)
      return std::is_same_v<Splitter, formats::csv::Splitter>
                 ? cut.error().within("line {}", at.line())
                 : cut.error();
    at.set_offset(at.offset() + static_cast<int64_t>(cut->bytes));
    at.set_line(at.line() + cut->lines);
    at.set_rows(at.rows() + cut->records);
    return {};
  }
  bool at_end() const override { return splitter_.at_end(); }

 private:
  Stream stream_;
  Splitter splitter_;
};

// A sheet's lines are its rows, whatever line breaks their cells have.
class SheetCutter final : public TextCutter<formats::csv::Splitter> {
 public:
  using TextCutter::TextCutter;

  Result<void> next(size_t bytes, std::string& data, v1::Position& at) override {
    const int64_t row = at.line();
    TRY(TextCutter::next(bytes, data, at));
    at.set_line(row + formats::csv::count_row_ends(data));
    return {};
  }
};

// XML cannot be entered in the middle, so its offset counts records.
class XmlCutter final : public Cutter {
 public:
  XmlCutter(Stream stream, std::unique_ptr<formats::xml::Reader> reader)
      : stream_(std::move(stream)), reader_(std::move(reader)) {}

  Result<void> next(size_t bytes, std::string& data, v1::Position& at) override {
    packed_.clear();
    while (packed_.size() < bytes && !(is_done_ = !TRY(reader_->next()))) {
      if (++seen_ <= at.offset()) continue;
      TRY_WITHIN(reader_->pack(packed_), "record {}", seen_);
      at.set_offset(seen_);
      at.set_rows(at.rows() + 1);
    }
    data = packed_.view();
    return {};
  }
  bool at_end() const override { return is_done_; }

 private:
  Stream stream_;
  std::unique_ptr<formats::xml::Reader> reader_;
  ByteBuffer packed_;
  int64_t seen_ = 0;
  bool is_done_ = false;
};

}  // namespace

Result<File> open_input(const v1::Input& input, blobs::Blobs* blobs) {
  if (input.spooled()) return blobs->open(input.path());
  TRY(config::check_path(input.path()));
  return File::open(input.path());
}

Result<Stream> open_text(File& file, const v1::FileSettings& settings, const FileKind& kind,
                         std::vector<std::string>& other_sheets) {
  return kind.format == v1::FileSettings::XLSX
             ? formats::xlsx::open_sheet(file, settings.xlsx().sheet(),
                                         settings.csv().columns_size(), other_sheets)
             : formats::open_text(file, kind.wrapping);
}

formats::Fields fields_of(const v1::Input& input) {
  formats::Fields fields;
  for (int i = 0; i < input.paths_size(); ++i)
    fields.own.push_back({input.columns(i), input.paths(i)});
  for (const v1::Child& child : input.children()) {
    auto& own =
        fields.children.emplace_back(formats::Fields::Child{child.name(), child.path()}).own;
    for (int i = 0; i < child.paths_size(); ++i)
      own.push_back({child.table().columns(i).name(), child.paths(i)});
  }
  return fields;
}

formats::json::Layout json_layout_of(const v1::Input& input) {
  return {static_cast<formats::json::Layout::Kind>(input.json().kind()), input.json().depth(),
          input.json().offset(), input.json().line()};
}

formats::xml::Options xml_options_of(const v1::FileSettings& settings) {
  const v1::XmlSettings& xml = settings.xml();
  return {xml.rows().empty() ? "/*/*" : xml.rows(),
          {xml.namespaces().begin(), xml.namespaces().end()},
          xml.root(),
          !settings.encoding().empty()};
}

Result<std::unique_ptr<Cutter>> Cutter::open(File& file, const v1::FileSettings& settings,
                                             const v1::Input& input, v1::Position& at) {
  std::vector<std::string> other_sheets;
  Stream stream =
      TRY(open_text(file, settings, TRY(kind_of(settings, input.name())), other_sheets));
  if (!input.has_csv() && !input.has_json()) {
    auto reader =
        TRY(formats::xml::Reader::open(*stream, xml_options_of(settings), fields_of(input)));
    return std::make_unique<XmlCutter>(std::move(stream), std::move(reader));
  }
  const bool is_start = at.offset() == 0;
  if (is_start) {
    at.set_offset(input.has_csv() ? input.csv().offset() : input.json().offset());
    at.set_line(input.has_csv() ? input.csv().line() : input.json().line());
  }
  if (std::string head; is_start && input.csv().has_bare_numbers()) {
    TRY(stream->append_to(head, at.offset()));
    at.set_line(1 + formats::csv::count_row_ends(head));
  } else {
    TRY(stream->skip(at.offset()));
  }
  if (input.csv().has_bare_numbers())
    return std::make_unique<SheetCutter>(std::move(stream), dialect_of(input));
  if (input.has_csv())
    return std::make_unique<TextCutter<formats::csv::Splitter>>(std::move(stream),
                                                                dialect_of(input));
  formats::json::Layout layout = json_layout_of(input);
  layout.line = at.line();
  return std::make_unique<TextCutter<formats::json::Splitter>>(std::move(stream), layout, is_start);
}

}  // namespace penstock::connectors::file
