#pragma once

#include <memory>

#include "base/bytes.h"
#include "base/file.h"

// The way between a file's bytes and UTF-8 text: compression and character encodings.
namespace penstock::formats {

enum class Compression { kNone, kGzip, kZstd };

// Removes a compression's extension from the name, and says which it was.
Compression take_compression(std::string& name);

struct Wrapping {
  Compression compression = Compression::kNone;
  std::string encoding;  // Empty for UTF-8.
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;
  // Fewer than `size` bytes only at the end.
  virtual Result<size_t> read(char* into, size_t size) = 0;
  virtual Result<void> skip(int64_t size);
  // Appends up to `size` bytes. False if the end was reached.
  Result<bool> append_to(std::string& text, size_t size);
};

// The file must outlive the stream. Bytes that the encoding does not allow come out as invalid
// UTF-8, so that whoever counts lines reports them.
Result<std::unique_ptr<ByteStream>> open_text(File& file, const Wrapping& wrapping);

// Encodes and compresses one piece of a file. Pieces are independent, and are simply joined.
Result<std::string> wrap(std::string_view text, const Wrapping& wrapping);

}  // namespace penstock::formats
