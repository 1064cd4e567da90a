#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// Finds the structure of separated values, 64 bytes at a time. Cutting a file into chunks and
// decoding a chunk share it, so they cannot disagree.
//
// A quote opens a cell only at the cell's start. CR, LF and CRLF end a row. A row with nothing but
// separators and spaces is blank, and is not a record. Every text given here starts at a row's
// start.
namespace penstock::formats::csv {

struct Dialect {
  char delimiter = ',';
  bool space_after_delimiter = false;
};

// The whole rows at the front of a text.
struct Cut {
  size_t bytes = 0;
  int64_t records = 0;
  int64_t lines = 0;
};
// With `more_follows`, a last CR is left for later, as an LF may come next.
Cut cut_rows(std::string_view text, Dialect dialect, bool more_follows);

struct Structure {
  struct Row {
    uint32_t last_mark;  // Its line end, as an index into `marks`.
    bool has_content;
    bool needs_care;  // It has a doubled quote, or text after a closing quote.
  };

  // The offsets of the separators and line ends; for CRLF, of the CR. It has spare room at the end.
  std::vector<uint32_t> marks;
  std::vector<Row> rows;  // Likewise.
  size_t row_count = 0;
};
// Scans `least_bytes` of the text, and further if no row has ended by then.
void find_structure(std::string_view text, Dialect dialect, size_t least_bytes,
                    Structure& structure);

int64_t count_lines(std::string_view text);

}  // namespace penstock::formats::csv
