#pragma once

#include <memory>

#include "base/file.h"

namespace penstock::blobs {

// Payloads too large for the bus or the store. Penstock chooses the names; they may have slashes.
class Blobs {
 public:
  virtual ~Blobs() = default;
  // Stores the rest of `content`. The blob appears, or is replaced, whole.
  virtual Result<void> put(const std::string& name, File& content) = 0;
  virtual Result<void> put(const std::string& name, std::string_view content) = 0;
  virtual Result<File> open(const std::string& name) = 0;
  // Removes the blob, and those named `name/…`, if there are any.
  virtual Result<void> remove(const std::string& name) = 0;
};

std::unique_ptr<Blobs> make_folder_blobs(std::string folder);

}  // namespace penstock::blobs
