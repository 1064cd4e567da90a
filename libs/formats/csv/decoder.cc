#include "formats/csv/decoder.h"

#include <simdjson.h>

#include <algorithm>
#include <span>

#include "base/text.h"

namespace penstock::formats::csv {
namespace {

using record::Cell;

constexpr size_t kSliceBytes = 32 << 10;
constexpr const char* kQuoteRule = "within a quoted value, a quote is written twice";

class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(Dialect dialect, size_t columns, size_t most_cells, bool has_bare_numbers)
      : dialect_(dialect),
        columns_(columns),
        most_cells_(most_cells),
        has_bare_numbers_(has_bare_numbers) {}

  void start(std::string_view chunk, int64_t first_line) override {
    rest_ = chunk;
    counted_line_ = first_line;
    counted_to_ = chunk.data();
    fault_.reset();
  }

  Result<bool> next(const std::vector<int>& wanted, Slice& slice) override {
    if (fault_) return *fault_;
    if (rest_.empty()) return false;
    arena_.reset();
    text_ = rest_.substr(0, rows_.scan(rest_, dialect_, kSliceBytes));
    PENSTOCK_CHECK(!text_.empty());
    rest_.remove_prefix(text_.size());
    size_t count = simdjson::validate_utf8(text_) ? rows_.records().size() : count_valid_records();

    slice.malformed.clear();
    mended_.clear();
    sound_.resize(count);
    size_t sound = 0;
    for (uint32_t position = 0; position < count; ++position) {
      const Rows::Span& row = rows_.records()[position];
      if (row.cells != columns_ || row.needs_care) [[unlikely]] {
        const Verdict verdict = examine(row, position, slice);
        if (verdict == Verdict::kFatal) count = position;
        if (verdict != Verdict::kSound) continue;
      }
      sound_[sound++] = {position, row.first_mark, row.start};
    }
    sound_.resize(sound);
    slice.table.resize(columns_, count);
    for (const int column : wanted) {
      Cell* cells = slice.table.column(column);
      fill(column, cells);
      for (size_t i = 0; has_bare_numbers_ && i < sound_.size(); ++i)
        mark_number(sound_[i].position, column, cells[sound_[i].position]);
      for (const Slice::Malformed& row : slice.malformed) cells[row.position] = Cell::null();
    }
    for (const Mended& cell : mended_) {
      if (cell.position < count)
        slice.table.column(cell.column)[cell.position] = Cell::of(cell.text);
    }
    return true;
  }

  int64_t line_of(uint32_t position) override {
    const char* start = text_.data() + rows_.records()[position].start;
    const auto count = has_bare_numbers_ ? count_row_ends : count_lines;
    counted_line_ +=
        start < counted_to_ ? -count({start, counted_to_}) : count({counted_to_, start});
    counted_to_ = start;
    return counted_line_;
  }

  std::vector<Cell> cells_of(uint32_t position) override {
    std::vector<Cell> cells;
    for (uint32_t i = 0; i < columns_; ++i) {
      cells.push_back(Cell::of(*rows_.cell(rows_.records()[position], i, arena_)));
      if (has_bare_numbers_) mark_number(position, i, cells.back());
    }
    return cells;
  }

 private:
  enum class Verdict { kSound, kMalformed, kFatal };
  struct Mended {
    uint32_t position;
    uint32_t column;
    std::string_view text;
  };
  struct SoundRow {
    uint32_t position;
    uint32_t first_mark;
    uint32_t start;
  };

  void fill(int column, Cell* cells) const {
    const char* text = text_.data();
    const uint32_t* marks = rows_.marks() + column;
    const bool skips_space = dialect_.space_after_delimiter && column > 0;
    for (const SoundRow& row : sound_) {
      uint32_t start = column == 0 ? row.start : marks[row.first_mark - 1L] + 1;
      if (skips_space) start += text[start] == ' ' ? 1 : 0;
      const uint32_t quote = text[start] == '"' ? 1 : 0;
      cells[row.position] = {text + start + quote, marks[row.first_mark] - start - 2 * quote,
                             record::CellKind::kText};
    }
  }

  void mark_number(uint32_t position, uint32_t column, Cell& cell) const {
    if (cell.size > 0 && !rows_.raw_cell(rows_.records()[position], column).starts_with('"'))
      cell.kind = record::CellKind::kDecimal;
  }

