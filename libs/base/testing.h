#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/result.h"

// For tests only.
namespace penstock::testing {

// The value of a Result that must have one.
template <class T>
T must(Result<T>&& result) {
  if (!result) throw std::runtime_error(result.error().describe());
  return result.take();
}

// The error's text, or a text that no expected error matches.
template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "(no error)" : result.error().describe();
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "penstock-XXXXXX").string()) {
    PENSTOCK_CHECK(mkdtemp(path_.data()) != nullptr);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  void write(const std::string& name, std::string_view content) const {
    std::ofstream(*this / name, std::ios::binary) << content;
  }
  std::string read(const std::string& name) const {
    std::ostringstream content;
    content << std::ifstream(*this / name, std::ios::binary).rdbuf();
    return content.str();
  }

 private:
  std::string path_;
};

}  // namespace penstock::testing
