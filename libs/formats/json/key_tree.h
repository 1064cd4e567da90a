#pragma once

#include <memory>
#include <unordered_map>

#include "formats/fields.h"

namespace penstock::formats::json {

// A key, with those that can follow it in a path.
template <class Data>
struct KeyTree {
  // Records mostly repeat the order of their keys, so the one after the last is tried first.
  KeyTree* find(std::string_view wanted) {
    if (expected >= members.size()) expected = 0;
    if (!members.empty() && members[expected]->key == wanted) return members[expected++].get();
    const auto found = by_key.find(wanted);
    if (found == by_key.end()) return nullptr;
    expected = found->second + 1;
    return members[found->second].get();
  }

  KeyTree& add(std::string_view wanted) {
    if (KeyTree* known = find(wanted)) return *known;
    KeyTree& added = *members.emplace_back(std::make_unique<KeyTree>());
    by_key[added.key = wanted] = members.size() - 1;
    return added;
  }

  KeyTree& add_path(const std::string& path) {
    KeyTree* node = this;
    for (const std::string& part : path.empty() ? std::vector<std::string>() : split_dotted(path))
      node = &node->add(part);
    return *node;
  }

  std::string key;
  Data data;
  std::vector<std::unique_ptr<KeyTree>> members;
  std::unordered_map<std::string_view, size_t> by_key;
  size_t expected = 0;
};

}  // namespace penstock::formats::json
