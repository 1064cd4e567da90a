#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "script/machine.h"

namespace penstock::script {

// A Java regex, rewritten so that PCRE2 with no flags gives it Java's meaning.
struct Translation {
  std::string pattern;
  int groups = 0;
  std::map<std::string, int, std::less<>> names;

  // Set if the regex is nothing but this text.
  std::optional<std::string> literal;
  // Set if the regex is one class, or with `repeats` a run of it. Covers ASCII only.
  std::optional<std::array<bool, 128>> members;
  bool repeats = false;
};

Translation translate_regex(Machine& m, std::string_view java);

}  // namespace penstock::script
