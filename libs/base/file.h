#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <string>

#include "base/result.h"

namespace penstock {

// An open file descriptor. Errors name the file.
class File {
 public:
  static Result<File> open(const std::string& path, int flags = O_RDONLY, mode_t mode = 0666);
  // In TMPDIR, with no name, so that it goes when it is closed.
  static Result<File> temporary();
  // Another descriptor for a standard stream.
  static Result<File> duplicate(int descriptor, std::string name);

  // Takes the descriptor over.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File other) noexcept;
  ~File();

  // Fewer than `size` bytes only at the end.
  Result<size_t> read(char* into, size_t size);
  Result<std::string> read_rest(size_t limit_bytes);
  Result<void> write(std::string_view bytes);
  // Appends up to `limit` bytes from where `from` stands, and says how many.
  Result<int64_t> copy_from(File& from, int64_t limit = INT64_MAX);
  Result<void> seek(int64_t offset);
  Result<void> sync();
  Result<struct stat> status() const;

  int descriptor() const { return descriptor_; }
  // Changes what errors call the file.
  void show_as(std::string name) { name_ = std::move(name); }

 private:
  int descriptor_;
  std::string name_;
};

Result<std::string> read_file(const std::string& path, size_t limit_bytes);
Result<void> make_folders(const std::string& path);
// Renames, and makes the new name survive a power cut.
Result<void> rename_durably(const std::string& from, const std::string& to);
// `path` if it is absolute, else that path within `folder`.
std::string resolve_path(const std::string& folder, const std::string& path);
std::string folder_of(const std::string& path);
// The file that a chain of symbolic links ends in, which need not exist.
std::string follow_links(const std::string& path);
// For its owner alone. False if the file exists; it appears whole or not at all.
Result<bool> create_private_file(const std::string& path, std::string_view content);

}  // namespace penstock
