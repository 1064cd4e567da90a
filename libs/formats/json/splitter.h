#pragma once

#include "formats/csv/scanner.h"
#include "formats/streams.h"

namespace penstock::formats::json {

using csv::Cut;

// Where a file's records are.
struct Layout {
  enum Kind { kLines, kSequence, kArray, kSingle };

  Kind kind = kLines;
  int depth = 0;       // How many objects enclose them.
  int64_t offset = 0;  // Of the first.
  int64_t line = 1;
};

// In a chunk it follows each record: no JSON text can hold this byte.
inline char record_end(Layout::Kind kind) { return kind == Layout::kLines ? '\n' : '\x1E'; }

// `rows` is the dotted path of an array or an object; empty for the top level.
Result<Layout> find_layout(ByteStream& stream, bool has_lines, const std::string& rows);

// Cuts a stream, which stands before a record, into chunks of whole ones. It only matches brackets
// and quotes; the decoder checks the rest.
class Splitter {
 public:
  // With `is_start`, no record has come before.
  Splitter(ByteStream& stream, const Layout& layout, bool is_start)
      : stream_(stream), layout_(layout), is_start_(is_start) {}

  // Reads about `bytes`, or more if one record needs it. The Cut counts the stream's own bytes.
  Result<Cut> next(size_t bytes, std::string& chunk);
  bool at_end() const { return is_done_; }

 private:
  friend Result<Layout> find_layout(ByteStream& stream, bool has_lines, const std::string& rows);

  Result<void> take_lines(size_t bytes, std::string& chunk);
  Result<void> take_values(size_t bytes, std::string& chunk);
  Result<void> check_tail();
  Result<void> enter(const std::string& key);

  Result<bool> fill(size_t bytes);
  // The next byte that is no space; 0 at the end.
  Result<char> peek();
  Result<void> expect(char wanted);
  // It lasts until the next call.
  Result<std::string_view> take_value();
  void advance(size_t bytes);

  ByteStream& stream_;
  Layout layout_;
  bool is_start_;
  bool is_done_ = false;
  bool more_ = true;
  std::string buffer_;
  size_t at_ = 0;
  Cut cut_;
};

}  // namespace penstock::formats::json
