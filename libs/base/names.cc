#include "base/names.h"

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>

#include "base/result.h"
#include "base/text.h"

namespace penstock {
namespace {

// Edits needed to turn one text into the other; swapping two neighbours is one edit.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string fold_case(std::string_view text) {
  if (is_ascii(text)) return ascii_lower(text);
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* folder = icu::Normalizer2::getNFKCCasefoldInstance(status);
  PENSTOCK_CHECK(U_SUCCESS(status));
  std::string folded;
  return folder->normalize(icu::UnicodeString::fromUTF8(text), status).toUTF8String(folded);
}

std::string loose_name(std::string_view name) {
  std::string loose = fold_case(name);
  std::erase_if(loose, [](char c) { return is_one_of(c, " \t\r\n_"); });
  return loose;
}

std::string base_letters(std::string_view text) {
  std::string letters = loose_name(text);
  if (is_ascii(letters)) return letters;
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString apart = icu::Normalizer2::getNFKDInstance(status)->normalize(
      icu::UnicodeString::fromUTF8(letters), status);
  icu::UnicodeString bases;
  for (int32_t i = 0; i < apart.length(); ++i) {
    if (u_charType(apart[i]) != U_NON_SPACING_MARK) bases.append(apart[i]);
  }
  letters.clear();
  return bases.toUTF8String(letters);
}

NameIndex::NameIndex(const std::vector<std::string>& names) {
  for (int position = 0; position < std::ssize(names); ++position) {
    exact_[names[position]].push_back(position);
    loose_[loose_name(names[position])].push_back(position);
  }
}

const std::vector<int>& NameIndex::find(std::string_view name) const {
  static const std::vector<int> kNone;
  if (const auto exact = exact_.find(name); exact != exact_.end()) return exact->second;
  const auto loose = loose_.find(loose_name(name));
  return loose == loose_.end() ? kNone : loose->second;
}

std::string closest_name(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t kLongestName = 100;
  const std::string typed = loose_name(word.substr(0, kLongestName));
  std::string closest;
  size_t least = std::max<size_t>(1, typed.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestName) continue;
    const size_t distance = edit_distance(typed, loose_name(candidate));
    if (distance < least) {
      least = distance;
      closest = candidate;
    }
  }
  return closest;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string closest = closest_name(word, candidates);
  return closest.empty() ? "" : "did you mean " + cite(closest) + "?";
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr size_t kShown = 20;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i) {
    list += (i == 0 ? "" : ", ") + cite(names[i]);
  }
  return names.size() > kShown ? fmt::format("{} and {} more", list, names.size() - kShown) : list;
}

}  // namespace penstock
