#pragma once

#include <memory>

#include "base/file.h"

namespace penstock::connectors::file {

// A file being written, which has to be on the disk before it counts. Large writes therefore go
// straight there: a detour through the page cache costs more than making the data.
class StagedFile {
 public:
  explicit StagedFile(File file) : file_(std::move(file)) {}

  Result<void> append(std::string_view bytes);
  // Puts everything so far in the file; with `durably`, on the disk.
  Result<void> flush(bool durably);

  int64_t size() const { return written_ + static_cast<int64_t>(held_); }
  File& file() { return file_; }

 private:
  static constexpr size_t kBlockBytes = 2 << 20;

  Result<void> write_held(bool direct);

  File file_;
  std::unique_ptr<char, FreeWith<std::free>> block_{
      static_cast<char*>(std::aligned_alloc(kBlockBytes, kBlockBytes))};
  int64_t written_ = 0;  // In whole blocks.
  size_t held_ = 0;
  bool allows_direct_ = true;
};

}  // namespace penstock::connectors::file
