#pragma once

#include <memory>

#include "base/arena.h"
#include "base/text.h"
#include "formats/csv/scanner.h"
#include "formats/format.h"

namespace penstock::formats::csv {

// The rows of a text, as find_structure() shows them.
class Rows {
 public:
  struct Span {
    uint32_t start;       // Its first byte.
    uint32_t first_mark;  // The end of its first cell.
    uint32_t cells;
    bool needs_care;
  };

  // Reads the records in about `least_bytes` of the text, and returns how many bytes they take.
  size_t scan(std::string_view text, Dialect dialect, size_t least_bytes);

  const std::vector<Span>& records() const { return records_; }
  const uint32_t* marks() const { return structure_.marks.data(); }
  std::string_view text_of(const Span& row) const {
    return text_.substr(row.start, marks()[row.first_mark + row.cells - 1] - row.start);
  }
  std::string_view raw_cell(const Span& row, uint32_t index) const {
    const uint32_t start = index == 0 ? row.start : marks()[row.first_mark + index - 1] + 1;
    std::string_view raw = text_.substr(start, marks()[row.first_mark + index] - start);
    if (dialect_.space_after_delimiter && index > 0) consume(raw, " ");
    return raw;
  }
  // Nothing if text follows the closing quote.
  std::optional<std::string_view> cell(const Span& row, uint32_t index, Arena& arena) const;

 private:
  std::string_view text_;
  Dialect dialect_;
  Structure structure_;
  std::vector<Span> records_;
};

// Chunks must end in a line end. A row may have up to `most_cells` if the extra ones are empty.
std::unique_ptr<Decoder> make_decoder(Dialect dialect, size_t columns, size_t most_cells,
                                      bool has_bare_numbers);

// Line feeds outside quotes, in a text whose quotes all open or close a cell.
int64_t count_row_ends(std::string_view text);

// Says on which line a text stops being UTF-8.
Result<void> check_encoding(std::string_view text, int64_t first_line);

}  // namespace penstock::formats::csv
