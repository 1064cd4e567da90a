#include "connectors/file/staged_file.h"

namespace penstock::connectors::file {

Result<void> StagedFile::append(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t taken = bytes.copy(block_.get() + held_, kBlockBytes - held_);
    bytes.remove_prefix(taken);
    if ((held_ += taken) < kBlockBytes) break;
    // Some file systems refuse direct writes. A real fault shows again in the second attempt.
    allows_direct_ = allows_direct_ && static_cast<bool>(write_held(true));
    if (!allows_direct_) TRY(write_held(false));
    written_ += static_cast<int64_t>(std::exchange(held_, 0));
  }
  return {};
}

// A part of a block stays held, and is written again with the rest.
Result<void> StagedFile::flush(bool durably) {
  TRY(write_held(false));
  return durably ? file_.sync() : Result<void>();
}

Result<void> StagedFile::write_held(bool direct) {
  if (fcntl(file_.descriptor(), F_SETFL, direct ? O_DIRECT : 0) != 0)
    return Error::system("write", "directly");
  TRY(file_.seek(written_));
  return file_.write({block_.get(), held_});
}

}  // namespace penstock::connectors::file
