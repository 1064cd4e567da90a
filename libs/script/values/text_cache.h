#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>

#include "base/bytes.h"

namespace penstock::script {

// Things compiled from texts, such as regexes. A script's constant always sits at one address, so
// the address finds its entry without hashing the text. Entries stay until trim().
template <class T>
class TextCache {
 public:
  template <class Compile>
  T& get(std::string_view text, const Compile& compile) {
    const auto address = reinterpret_cast<uintptr_t>(text.data());
    auto*& recent = recent_[(address * 0x9E3779B97F4A7C15) >> 58];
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
  std::array<typename Entries::value_type*, 64> recent_{};
};

}  // namespace penstock::script
