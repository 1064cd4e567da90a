#include "base/file.h"

#include <unistd.h>

#include <filesystem>

#include "base/identity.h"

namespace penstock {
namespace {

constexpr size_t kCopyBytes = 256 << 10;

}  // namespace

Result<File> File::open(const std::string& path, int flags, mode_t mode) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor < 0) return Error::system((flags & O_CREAT) != 0 ? "create" : "open", path);
  return File(descriptor, path);
}

Result<File> File::temporary() {
  const char* folder = std::getenv("TMPDIR");
  const std::string path =
      fmt::format("{}/penstock-{:x}", folder != nullptr ? folder : "/tmp", random_number());
  File file = TRY(open(path, O_RDWR | O_CREAT | O_EXCL, 0600));
  unlink(path.c_str());
  return file;
}

Result<File> File::duplicate(int descriptor, std::string name) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return Error::system("open", name);
  return File(copy, std::move(name));
}

File& File::operator=(File other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  name_ = std::move(other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

Result<size_t> File::read(char* into, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t got = TEMP_FAILURE_RETRY(::read(descriptor_, into + done, size - done));
    if (got < 0) return Error::system("read", name_);
    if (got == 0) break;
    done += got;
  }
  return done;
}

Result<void> File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (put < 0) return Error::system("write", name_);
    bytes.remove_prefix(put);
  }
  return {};
}

Result<int64_t> File::copy_from(File& from, int64_t limit) {
  std::string buffer(kCopyBytes, '\0');
  int64_t done = 0;
  while (const size_t got =
             TRY(from.read(buffer.data(), std::min<size_t>(buffer.size(), limit - done)))) {
    TRY(write({buffer.data(), got}));
    done += static_cast<int64_t>(got);
  }
  return done;
}

Result<void> File::seek(int64_t offset) {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) return Error::system("seek in", name_);
  return {};
}

Result<void> File::sync() {
  if (fdatasync(descriptor_) != 0) return Error::system("write", name_);
  return {};
}

Result<struct stat> File::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) return Error::system("examine", name_);
  return status;
}

Result<std::string> read_file(const std::string& path, size_t limit_bytes) {
  return TRY(path == "-" ? File::duplicate(STDIN_FILENO, "standard input") : File::open(path))
      .read_rest(limit_bytes);
}

Result<std::string> File::read_rest(size_t limit_bytes) {
  std::string content;
  for (size_t size = 0; size == content.size();) {
    if (size > limit_bytes)
      return Error::invalid("{} is larger than {} MiB", name_, limit_bytes >> 20);
    content.resize(std::min(size * 2 + 8192, limit_bytes + 1));
    size += TRY(read(content.data() + size, content.size() - size));
    if (size < content.size()) return content.substr(0, size);
  }
  return content;
}

Result<void> make_folders(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) return Error::fatal("cannot create the folder {}: {}", path, error.message());
  return {};
}

Result<void> rename_durably(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) != 0) return Error::system("replace", to);
  // A drop folder may be writable but not readable, and not every file system can sync one.
  if (auto folder = File::open(folder_of(to))) fsync(folder->descriptor());
  return {};
}

std::string resolve_path(const std::string& folder, const std::string& path) {
  return std::filesystem::path(folder) / path;
}

std::string follow_links(const std::string& path) {
  constexpr int kMostLinks = 40;
  std::filesystem::path real = path;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && is_symlink(symlink_status(real, ignored)); ++i)
    real = real.parent_path() / read_symlink(real, ignored);
  return real;
}

Result<bool> create_private_file(const std::string& path, std::string_view content) {
  const std::string draft = fmt::format("{}.{:x}", path, random_number());
  File file = TRY(File::open(draft, O_WRONLY | O_CREAT | O_EXCL, 0600));
  TRY(file.write(content));
  TRY(file.sync());
  if (renameat2(AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0) {
    TRY(rename_durably(path, path));
    return true;
  }
  const Result<bool> outcome =
      errno == EEXIST ? Result<bool>(false) : Error::system("create", path);
  unlink(draft.c_str());
  return outcome;
}

std::string folder_of(const std::string& path) {
  return std::filesystem::absolute(path).parent_path();
}

}  // namespace penstock
