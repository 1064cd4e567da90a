#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace penstock {

// Unicode case folding.
std::string fold_case(std::string_view text);

// What is left of a name without its letter case, spaces, underscores and way of writing accents.
std::string loose_name(std::string_view name);

// The same, also without accents.
std::string base_letters(std::string_view text);

// Finds columns by name: the exact spelling if there is one, else any with the same loose_name().
class NameIndex {
 public:
  NameIndex() = default;
  explicit NameIndex(const std::vector<std::string>& names);

  // The positions that match. More than one means that the name is ambiguous.
  const std::vector<int>& find(std::string_view name) const;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };
  std::unordered_map<std::string, std::vector<int>, Hash, std::equal_to<>> exact_;
  std::unordered_map<std::string, std::vector<int>> loose_;
};

// The candidate that `word` is most likely a misspelling of, or an empty text.
std::string closest_name(std::string_view word, const std::vector<std::string>& candidates);
// "did you mean 'x'?", or an empty text.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);
// "'a', 'b', 'c'", cut short if there are many.
std::string list_names(const std::vector<std::string>& names);

}  // namespace penstock
