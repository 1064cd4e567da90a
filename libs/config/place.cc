#include "config/place.h"

namespace penstock::config {

Place Place::operator/(std::string_view key) const {
  Place inner = *this;
  inner.path_ += fmt::format("{}{}", path_.empty() ? "" : ".", key);
  return inner;
}

Place Place::operator[](size_t index) const {
  Place inner = *this;
  inner.path_ += fmt::format("[{}]", index);
  return inner;
}

std::string Place::describe() const {
  if (!lines_) return path_.empty() ? "the connection" : path_;
  for (std::string path = path_;;) {
    if (const auto found = lines_->by_path.find(path); found != lines_->by_path.end())
      return fmt::format("{}:{}", lines_->file, found->second);
    if (path.empty()) return lines_->file;
    const size_t cut = path.find_last_of(".[");
    path.resize(cut == std::string::npos ? 0 : cut);
  }
}

}  // namespace penstock::config
