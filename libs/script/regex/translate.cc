#include "script/regex/translate.h"

#include <unicode/uchar.h>

#include "script/regex/character_sets.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

constexpr size_t kMostAlternatives = 512;
constexpr int kMostNesting = 100;
constexpr int kUnbounded = -1;
constexpr std::string_view kWord = R"([\p{L}\p{Nd}\p{Mn}_])";
constexpr std::string_view kLineEnd = R"([\n\r\x{85}\x{2028}\x{2029}])";
constexpr std::string_view kNotWithinCrLf = R"((?!(?<=\r)\n))";

// PCRE2 looks behind only by fixed lengths, so there a piece is spelt once for each length that it
// may have. Everywhere else it has one spelling.
using Spellings = std::vector<std::string>;

// Turns \Q...\E into escapes, so that nothing else has to know of it.
std::string without_quoting(std::string_view java) {
  std::string plain;
  while (!java.empty()) {
    if (consume(java, "\\Q")) {
      while (!java.empty() && !consume(java, "\\E")) {
        plain += java[0] < 0 ? std::string(1, java[0]) : fmt::format("\\x{:02x}", java[0]);
        java.remove_prefix(1);
      }
      continue;
    }
    const size_t size = std::min<size_t>(java[0] == '\\' ? 2 : 1, java.size());
    plain += java.substr(0, size);
    java.remove_prefix(size);
  }
  return plain;
}

class Translator {
 public:
  Translator(Machine& m, std::string_view java)
      : m_(m), text_(without_quoting(java)), rest_(text_) {}

  Translation run() {
    result_.pattern = alternation()[0];
    if (!rest_.empty()) fail("a ) has no (");
    if (is_literal_ && literal_.size() > 0) result_.literal = literal_.view();
    if (!is_one_set_ || atoms_ != 1) result_.members.reset();
    return std::move(result_);
  }

 private:
  bool has(char flag) const { return (flags_ >> (flag - 'A') & 1) != 0; }
  bool folds_unicode() const { return has('u') || has('U'); }

