#pragma once

#include <optional>
#include <string>

#include "formats/csv/scanner.h"
#include "formats/streams.h"

namespace penstock::formats::csv {

// What the user has said about a file.
struct Expectations {
  std::optional<char> delimiter;
  char usual_delimiter = ',';  // For the file's extension.
  bool has_header = true;
  int64_t header_line = 0;
  std::vector<std::string> columns;  // If it has no header.
  std::vector<std::string> wanted;   // Names that the header should have.
};

struct Layout {
  Dialect dialect;
  std::vector<std::string> columns;
  size_t most_cells = 0;
  int64_t offset = 0;  // Of the first record.
  int64_t line = 1;
  std::vector<std::string> titles;  // Rows above the header.
};

// Finds the delimiter and the header from the start of the stream, or says why it cannot.
Result<Layout> find_layout(ByteStream& stream, const Expectations& expected);

}  // namespace penstock::formats::csv
