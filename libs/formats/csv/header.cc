#include "formats/csv/header.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/names.h"
#include "base/text.h"
#include "formats/csv/decoder.h"

namespace penstock::formats::csv {
namespace {

constexpr size_t kSampleBytes = 64 << 10;
constexpr size_t kSampleRows = 200;
constexpr size_t kMostTitles = 50;
constexpr size_t kMostColumns = 100'000;

struct SampleRow {
  std::vector<std::string> cells;  // Trimmed.
  size_t extent = 0;               // Up to the last cell that is not empty.
  std::string_view text;
  int64_t line = 0;
  bool follows_blank = false;
};

// The start of a file as one delimiter would cut it.
struct Reading {
  Dialect dialect;
  std::vector<SampleRow> rows;
  size_t usual_cells = 0;
  size_t usual_extent = 0;
  size_t header = 0;
  size_t matches = 0;  // Wanted names in the header.

  size_t count_rows(const auto& test) const { return std::ranges::count_if(rows, test); }
  // The share of rows that the delimiter cuts alike.
  double regularity() const {
    if (usual_cells < 2) return 0;
    return static_cast<double>(
               count_rows([&](const SampleRow& row) { return row.cells.size() == usual_cells; })) /
           static_cast<double>(rows.size());
  }
};

std::vector<SampleRow> read_rows(std::string_view text, Dialect dialect, int64_t line,
                                 int64_t from_line) {
  Rows rows;
  rows.scan(text, dialect, text.size());
  Arena arena;
  std::vector<SampleRow> sample;
  const char* counted_to = text.data();
  for (const Rows::Span& span : rows.records()) {
    SampleRow row{.text = rows.text_of(span)};
    const int64_t gap = count_lines({counted_to, row.text.data()});
    row.line = line + gap;
    row.follows_blank = gap > 1;
    line = row.line + count_lines(row.text);
    counted_to = row.text.data() + row.text.size();
    if (row.line < from_line) continue;
    for (uint32_t i = 0; i < std::min<size_t>(span.cells, kMostColumns + 1); ++i) {
      row.cells.emplace_back(trim(rows.cell(span, i, arena).value_or("\"")));
      if (!row.cells.back().empty()) row.extent = row.cells.size();
    }
    sample.push_back(std::move(row));
    if (sample.size() == kSampleRows) break;
  }
  return sample;
}

// Only the separators of the row count, not those within its quotes.
bool has_space_after_each_delimiter(const SampleRow& row, char delimiter) {
  const std::string text = std::string(row.text) + "\n";
  Rows rows;
  rows.scan(text, {delimiter, true}, text.size());
  if (rows.records().empty() || delimiter == ' ') return false;
  const uint32_t separators = rows.records()[0].cells - 1;
  const auto is_spaced = [&](uint32_t at) { return text[at + 1] == ' '; };
  const auto is_spaced_or_last = [&](uint32_t at) { return is_spaced(at) || text[at + 1] == '\n'; };
  return separators > 0 && is_spaced(rows.marks()[0]) &&
         std::all_of(rows.marks(), rows.marks() + separators, is_spaced_or_last);
}

// The header is the row with most of the wanted names, else the first that is as wide as the data.
void choose_header(Reading& reading, const Expectations& expected) {
  if (!expected.has_header || expected.header_line > 0) return;
  const size_t candidates = std::min(reading.rows.size(), kMostTitles);
  // A row that fills every column is no title, unless a blank row sets it apart.
  bool below_table_row = false;
  for (size_t i = 0; i < candidates && !expected.wanted.empty(); ++i) {
    const SampleRow& row = reading.rows[i];
    if (below_table_row && !row.follows_blank) break;
    below_table_row =
        static_cast<size_t>(std::ranges::count(row.cells, "")) + reading.usual_extent <=
        row.cells.size();
    const NameIndex names(reading.rows[i].cells);
    const size_t matches = std::ranges::count_if(
        expected.wanted, [&](const std::string& name) { return !names.find(name).empty(); });
    const bool beats_title = matches > 0 && matches == reading.matches &&
                             reading.rows[reading.header].cells.size() == 1 &&
                             reading.rows[i].cells.size() == reading.usual_cells &&
                             reading.usual_cells > 1;
    if (matches > reading.matches || beats_title) {
      reading.matches = matches;
      reading.header = i;
    }
  }
  if (reading.matches > 0) return;
  const bool data_is_wide = reading.count_rows([](const SampleRow& row) {
    return row.extent > 1;
  }) > 0 && reading.usual_cells > 1;
  for (size_t i = 0; i < candidates && data_is_wide; ++i) {
    const SampleRow& row = reading.rows[i];
    const bool set_apart =
        std::any_of(reading.rows.begin() + static_cast<int64_t>(i) + 1,
                    reading.rows.begin() + static_cast<int64_t>(std::min(i + 6, candidates)),
                    [](const SampleRow& later) { return later.follows_blank; });
    if (row.extent <= 1 || (set_apart && row.extent * 2 <= reading.usual_cells)) continue;
    reading.header = i;
    break;
  }
}

Reading read_with(std::string_view text, Dialect dialect, int64_t line,
                  const Expectations& expected) {
  Reading reading{dialect, read_rows(text, dialect, line, expected.header_line)};
  if (reading.rows.empty()) return reading;
  const auto most_common = [&](const auto& measure) {
    std::map<size_t, size_t> counts;
    for (const SampleRow& row : reading.rows) ++counts[measure(row)];
    return std::ranges::max_element(
               counts, {}, [](const auto& count) { return std::pair(count.second, count.first); })
        ->first;
  };
  reading.usual_cells = most_common([](const SampleRow& row) { return row.cells.size(); });
  reading.usual_extent = most_common([](const SampleRow& row) { return row.extent; });
  choose_header(reading, expected);
  if (!dialect.space_after_delimiter && expected.has_header &&
      has_space_after_each_delimiter(reading.rows[reading.header], dialect.delimiter)) {
    return read_with(text, {dialect.delimiter, true}, line, expected);
  }
  return reading;
}

Result<Reading> choose_reading(std::string_view text, int64_t line, const Expectations& expected) {
  Reading best =
      read_with(text, {expected.delimiter.value_or(expected.usual_delimiter)}, line, expected);
  if (expected.delimiter) return best;
  const auto score = [](const Reading& reading) {
    return std::pair(reading.matches, reading.regularity());
  };
  // A header that is one wanted name shows that the file has one column.
  if (best.matches > 0 && best.rows[best.header].cells.size() == 1 &&
      best.matches == expected.wanted.size() && best.header == 0 && best.rows.size() > 1 &&
      !best.rows[1].follows_blank) {
    return best;
  }
  char rival = 0;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    if (delimiter == expected.usual_delimiter || text.find(delimiter) == std::string_view::npos)
      continue;
    Reading other = read_with(text, {delimiter}, line, expected);
    if (other.rows.empty() || other.rows[other.header].cells.size() < 2) continue;
    if (score(other) > score(best) || best.rows.empty() ||
        (best.usual_cells < 2 && best.matches <= other.matches && other.header == 0)) {
      best = std::move(other);
      rival = 0;
    } else if (score(other) == score(best) && (best.dialect.delimiter != expected.usual_delimiter ||
                                               (best.matches == 0 && best.regularity() == 1))) {
      rival = delimiter;
    }
  }
  if (rival == 0) return best;
  return Error::fatal("the delimiter could be {} or {}", cite({&best.dialect.delimiter, 1}),
                      cite({&rival, 1}))
      .hint("set source.file.csv.delimiter");
}

// With no wanted name to go by, a title might be the header of one column that holds separators.
bool titles_are_certain(const Reading& reading, const Expectations& expected) {
  const SampleRow& header = reading.rows[reading.header];
  if (reading.matches > 0 || !expected.has_header || expected.header_line > 0) return true;
  const auto is_name = [](const std::string& cell) { return !cell.empty() && !is_digit(cell[0]); };
  // Names with gaps, above a full row of names, may be headings over groups of columns.
  const bool has_gaps = std::count(header.cells.begin() + 1, header.cells.end(), "") > 1 &&
                        header.extent > 1 && header.extent <= reading.usual_extent;
  if (has_gaps && reading.header + 1 < reading.rows.size() &&
      std::ranges::all_of(reading.rows[reading.header + 1].cells, is_name))
    return false;
  // Likewise a label and its value, above more names.
  const auto is_label_or_value = [&](const std::string& cell) {
    return cell.ends_with(':') || (!cell.empty() && !is_name(cell));
  };
  if (reading.header + 1 < reading.rows.size() &&
      reading.rows[reading.header + 1].extent > header.extent &&
      std::ranges::any_of(header.cells, is_label_or_value) &&
      std::ranges::all_of(reading.rows[reading.header + 1].cells, is_name))
    return false;
  if (reading.header == 0 || header.follows_blank) return true;
  return header.extent > 2 &&
         std::all_of(header.cells.begin(),
                     header.cells.begin() + static_cast<int64_t>(header.extent), is_name) &&
         (reading.dialect.delimiter == expected.usual_delimiter ||
          reading.rows[0].cells.size() > 1 || expected.delimiter);
}

// Excel's first line, such as sep=;
std::optional<char> take_separator_line(std::string_view& text) {
  std::string_view rest = text;
  const bool in_quotes = consume(rest, "\"");
  if (rest.size() < 6 || !equals_ignoring_case(rest.substr(0, 4), "sep=") ||
      !is_ascii(rest.substr(4, 1)) || is_one_of(rest[4], "\"\r\n"))
    return std::nullopt;
  const char delimiter = rest[4];
  rest.remove_prefix(5);
  if (in_quotes) consume(rest, "\"");
  while (rest.starts_with(delimiter)) rest.remove_prefix(1);
  if (!consume(rest, "\r\n") && !consume(rest, "\n") && !consume(rest, "\r")) return std::nullopt;
  text = rest;
  return delimiter;
}

// Reads on until the sample has a few whole rows.
Result<std::string> read_sample(ByteStream& stream, const Expectations& expected) {
  std::string sample;
  for (size_t bytes = kSampleBytes; TRY(stream.append_to(sample, bytes)); bytes = sample.size()) {
    const Cut cut = cut_rows(sample, {expected.delimiter.value_or(expected.usual_delimiter)}, true);
    const bool enough =
        cut.lines >= expected.header_line && cut.records >= (sample.size() < (1 << 20) ? 8 : 1);
    if (enough || sample.size() >= kMaxRecordBytes) {
      if (sample.ends_with('\r')) sample.pop_back();
      return sample;
    }
  }
  return sample + "\n";
}

Result<void> name_columns(const Reading& reading, const Expectations& expected, Layout& layout) {
  const SampleRow& header = reading.rows[reading.header];
  if (header.cells.size() > kMostColumns)
    return Error::fatal("the file has more than {} columns", kMostColumns);
  if (!expected.has_header) {
    layout.columns = expected.columns;
    while (expected.columns.empty() && layout.columns.size() < reading.usual_cells)
      layout.columns.push_back(fmt::format("column {}", layout.columns.size() + 1));
    layout.most_cells = layout.columns.size();
    return {};
  }
  // A column with no name counts only if it holds something.
  size_t columns = header.extent;
  size_t padded = 0;
  const auto data = std::span(reading.rows).subspan(reading.header + 1);
  for (const SampleRow& row : data) {
    if (row.cells.size() == header.cells.size() &&
        std::ranges::count(data, row.extent, &SampleRow::extent) * 2L > std::ssize(data))
      columns = std::max(columns, row.extent);
    padded += row.cells.size() == reading.usual_cells && row.extent <= header.cells.size() ? 1 : 0;
  }
  layout.columns.assign(header.cells.begin(),
                        header.cells.begin() + static_cast<int64_t>(std::max(columns, 1UL)));
  layout.most_cells =
      std::max(header.cells.size(), padded == data.size() || padded > 2 ? reading.usual_cells : 0);
  return {};
}

}  // namespace