  void skip_comments() {
    while (has('x') && !rest_.empty() && is_one_of(rest_[0], " \t\n\v\f\r#")) {
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find_first_of("\r\n"), rest_.size())
                                          : 1);
    }
  }
  bool accept(std::string_view symbol) {
    skip_comments();
    return consume(rest_, symbol);
  }
  char32_t take() {
    if (rest_.empty()) fail("it ends too early; is a bracket left open?");
    size_t size = 0;
    const char32_t code = next_code_point(rest_, size);
    rest_.remove_prefix(size);
    return code;
  }
  std::string_view take_until(char closer) {
    const size_t size = rest_.find(closer);
    if (size == std::string_view::npos) fail("a {} is missing", closer);
    return std::exchange(rest_, rest_.substr(size + 1)).substr(0, size);
  }
  static int number(std::string_view digits, int base = 10) {
    const auto value = parse_integer<uint32_t>(digits, base);
    if (!value || *value > UCHAR_MAX_VALUE) fail("{} is not a usable number", cite(digits));
    return static_cast<int>(*value);
  }
  int take_number(size_t digits, int base) {
    if (rest_.size() < digits) fail("an escape is cut short");
    return number(std::exchange(rest_, rest_.substr(digits)).substr(0, digits), base);
  }
  void mark_general() { is_literal_ = is_one_set_ = false; }
  void limit(const Spellings& spellings) {
    if (spellings.size() > kMostAlternatives) fail("a look-behind has too many possible lengths");
    m_.spend_on_bytes(spellings.back().size());
  }

  static std::string join(const Spellings& spellings) {
    std::string all = spellings[0];
    for (size_t i = 1; i < spellings.size(); ++i) all += "|" + spellings[i];
    return all;
  }

  Spellings concatenate(Spellings heads, const Spellings& tails) {
    Spellings all;
    for (std::string& head : heads) {
      for (size_t i = 0; i + 1 < tails.size(); ++i) all.push_back(head + tails[i]);
      all.push_back(std::move(head) + tails.back());
      if (all.size() > 1) limit(all);
    }
    return all;
  }

  Spellings alternation() {
    Spellings all = sequence();
    while (accept("|")) {
      mark_general();
      for (std::string& more : sequence()) all.push_back(std::move(more));
      if (behind_) limit(all);
    }
    return behind_ ? all : Spellings{join(all)};
  }

  Spellings sequence() {
    Spellings all{""};
    while (skip_comments(), !rest_.empty() && !is_one_of(rest_[0], "|)")) {
      ++atoms_;
      m_.spend(20);
      const bool leads = all[0].empty() && depth_ == behind_depth_;
      const Spellings piece = quantified(atom(), leads);
      all = concatenate(std::move(all), piece);
    }
    return all;
  }

  Spellings quantified(Spellings piece, bool leads) {
    int least = 0;
    int most = kUnbounded;
    if (accept("+")) {
      least = 1;
    } else if (accept("?")) {
      most = 1;
    } else if (accept("{")) {
      const std::string_view range = take_until('}');
      const size_t comma = range.find(',');
      least = number(range.substr(0, comma));
      if (!range.ends_with(',')) most = number(range.substr(comma + 1));
      if (most != kUnbounded && most < least) fail("a repetition's range is backwards");
    } else if (!accept("*")) {
      return piece;
    }
    const std::string_view manner = accept("?") ? "?" : accept("+") ? "+" : "";
    is_literal_ = false;
    result_.repeats = true;
    if (least != 1 || most != kUnbounded || manner == "?") is_one_set_ = false;
    if (!behind_) {
      return {fmt::format("{}{{{},{}}}{}", piece[0], least,
                          most == kUnbounded ? "" : std::to_string(most), manner)};
    }
    // What leads a look-behind matches more often only if it matches the least number of times.
    if (leads) most = least;
    if (most == kUnbounded) fail("a look-behind needs a longest length; write {{0,20}} for *");
    Spellings all;
    Spellings repeated{""};
    for (int count = 0; count <= most; ++count) {
      m_.spend(20);
      if (count >= least) all.insert(all.end(), repeated.begin(), repeated.end());
      if (count < most) repeated = concatenate(std::move(repeated), piece);
      limit(all.empty() ? repeated : all);
    }
    return all;
  }

  Spellings atom() {
    const char32_t code = take();
    if (code == '(') return group();
    if (code == '[') return {set_atom(bracket())};
    if (code == '\\') return {escape_atom()};
    if (code == '^' || code == '$')
      return {assertion(code == '^' ? line_start() : line_end(has('m')))};
    if (code == '.') {
      CharacterSet ends;
      if (!has('s')) ends.add('\n');
      if (!has('s') && !has('d')) ends.add('\r').add(0x85).add(0x2028, 0x2029);
      return {set_atom(ends.complement())};
    }
    if (code < 128 && is_one_of(static_cast<char>(code), "*+?{"))
      fail("{} has nothing to repeat", static_cast<char>(code));
    return {set_atom(range(code, code))};
  }

  std::string assertion(std::string_view pcre) {
    mark_general();
    return fmt::format("(?:{})", pcre);
  }
  std::string line_start() const {
    if (!has('m')) return "\\A";
    return has('d') ? R"((?<![^\n])(?!\z))"
                    : fmt::format(R"((?:\A|(?<={}){})(?!\z))", kLineEnd, kNotWithinCrLf);
  }
  std::string line_end(bool any_line) const {
    if (has('d')) return any_line ? R"((?![^\n]))" : R"((?=\n?\z))";
    return fmt::format(R"(\z|(?={}){})",
                       any_line ? std::string(kLineEnd) : fmt::format(R"((?:\r\n|{})\z)", kLineEnd),
                       kNotWithinCrLf);
  }

  std::string set_atom(const CharacterSet& set) {
    if (set.size() == 1) {
      append_code_point(literal_, set.charAt(0));
    } else {
      is_literal_ = false;
    }
    if (atoms_ == 1) {
      auto& members = result_.members.emplace();
      for (UChar32 code = 0; code < std::ssize(members); ++code)
        members[code] = set.contains(code) != 0;
    }
    m_.spend(set.getRangeCount() * 10L);
    return to_pcre(set);
  }

  CharacterSet range(char32_t first, char32_t last) const {
    if (last < first) fail("a range of characters is backwards");
    CharacterSet set(static_cast<UChar32>(first), static_cast<UChar32>(last));
    if (has('i')) add_other_case(set, folds_unicode());
    return set;
  }

  // Reads the rest of an escape such as \d or \p{L}, if one comes next.
  std::optional<CharacterSet> escaped_set() {
    if (rest_.empty() || !is_one_of(to_lower(rest_[0]), "dswhvp")) return std::nullopt;
    m_.spend(500);
    const auto letter = static_cast<char>(take());
    CharacterSet set;
    if (to_lower(letter) == 'p') {
      const std::string name(consume(rest_, "{")
                                 ? std::string(take_until('}'))
                                 : std::string(1, static_cast<char>(take() & 0x7F)));
      set = property_set(name, has('U'));
      if (has('i')) add_other_case(set, set.size() > 128);
    } else {
      set = shorthand_set(to_lower(letter), has('U'));
    }
    return is_upper(letter) ? set.complement() : set;
  }

  char32_t escaped_character() {
    const char32_t code = take();
    if (!is_letter(code) && !is_digit(code)) return code;
    const size_t control = std::string_view("tnrfae").find(static_cast<char>(code));
    if (control != std::string_view::npos) return "\t\n\r\f\a\x1B"[control];
    if (code == 'c') return take() ^ 64;
    if (code == 'x') return consume(rest_, "{") ? number(take_until('}'), 16) : take_number(2, 16);
    if (code == '0') {
      const size_t most = !rest_.empty() && rest_[0] <= '3' ? 3 : 2;
      return take_number(std::min({rest_.find_first_not_of("01234567"), rest_.size(), most}), 8);
    }
    if (code == 'N' && consume(rest_, "{")) {
      const CharacterSet named = property_set("Name=" + std::string(take_until('}')), true);
      return named.charAt(0);
    }
    if (code != 'u') fail("\\{} is not an escape", static_cast<char>(code));
    const char32_t unit = take_number(4, 16);
    const bool paired = is_high_surrogate(unit) && rest_.size() >= 6 && rest_.starts_with("\\u") &&
                        is_low_surrogate(number(rest_.substr(2, 4), 16)) && consume(rest_, "\\u");
    return paired ? U16_GET_SUPPLEMENTARY(unit, take_number(4, 16)) : unit;
  }

  std::string back_reference(int group) {
    if (group > result_.groups) return assertion("?!");
    return assertion(fmt::format("(?{}:\\g{{{}}})", has('i') ? "i" : "", group));
  }

  std::string escape_atom() {
    if (const auto set = escaped_set()) return set_atom(*set);
    if (consume(rest_, "k<")) {
      const std::string_view name = take_until('>');
      const auto found = result_.names.find(name);
      if (found == result_.names.end()) fail("no group is named {}", cite(name));
      return back_reference(found->second);
    }
    if (!rest_.empty() && is_digit(rest_[0]) && rest_[0] != '0') {
      int group = take_number(1, 10);
      while (!rest_.empty() && is_digit(rest_[0]) &&
             group * 10 + rest_[0] - '0' <= result_.groups) {
        group = group * 10 + take_number(1, 10);
      }
      return back_reference(group);
    }
    if (consume(rest_, "b"))
      return assertion(fmt::format("(?<={0})(?!{0})|(?<!{0})(?={0})", kWord));
    if (consume(rest_, "B"))
      return assertion(fmt::format("(?<={0})(?={0})|(?<!{0})(?!{0})", kWord));
    if (consume(rest_, "Z")) return assertion(line_end(false));
    if (consume(rest_, "R")) return assertion(R"(\r\n|\v)");
    if (!rest_.empty() && is_one_of(rest_[0], "AzGX"))
      return assertion(fmt::format("\\{}", static_cast<char>(take())));
    const char32_t code = escaped_character();
    return set_atom(range(code, code));
  }

  CharacterSet bracket_item() {
    skip_comments();
    char32_t first = take();
    if (first == '[') return bracket();
    if (first == '\\') {
      if (auto set = escaped_set()) return *set;
      first = escaped_character();
    }
    if (rest_.starts_with("-]") || rest_.starts_with("-[") || !consume(rest_, "-"))
      return range(first, first);
    const char32_t last = take();
    return range(first, last == '\\' ? escaped_character() : last);
  }

  CharacterSet bracket() {
    if (++depth_ > kMostNesting) fail("it nests too deeply");
    const bool negated = consume(rest_, "^");
    CharacterSet all(0, UCHAR_MAX_VALUE);
    std::optional<CharacterSet> term;
    for (bool first = true; first || !accept("]"); first = false) {
      m_.spend(20);
      if (!accept("&&")) {
        term = bracket_item().addAll(term.value_or(CharacterSet()));
      } else if (term) {
        all.retainAll(*std::exchange(term, std::nullopt));
      }
    }
    if (term) all.retainAll(*term);
    --depth_;
    return negated ? all.complement() : all;
  }

  void read_flags() {
    for (bool on = true; !rest_.empty() && is_one_of(rest_[0], "idmsuxU-");) {
      const char32_t flag = take();
      if (flag == '-') {
        on = false;
      } else {
        flags_ = on ? flags_ | 1UL << (flag - 'A') : flags_ & ~(1UL << (flag - 'A'));
      }
    }
  }

  // Reads what follows a "(", and gives PCRE2's way to open the group; nothing after bare flags.
  std::optional<std::string> opening() {
    for (const char* mark : {"?=", "?!", "?>", "?<=", "?<!"}) {
      if (consume(rest_, mark)) return mark;
    }
    if (consume(rest_, "?<")) {
      const std::string_view name = take_until('>');
      const auto is_plain = [](char c) { return is_letter(c) || is_digit(c); };
      if (name.empty() || !is_letter(name[0]) || !std::all_of(name.begin(), name.end(), is_plain) ||
          !result_.names.emplace(name, result_.groups + 1).second) {
        fail("{} cannot name this group", cite(name));
      }
    } else if (consume(rest_, "?")) {
      read_flags();
      if (consume(rest_, ")")) return std::nullopt;
      if (!consume(rest_, ":")) fail("a (? is followed by something unknown");
      return "?:";
    }
    ++result_.groups;
    return "";
  }

  Spellings group() {
    mark_general();
    const uint64_t outer_flags = flags_;
    const auto opener = opening();
    if (!opener) return {"(?:)"};
    if (++depth_ > kMostNesting) fail("it nests too deeply");
    const bool looks_behind = opener->starts_with("?<");
    const bool looks = looks_behind || opener == "?=" || opener == "?!";
    const bool was_behind = std::exchange(behind_, looks ? looks_behind : behind_);
    const int outer_depth = std::exchange(behind_depth_, looks_behind ? depth_ : behind_depth_);
    const int groups_before = result_.groups - (opener->empty() ? 1 : 0);
    Spellings inner = alternation();
    if (!accept(")")) fail("a ( is not closed");
    if (inner.size() > 1 && result_.groups > groups_before) {
      if (!looks)
        fail("a group that captures in a look-behind needs one fixed length; write (?: for (");
    }
    behind_ = was_behind;
    behind_depth_ = outer_depth;
    flags_ = outer_flags;
    --depth_;
    if (looks) return {fmt::format("(?:({}{}))", *opener, join(inner))};
    for (std::string& spelling : inner) spelling = fmt::format("({}{})", *opener, spelling);
    return inner;
  }

  Machine& m_;
  const std::string text_;
  std::string_view rest_;
  Translation result_;
  uint64_t flags_ = 0;  // A bit for each letter from A.
  int depth_ = 0;
  bool behind_ = false;
  int behind_depth_ = -1;
  int atoms_ = 0;
  ByteBuffer literal_;
  bool is_literal_ = true;
  bool is_one_set_ = true;
};

}  // namespace

Translation translate_regex(Machine& m, std::string_view java) { return Translator(m, java).run(); }

}  // namespace penstock::script
