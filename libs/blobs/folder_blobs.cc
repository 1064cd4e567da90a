#include <filesystem>

#include "blobs/blobs.h"

namespace penstock::blobs {
namespace {

class FolderBlobs final : public Blobs {
 public:
  explicit FolderBlobs(std::string folder) : folder_(std::move(folder)) {}

  Result<void> put(const std::string& name, File& content) override {
    return create(name, [&](File& file) { return file.copy_from(content); });
  }
  Result<void> put(const std::string& name, std::string_view content) override {
    return create(name, [&](File& file) { return file.write(content); });
  }

  Result<File> open(const std::string& name) override { return File::open(path_of(name)); }

  Result<void> remove(const std::string& name) override {
    std::error_code error;
    std::filesystem::remove_all(path_of(name), error);
    if (error) return Error::fatal("cannot remove {}: {}", path_of(name), error.message());
    return {};
  }

 private:
  Result<void> create(const std::string& name, const auto& fill) const {
    const std::string path = path_of(name);
    TRY(make_folders(folder_of(path)));
    File file = TRY(File::open(path + ".part", O_WRONLY | O_CREAT | O_TRUNC, 0600));
    TRY(fill(file));
    TRY(file.sync());
    return rename_durably(path + ".part", path);
  }

  std::string path_of(const std::string& name) const { return folder_ + "/" + name; }

  std::string folder_;
};

}  // namespace

std::unique_ptr<Blobs> make_folder_blobs(std::string folder) {
  return std::make_unique<FolderBlobs>(std::move(folder));
}

}  // namespace penstock::blobs