Result<Layout> find_layout(ByteStream& stream, const Expectations& given) {
  const std::string sample = TRY(read_sample(stream, given));
  std::string_view text = sample;
  consume(text, "\xEF\xBB\xBF");
  const std::string_view first_line = text.substr(0, text.find_first_of("\r\n"));
  TRY(check_encoding(first_line.find('\0') != std::string_view::npos ? "\xFF" : "", 1));
  if (text.starts_with("ï»¿"))
    return Error::fatal("the file starts with UTF-8's byte-order mark")
        .hint("remove source.file.encoding");
  Expectations expected = given;
  const auto declared = take_separator_line(text);
  if (!expected.delimiter) expected.delimiter = declared;
  const int64_t line = declared ? 2 : 1;

  const Reading reading = TRY(choose_reading(text, line, expected));
  if (reading.rows.empty()) {
    if (expected.header_line > 0)
      return Error::fatal("there is no header on line {}", expected.header_line);
    if (text.find_first_not_of(" \t\r\n,;|") == std::string_view::npos)
      return Error::fatal("the file is empty");
    return Error::fatal("the first row never ends, or is longer than {} MiB", kMaxRecordBytes >> 20)
        .hint("is a quote opened and never closed?");
  }
  const SampleRow& header = reading.rows[reading.header];
  const char* header_end = header.text.data() + header.text.size();
  TRY(check_encoding({text.data(), header_end}, line));
  if (!titles_are_certain(reading, expected)) {
    return Error::fatal("line {} could be a title or the header", reading.rows[0].line)
        .hint("set source.file.csv.header_line");
  }

  Layout layout{.dialect = reading.dialect};
  TRY(name_columns(reading, expected, layout));
  for (size_t i = 0; i < reading.header; ++i) layout.titles.emplace_back(reading.rows[i].text);
  const char* data = expected.has_header
                         ? header_end + (header_end[0] == '\r' && header_end[1] == '\n' ? 2 : 1)
                         : header.text.data();
  layout.offset = data - sample.data();
  layout.line = line + count_lines({text.data(), data});
  return layout;
}

}  // namespace penstock::formats::csv
