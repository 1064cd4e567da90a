#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include "base/bytes.h"

namespace penstock::script {

// Things compiled from texts, such as regexes. Entries stay until trim().
template <class T>
class TextCache {
 public:
  template <class Compile>
  T& get(std::string_view text, const Compile& compile) {
    const size_t size = text.size();
    const uint64_t ends =
        size >= 8  ? load<uint64_t>(text.data()) * 31 + load<uint64_t>(text.data() + size - 8)
        : size > 0 ? text[0] * 961 + text[size / 2] * 31 + text[size - 1]
                   : 0;
    auto*& recent = recent_[((ends + size) * 0x9E3779B97F4A7C15) >> 56];
    if (recent == nullptr || !same_bytes(recent->first, text)) [[unlikely]] {
      auto found = entries_.find(text);
      if (found == entries_.end()) found = entries_.emplace(text, compile()).first;
      recent = &*found;
    }
    return *recent->second;
  }

  void trim() {
    constexpr size_t kMostEntries = 512;
    if (entries_.size() <= kMostEntries) return;
    entries_.clear();
    recent_ = {};
  }

 private:
  using Entries = std::map<std::string, std::shared_ptr<T>, std::less<>>;
  Entries entries_;
  std::array<typename Entries::value_type*, 256> recent_{};
};

}  // namespace penstock::script
