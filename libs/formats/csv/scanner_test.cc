#include "formats/csv/scanner.h"

#include <gtest/gtest.h>
#include <hwy/highway.h>

#include <algorithm>
#include <random>
#include <span>
#include <utility>

namespace penstock::formats::csv {
namespace {

using Row = std::tuple<uint32_t, bool, bool>;

struct Found {
  std::vector<uint32_t> marks;
  std::vector<Row> rows;
  bool operator==(const Found&) const = default;
};

// The rules of scanner.h, a byte at a time.
Found scan_bytewise(std::string_view text, Dialect dialect) {
  Found found;
  bool inside = false;
  bool after_closer = false;
  bool at_cell_start = true;
  bool has_content = false;
  bool needs_care = false;
  char before = 0;
  for (uint32_t at = 0; at < text.size(); before = text[at++]) {
    const char c = text[at];
    const bool plain = c == dialect.delimiter || c == '\r' || c == '\n';
    has_content |= !plain && c != ' ';
    needs_care |= after_closer && !plain;
    const bool closes = inside && c == '"';
    inside = inside ? !closes : c == '"' && (at_cell_start || after_closer);
    after_closer = closes;
    at_cell_start =
        plain || (dialect.space_after_delimiter && c == ' ' && before == dialect.delimiter);
    if (inside || !plain || (c == '\n' && before == '\r')) continue;
    found.marks.push_back(at);
    if (c != dialect.delimiter)
      found.rows.emplace_back(found.marks.size() - 1, std::exchange(has_content, false),
                              std::exchange(needs_care, false));
  }
  return found;
}

Found scan(std::string_view text, Dialect dialect) {
  Structure structure;
  find_structure(text, dialect, text.size(), structure);
  Found found;
  for (const auto& row : std::span(structure.rows).first(structure.row_count))
    found.rows.emplace_back(row.last_mark, row.has_content, row.needs_care);
  found.marks.assign(
      structure.marks.begin(),
      structure.marks.begin() + (found.rows.empty() ? 0 : std::get<0>(found.rows.back()) + 1));
  return found;
}

std::string random_text(std::mt19937& random) {
  constexpr std::array<std::string_view, 4> kAlphabets{
      ",;\"\r\n a", "aaaaaaaaaaaaaaaaaaaaaa,,;\"\n", "\"\"\"\",\n", ",,,;;;  \r\n"};
  const std::string_view alphabet = kAlphabets[random() % kAlphabets.size()];
  std::string text(random() % 400, '\0');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

void expect_agreement(std::string_view text, Dialect dialect) {
  Found wanted = scan_bytewise(text, dialect);
  wanted.marks.resize(wanted.rows.empty() ? 0 : std::get<0>(wanted.rows.back()) + 1);
  ASSERT_TRUE(scan(text, dialect) == wanted) << testing::PrintToString(text);

  size_t bytes = wanted.marks.empty() ? 0 : wanted.marks.back() + 1;
  if (bytes > 0 && text.substr(bytes - 1).starts_with("\r\n")) ++bytes;
  const Cut cut = cut_rows(text, dialect, false);
  ASSERT_EQ(cut.bytes, bytes) << testing::PrintToString(text);
  ASSERT_EQ(cut.records,
            std::ranges::count_if(wanted.rows, [](const Row& row) { return std::get<1>(row); }));
  ASSERT_EQ(cut.lines, count_lines(text.substr(0, bytes)));
}

TEST(Scanner, EveryInstructionSetAgreesWithAByteAtATime) {
  const auto targets = hwy::SupportedAndGeneratedTargets();
  ASSERT_FALSE(targets.empty());
  for (const auto target : targets) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    std::mt19937 random(1);
    for (int i = 0; i < 4000 && !HasFailure(); ++i)
      expect_agreement(random_text(random), {i % 2 == 0 ? ',' : ';', i % 3 == 0});
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace penstock::formats::csv
