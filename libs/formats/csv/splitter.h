#pragma once

#include "formats/csv/scanner.h"
#include "formats/streams.h"

namespace penstock::formats::csv {

// Cuts a stream into chunks of whole rows, each ending in a line end.
class Splitter {
 public:
  Splitter(ByteStream& stream, Dialect dialect) : stream_(stream), dialect_(dialect) {}

  // Reads about `bytes`, or more if one record needs it. The Cut counts the stream's own bytes.
  Result<Cut> next(size_t bytes, std::string& chunk);
  bool at_end() const { return !more_ && rest_.empty(); }

 private:
  ByteStream& stream_;
  Dialect dialect_;
  std::string rest_;
  bool more_ = true;
};

}  // namespace penstock::formats::csv