  size_t count_valid_records() {
    const auto& records = rows_.records();
    uint32_t valid = 0;
    while (simdjson::validate_utf8(rows_.text_of(records[valid]))) ++valid;
    fault_ = check_encoding(rows_.text_of(records[valid]), line_of(valid)).error();
    return valid;
  }

  // For a row of another width, or one with quotes that fill() would get wrong.
  Verdict examine(const Rows::Span& row, uint32_t position, Slice& slice) {
    const auto reject = [&](std::string reason) {
      slice.malformed.push_back({position, std::move(reason), rows_.text_of(row)});
      return Verdict::kMalformed;
    };
    bool overflows = row.cells > most_cells_;
    for (uint32_t i = row.needs_care ? 0 : columns_; i < row.cells; ++i) {
      if (i < columns_ && !rows_.raw_cell(row, i).starts_with('"')) continue;
      if (const auto cell = rows_.cell(row, i, arena_)) {
        if (i < columns_) mended_.push_back({position, i, *cell});
        overflows = overflows || (i >= columns_ && !trim(*cell).empty());
        continue;
      }
      if (count_lines(rows_.text_of(row)) == 0)
        return reject(
            fmt::format("field {} has text after its closing quote; {}", i + 1, kQuoteRule));
      // A stray opening quote has probably swallowed other rows, which nobody could then count.
      fault_ = Error::fatal("line {}: a quote in field {} is not closed properly",
                            line_of(position), i + 1)
                   .hint(kQuoteRule);
      return Verdict::kFatal;
    }
    if (row.cells >= columns_ && !overflows) return Verdict::kSound;
    return reject(
        fmt::format("expected {} fields, found {}{}", columns_, row.cells,
                    overflows ? "; put quotes around values that contain the delimiter" : ""));
  }

  const Dialect dialect_;
  const size_t columns_;
  const size_t most_cells_;
  const bool has_bare_numbers_;
  std::string_view rest_;
  std::string_view text_;  // Of the slice.
  const char* counted_to_ = nullptr;
  int64_t counted_line_ = 0;
  std::optional<Error> fault_;  // Follows the slice.
  Rows rows_;
  std::vector<SoundRow> sound_;
  std::vector<Mended> mended_;
  Arena arena_;
};

}  // namespace

size_t Rows::scan(std::string_view text, Dialect dialect, size_t least_bytes) {
  text_ = text;
  dialect_ = dialect;
  find_structure(text, dialect, least_bytes, structure_);
  records_.clear();
  uint32_t start = 0;
  uint32_t first_mark = 0;
  for (const Structure::Row& row : std::span(structure_.rows).first(structure_.row_count)) {
    if (row.has_content)
      records_.push_back({start, first_mark, row.last_mark + 1 - first_mark, row.needs_care});
    first_mark = row.last_mark + 1;
    start = marks()[row.last_mark] + 1;
    if (text[start - 1] == '\r' && start < text.size() && text[start] == '\n') ++start;
  }
  return start;
}

std::optional<std::string_view> Rows::cell(const Span& row, uint32_t index, Arena& arena) const {
  std::string_view raw = raw_cell(row, index);
  if (!consume(raw, "\"")) return raw;
  char* const copy = arena.allocate(raw.size());
  char* end = copy;
  do {
    const size_t quote = raw.find('"');
    end = copy_bytes(end, raw.substr(0, quote + 1));
    raw.remove_prefix(quote + 1);
  } while (consume(raw, "\""));
  if (raw.find_first_not_of(' ') != std::string_view::npos) return std::nullopt;
  return std::string_view(copy, end - 1);
}

std::unique_ptr<Decoder> make_decoder(Dialect dialect, size_t columns, size_t most_cells,
                                      bool has_bare_numbers) {
  return std::make_unique<CsvDecoder>(dialect, columns, most_cells, has_bare_numbers);
}

int64_t count_row_ends(std::string_view text) {
  int64_t count = 0;
  for (; !text.empty(); take_until(text, '"'))
    count += std::ranges::count(take_until(text, '"'), '\n');
  return count;
}

Result<void> check_encoding(std::string_view text, int64_t first_line) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    if (!simdjson::validate_utf8(line)) {
      return Error::fatal("line {}: the text is not valid in its encoding",
                          first_line + count_lines({text.data(), line.data()}))
          .hint(
              "text is read as UTF-8 unless source.file.encoding names another, such as "
              "windows-1252 or UTF-16");
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return {};
}

}  // namespace penstock::formats::csv
