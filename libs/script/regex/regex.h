#pragma once

#include "script/regex/translate.h"

namespace penstock::script {

// A Java regex. It belongs to one Machine, and remembers its latest match.
class Regex {
 public:
  // Compiles it once. Fails if the pattern is wrong.
  static Regex& get(Machine& m, std::string_view pattern) {
    return m.regexes.get(pattern, [&] { return compile(m, pattern); });
  }

  explicit Regex(Translation translation);
  ~Regex();

  // Whether the whole text matches.
  bool matches(Machine& m, std::string_view text) { return run(m, text, 0, Anchor::kBoth); }
  bool starts(Machine& m, std::string_view text) { return run(m, text, 0, Anchor::kStart); }
  // Finds the first match at or after the byte `from`.
  bool find(Machine& m, Value text, size_t from);

  static constexpr size_t kUnmatched = SIZE_MAX;
  // The start and end of each group in the latest match, in bytes.
  std::span<const size_t> bounds() const { return {bounds_, 2 * (translation_.groups + 1UL)}; }
  // Where to look for the next match; past the end of the text if nowhere.
  size_t resume_at(std::string_view text) const {
    size_t at = bounds_[1];
    if (at > bounds_[0]) return at;
    while (++at < text.size() && is_continuation(text[at])) continue;
    return at;
  }

  int groups() const { return translation_.groups; }
  // Fails if there is no such group.
  int group_named(std::string_view name) const;
  const Translation& translation() const { return translation_; }

 private:
  enum class Anchor { kNone, kStart, kBoth };
  struct Engine;

  static std::shared_ptr<Regex> compile(Machine& m, std::string_view pattern);
  bool run(Machine& m, std::string_view text, size_t from, Anchor anchor);

  Translation translation_;
  std::unique_ptr<Engine> engine_;
  size_t* bounds_;
};

}  // namespace penstock::script
