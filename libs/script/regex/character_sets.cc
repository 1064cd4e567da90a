#include "script/regex/character_sets.h"

#include <unicode/uchar.h>

#include <array>
#include <optional>

#include "base/text.h"
#include "script/values/failure.h"

namespace penstock::script {
namespace {

struct NamedSet {
  std::string_view name;
  const char* ascii;
  const char* unicode;
};

constexpr std::array<NamedSet, 14> kPosix{{
    {"Lower", "[a-z]", "[:Lowercase:]"},
    {"Upper", "[A-Z]", "[:Uppercase:]"},
    {"ASCII", "[\\x00-\\x7F]", "[\\x00-\\x7F]"},
    {"Alpha", "[a-zA-Z]", "[:Alphabetic:]"},
    {"Digit", "[0-9]", "[:Nd:]"},
    {"Alnum", "[a-zA-Z0-9]", "[[:Alphabetic:][:Nd:]]"},
    {"Punct", "[\\x21-\\x2F\\x3A-\\x40\\x5B-\\x60\\x7B-\\x7E]", "[:P:]"},
    {"Graph", "[\\x21-\\x7E]", "[:graph:]"},
    {"Print", "[\\x20-\\x7E]", "[:print:]"},
    {"Blank", "[\\x20\\t]", "[:blank:]"},
    {"Cntrl", "[\\x00-\\x1F\\x7F]", "[:Cc:]"},
    {"XDigit", "[0-9a-fA-F]", "[:xdigit:]"},
    {"Space", "[\\x20\\x09-\\x0D]", "[:White_Space:]"},
    {"Word", "[a-zA-Z0-9_]", "[[:Alphabetic:][:M:][:Nd:][:Pc:][:Join_Control:]]"},
}};

constexpr std::array<std::pair<std::string_view, const char*>, 12> kJavaNames{{
    {"javaLowerCase", "[:Lowercase:]"},
    {"javaUpperCase", "[:Uppercase:]"},
    {"javaTitleCase", "[:Lt:]"},
    {"javaDigit", "[:Nd:]"},
    {"javaLetter", "[:L:]"},
    {"javaLetterOrDigit", "[[:L:][:Nd:]]"},
    {"javaAlphabetic", "[:Alphabetic:]"},
    {"javaIdeographic", "[:Ideographic:]"},
    {"javaSpaceChar", "[:Z:]"},
    {"javaISOControl", "[:Cc:]"},
    {"javaMirrored", "[:Bidi_Mirrored:]"},
    {"javaWhitespace", "[[[:Z:]-[\\xA0\\u2007\\u202F]]\\x09-\\x0D\\x1C-\\x1F]"},
}};

CharacterSet parse_set(const char* pattern) {
  UErrorCode status = U_ZERO_ERROR;
  return {icu::UnicodeString::fromUTF8(pattern), status};
}

std::optional<CharacterSet> find_property(std::string_view property, std::string_view value) {
  UErrorCode status = U_ZERO_ERROR;
  CharacterSet set;
  set.applyPropertyAlias(icu::UnicodeString::fromUTF8(property),
                         icu::UnicodeString::fromUTF8(value), status);
  return U_SUCCESS(status) != 0 ? std::optional(set) : std::nullopt;
}

std::optional<CharacterSet> find_set(std::string_view name, bool unicode) {
  if (const size_t mark = name.find('='); mark != std::string_view::npos) {
    return find_property(name.substr(0, mark), name.substr(mark + 1));
  }
  if (consume(name, "In")) return find_property("Block", name);
  const bool prefixed = consume(name, "Is");
  for (const NamedSet& known : kPosix) {
    if (known.name == name) return parse_set(unicode || prefixed ? known.unicode : known.ascii);
  }
  for (const auto& [known, pattern] : kJavaNames) {
    if (known == name) return parse_set(pattern);
  }
  if (name.empty() || (!prefixed && name.size() > 2)) return std::nullopt;
  return prefixed ? find_property(name, "") : find_property("gc", name);
}

std::string escape(UChar32 code) { return fmt::format("\\x{{{:x}}}", code); }

}  // namespace

CharacterSet property_set(std::string_view name, bool unicode) {
  const auto set = find_set(name, unicode);
  if (!set) fail("{} is not a character property", cite(name));
  return *set;
}

CharacterSet shorthand_set(char letter, bool unicode) {
  if (letter == 'h')
    return parse_set("[\\x20\\t\\xA0\\u1680\\u180E\\u2000-\\u200A\\u202F\\u205F\\u3000]");
  if (letter == 'v') return parse_set("[\\x0A-\\x0D\\x85\\u2028\\u2029]");
  return property_set(letter == 'd' ? "Digit" : letter == 's' ? "Space" : "Word", unicode);
}

void add_other_case(CharacterSet& set, bool unicode) {
  if (unicode) {
    set.closeOver(USET_CASE_INSENSITIVE).removeAllStrings();
    return;
  }
  for (UChar32 lower = 'a'; lower <= 'z'; ++lower) {
    if (set.contains(lower) != 0 || set.contains(lower - 32) != 0) set.add(lower).add(lower - 32);
  }
}

std::string to_pcre(CharacterSet set) {
  if (set.isEmpty() != 0) return "[^\\x{0}-\\x{10ffff}]";
  if (set.size() == 1) return escape(set.charAt(0));
  const bool negated = set.contains(UCHAR_MAX_VALUE) != 0 && set.contains(0, UCHAR_MAX_VALUE) == 0;
  if (negated) set.complement();
  std::string atom = negated ? "[^" : "[";
  // Spelt out, a category's hundreds of ranges would be slow and soon pass PCRE2's size limit.
  for (const char* category : {"L", "Lu", "Ll", "M", "N", "Nd", "P", "S"}) {
    if (set.getRangeCount() < 32) break;
    const CharacterSet members = *find_property("gc", category);
    if (set.containsAll(members) == 0) continue;
    set.removeAll(members);
    atom += fmt::format("\\p{{{}}}", category);
  }
  for (int32_t i = 0; i < set.getRangeCount(); ++i) {
    atom += escape(set.getRangeStart(i));
    if (set.getRangeEnd(i) > set.getRangeStart(i)) atom += "-" + escape(set.getRangeEnd(i));
  }
  return atom + "]";
}

}  // namespace penstock::script
