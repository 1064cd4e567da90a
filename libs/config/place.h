#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/result.h"

namespace penstock::config {

// A setting of a loaded document, which knows its file and line. For a document that came from no
// file, it knows its path, such as sections[0].when.
class Place {
 public:
  struct Lines {
    std::string file;
    std::map<std::string, int> by_path;
  };

  Place() = default;
  explicit Place(std::shared_ptr<Lines> lines) : lines_(std::move(lines)) {}

  Place operator/(std::string_view key) const;
  Place operator[](size_t index) const;

  void set_line(int line) const { lines_->by_path[path_] = line; }
  // "c.yaml:6", with the line of the nearest enclosing setting that the file has.
  std::string describe() const;
  const Lines* lines() const { return lines_.get(); }
  const std::string& path() const { return path_; }

  Error blame(const Error& error) const {
    return error.within("{}", describe())
        .as(error.kind() == Error::Kind::kTransient ? error.kind() : Error::Kind::kInvalid);
  }
  template <class... Args>
  Error error(fmt::format_string<Args...> text, const Args&... args) const {
    return blame(Error::invalid<Args...>(text, args...));
  }
  template <class T>
  Result<T> check(Result<T> result) const {
    if (!result) return blame(result.error());
    return result;
  }

 private:
  std::shared_ptr<Lines> lines_;
  std::string path_;
};

}  // namespace penstock::config
