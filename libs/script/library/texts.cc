#include <unicode/uchar.h>

#include "base/transcoder.h"
#include "script/library/library.h"
#include "script/values/collections.h"
#include "script/values/numbers.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

using enum Kind;
using std::string_view;
constexpr size_t kNowhere = string_view::npos;

[[gnu::always_inline]] inline void check_range(Machine& m, Value text, int32_t begin, int32_t end) {
  if (begin < 0 || begin > end || end > length(m, text)) [[unlikely]] {
    fail("positions {} to {} are not within {}, which has {} characters", begin, end,
         describe(m, text), length(m, text));
  }
}

[[gnu::always_inline]] inline Value substring(Machine& m, Value text, int32_t begin, int32_t end) {
  check_range(m, text, begin, end);
  return slice(m, text, begin, end);
}

char16_t char_at(Machine& m, Value text, int64_t index) {
  if (index < 0 || index >= length(m, text)) [[unlikely]] {
    fail("position {} is not within {}, which has {} characters", index, describe(m, text),
         length(m, text));
  }
  return unit_at(m, text, static_cast<int32_t>(index));
}

// Half of a surrogate pair can only be found among UTF-16 units.
bool may_split_pair(Value needle) {
  return !needle.ascii() && needle.text().find('\xED') != kNowhere;
}

int32_t index_of(Machine& m, Value text, Value needle, int32_t from) {
  if (from == 0 && text.ascii() && text.extra() < 256)
    return static_cast<int32_t>(find_bytes(text.text(), needle.text()));
  from = std::clamp(from, 0, length(m, text));
  const Value rest = from == 0 ? text : slice(m, text, from, length(m, text));
  const size_t found = may_split_pair(needle) ? to_units(rest.text()).find(to_units(needle.text()))
                                              : find_bytes(rest.text(), needle.text());
  m.spend_on_bytes(may_split_pair(needle) ? size_t{rest.extra()} * needle.extra()
                                          : std::min<size_t>(found, rest.extra()));
  if (found == kNowhere) return -1;
  return from + (rest.ascii() || may_split_pair(needle)
                     ? static_cast<int32_t>(found)
                     : count_units(rest.text().substr(0, found)));
}

int32_t last_index_of(Machine& m, Value text, Value needle, int32_t from) {
  if (from < 0) return -1;
  m.spend_on_bytes(text.extra() * (needle.extra() / 16 + 1UL));
  return static_cast<int32_t>(text.ascii()
                                  ? text.text().rfind(needle.text(), from)
                                  : to_units(text.text()).rfind(to_units(needle.text()), from));
}

Value code_point_text(Machine& m, int32_t code) {
  TextBuilder text(m);
  append_code_point(text.out(), code < 0 || code > UCHAR_MAX_VALUE ? 0xFFFF : code);
  return text.finish();
}

bool has_at(Machine& m, Value text, int32_t at, Value part, bool ignore_case = false) {
  const int32_t size = length(m, part);
  if (at < 0 || at > length(m, text) - size) return false;
  m.spend_on_bytes(size);
  const Value there = slice(m, text, at, at + size);
  return ignore_case ? compare_ignoring_case(there, part) == 0
                     : same_bytes(there.text(), part.text());
}

bool region_matches(Machine& m, bool ignore_case, Value text, int32_t at, Value other, int32_t from,
                    int32_t size) {
  size = std::max(size, 0);
  return from >= 0 && from <= length(m, other) - size &&
         has_at(m, text, at, slice(m, other, from, from + size), ignore_case);
}

Value trim_controls(Machine& m, Value text) {
  string_view rest = text.text();
  while (!rest.empty() && static_cast<uint8_t>(rest.front()) <= ' ') rest.remove_prefix(1);
  while (!rest.empty() && static_cast<uint8_t>(rest.back()) <= ' ') rest.remove_suffix(1);
  m.spend_on_bytes(text.extra() - rest.size());
  return Value::of_text(rest, text.ascii());
}

Value strip(Machine& m, Value text, bool front, bool back) {
  string_view rest = text.text();
  const auto is_space = [&](size_t& at) {
    return u_isWhitespace(static_cast<UChar32>(next_code_point(rest, at))) != 0;
  };
  for (size_t size = 0; front && !rest.empty() && is_space(size); size = 0)
    rest.remove_prefix(size);
  while (back && !rest.empty()) {
    size_t start = rest.size() - 1;
    while (is_continuation(rest[start])) --start;
    if (size_t at = start; !is_space(at)) break;
    rest = rest.substr(0, start);
  }
  m.spend_on_bytes((text.extra() - rest.size()) * 8);
  return part_of(text, rest);
}

Value replace(Machine& m, Value text, Value from, Value to) {
  const string_view bytes = text.text();
  m.spend_on_bytes(bytes.size());
  if (from.extra() == 1 && to.extra() <= 1) {
    char* const start = m.arena.allocate(bytes.size());
    char* end = start;
    size_t copied = 0;
    each_position(bytes, from.text()[0], [&](size_t at) {
      end = copy_loosely(copy_loosely(end, {bytes.data() + copied, at - copied}), to.text());
      copied = at + 1;
    });
    return part_of(text, {start, copy_loosely(end, bytes.substr(copied))});
  }
  TextBuilder result(m);
  if (from.text().empty()) {
    for (int32_t i = 0; i < length(m, text); ++i) {
      result.append(to.text());
      append_code_point(result.out(), unit_at(m, text, i));
    }
    result.append(to.text());
    return result.finish();
  }
  size_t done = 0;
  for (size_t at = 0; (at = find_bytes(bytes, from.text(), done)) != kNowhere;
       done = at + from.extra()) {
    m.spend(1);
    result.append(bytes.substr(done, at - done));
    result.append(to.text());
  }
  if (done == 0) return text;
  result.append(bytes.substr(done));
  return result.finish();
}

Value join(Machine& m, Value separator, const auto& items) {
  TextBuilder joined(m);
  for (size_t i = 0; i < items.size(); ++i) {
    m.spend(1);
    if (!items[i].in(kinds(kText, kNull))) fail("join needs texts, not {}", describe(m, items[i]));
    if (i > 0) joined.append(separator.text());
    append_text(joined, m, items[i]);
  }
  return joined.finish();
}

Value get_bytes(Machine& m, Value text, string_view charset) {
  m.spend(200 + text.extra() / 4);
  // Java's are big-endian, and ICU's follow the machine.
  std::string name = ascii_lower(charset);
  name = name == "utf-16" ? "UnicodeBig" : name == "utf-32" ? "UTF-32BE" : name;
  auto encoder = Transcoder::open("UTF-8", name, Transcoder::Unknown::kReplace);
  if (!encoder) fail("{}", encoder.error().message());
  TextBuilder bytes(m);
  bytes.expect(text.extra() * 4UL);
  encoder->convert(without_lone_surrogates(m, text), true, bytes.out());
  return Value::of_bytes(m.arena.copy(bytes.view()));
}

std::vector<Value> lines_of(Machine& m, Value text) {
  std::vector<Value> lines;
  for (string_view rest = text.text(); !rest.empty();) {
    const size_t size = std::min(rest.find_first_of("\r\n"), rest.size());
    m.spend(static_cast<int64_t>(4 + size / 8));
    lines.push_back(part_of(text, rest.substr(0, size)));
    rest.remove_prefix(size);
    if (!consume(rest, "\r\n") && !consume(rest, "\r")) consume(rest, "\n");
  }
  return lines;
}

int32_t indentation(Machine& m, Value line) {
  return length(m, line) - length(m, strip(m, line, true, false));
}

Value indent(Machine& m, Value text, int32_t by) {
  TextBuilder result(m);
  for (const Value line : lines_of(m, text)) {
    result.expect(std::max(by, 0));
    result.out().fill(' ', std::max(by, 0));
    const auto dropped =
        static_cast<int32_t>(std::clamp<int64_t>(-int64_t{by}, 0, indentation(m, line)));
    result.append(slice(m, line, dropped, length(m, line)).text());
    result.append("\n");
  }
  return result.finish();
}

Value strip_indent(Machine& m, Value text) {
  std::vector<Value> lines = lines_of(m, text);
  if (text.text().ends_with('\n') || text.text().ends_with('\r'))
    lines.push_back(Value::of_text(""));
  int32_t least = INT32_MAX;
  for (const Value& line : lines) {
    if (indentation(m, line) < length(m, line) || &line == &lines.back())
      least = std::min(least, indentation(m, line));
  }
  for (Value& line : lines)
    line = strip(m, slice(m, line, std::min(least, length(m, line)), length(m, line)), false, true);
  return join(m, Value::of_text("\n"), lines);
}

Value translate_escapes(Machine& m, string_view rest) {
  TextBuilder result(m);
  for (size_t at = 0; (at = rest.find('\\')) != kNowhere;) {
    result.append(rest.substr(0, at));
    rest.remove_prefix(at + 1);
    if (consume(rest, "\r\n") || consume(rest, "\n") || consume(rest, "\r")) continue;
    const size_t digits =
        std::min({rest.find_first_not_of("01234567"), rest.size(), rest < "4" ? 3UL : 2UL});
    const size_t known = rest.empty() ? kNowhere : string_view("bfnrst'\"\\").find(rest[0]);
    if (digits == 0 && known == kNowhere) fail("the text has an unknown escape");
    append_code_point(result.out(), digits > 0 ? *parse_integer<int>(rest.substr(0, digits), 8)
                                               : "\b\f\n\r \t'\"\\"[known]);
    rest.remove_prefix(std::max(digits, 1UL));
  }
  result.append(rest);
  return result.finish();
}

int32_t code_point_at(Machine& m, Value text, int32_t index) {
  const char16_t unit = char_at(m, text, index);
  const bool paired = is_high_surrogate(unit) && index + 1 < length(m, text) &&
                      is_low_surrogate(unit_at(m, text, index + 1));
  return paired ? U16_GET_SUPPLEMENTARY(unit, unit_at(m, text, index + 1)) : unit;
}

int32_t code_point_before(Machine& m, Value text, int32_t index) {
  const char16_t unit = char_at(m, text, index - 1L);
  const bool paired =
      is_low_surrogate(unit) && index > 1 && is_high_surrogate(unit_at(m, text, index - 2));
  return paired ? code_point_at(m, text, index - 2) : unit;
}

void add_searches(Library& library) {
  library.add(".indexOf", [](Machine& m, Text s, Text part) { return index_of(m, s, part, 0); });
  library.add(".indexOf", [](Machine& m, Text s, Text part, int32_t from) {
    return index_of(m, s, part, from);
  });
  library.add(".indexOf", [](Machine& m, Text s, int32_t code) {
    return index_of(m, s, code_point_text(m, code), 0);
  });
  library.add(".indexOf", [](Machine& m, Text s, int32_t code, int32_t from) {
    return index_of(m, s, code_point_text(m, code), from);
  });
  library.add(".lastIndexOf",
              [](Machine& m, Text s, Text part) { return last_index_of(m, s, part, INT32_MAX); });
  library.add(".lastIndexOf", [](Machine& m, Text s, Text part, int32_t from) {
    return last_index_of(m, s, part, from);
  });
  library.add(".lastIndexOf", [](Machine& m, Text s, int32_t code) {
    return last_index_of(m, s, code_point_text(m, code), INT32_MAX);
  });
  library.add(".lastIndexOf", [](Machine& m, Text s, int32_t code, int32_t from) {
    return last_index_of(m, s, code_point_text(m, code), from);
  });
  library.add(".contains",
              [](Machine& m, Text s, Text part) { return index_of(m, s, part, 0) >= 0; });
  library.add(".startsWith", [](Machine& m, Text s, Text part) { return has_at(m, s, 0, part); });
  library.add(".startsWith",
              [](Machine& m, Text s, Text part, int32_t at) { return has_at(m, s, at, part); });
  library.add(".endsWith", [](Machine& m, Text s, Text part) {
    return has_at(m, s, length(m, s) - length(m, part), part);
  });
  library.add(".regionMatches",
              [](Machine& m, Text s, int32_t at, Text other, int32_t from, int32_t size) {
                return region_matches(m, false, s, at, other, from, size);
              });
  library.add(".regionMatches", [](Machine& m, Text s, bool ignore_case, int32_t at, Text other,
                                   int32_t from, int32_t size) {
    return region_matches(m, ignore_case, s, at, other, from, size);
  });
  library.add(".contentEquals",
              [](Machine&, string_view s, string_view other) { return s == other; });
  library.add(".equalsIgnoreCase", [](Machine& m, Text s, Is<kText, kNull> other) {
    m.spend_on_bytes(s.extra() * 4UL);
    return !other.is_null() && compare_ignoring_case(s, other) == 0;
  });
  library.add(".compareToIgnoreCase", [](Machine& m, Text s, Text other) {
    m.spend_on_bytes(s.extra() * 4UL);
    return compare_ignoring_case(s, other);
  });
}

void add_characters(Library& library) {
  library.add(".charAt", [](Machine& m, Text s, int32_t index) { return char_at(m, s, index); });
  library.add(".charValue", [](Machine&, char16_t unit) { return unit; });
  library.add(".codePointAt",
              [](Machine& m, Text s, int32_t index) { return code_point_at(m, s, index); });
  library.add(".codePointBefore",
              [](Machine& m, Text s, int32_t index) { return code_point_before(m, s, index); });
  library.add(".codePointCount", [](Machine& m, Text s, int32_t begin, int32_t end) {
    const string_view part = substring(m, s, begin, end).text();
    m.spend_on_bytes(part.size());
    return static_cast<int32_t>(part.size() -
                                std::count_if(part.begin(), part.end(), is_continuation));
  });
  library.add(".offsetByCodePoints", [](Machine& m, Text s, int32_t index, int32_t by) {
    check_range(m, s, index, index);
    for (; by > 0; --by, m.spend(1)) index += U16_LENGTH(code_point_at(m, s, index));
    for (; by < 0; ++by, m.spend(1)) index -= U16_LENGTH(code_point_before(m, s, index));
    return index;
  });
  library.add_impure(
      ".getChars", [](Machine& m, Text s, int32_t begin, int32_t end, Is<kArray> into, int32_t at) {
        check_range(m, s, begin, end);
        for (int64_t i = begin; i < end; ++i, m.spend(1)) {
          list_of(into).replace(m, checked_index(at + i - begin, item_count(into)),
                                Value::of(char_at(m, s, i)));
        }
      });
  library.add(".toCharArray", [](Machine& m, Text s) -> Is<kArray> {
    List* units = List::make(m, length(m, s));
    for (int32_t i = 0; i < length(m, s); ++i) units->push(m, Value::of(unit_at(m, s, i)));
    return Value::pointing(kArray, units);
  });
  library.add(".getBytes", [](Machine& m, Text s) -> Is<kBytes> {
    return Value::of_bytes(without_lone_surrogates(m, s));
  });
  library.add(".getBytes", [](Machine& m, Text s, string_view charset) -> Is<kBytes> {
    return get_bytes(m, s, charset);
  });
  // Java calls these on a Character as static methods.
  const auto add_test = [&](const char* name, UBool (*test)(UChar32)) {
    library.add(name, [test](Machine&, char16_t, char16_t unit) { return test(unit) != 0; });
  };
  library.add(".toUpperCase", [](Machine&, char16_t, char16_t unit) {
    return static_cast<char16_t>(u_toupper(unit));
  });
  library.add(".toLowerCase", [](Machine&, char16_t, char16_t unit) {
    return static_cast<char16_t>(u_tolower(unit));
  });
  add_test(".isDigit", u_isdigit);
  add_test(".isLetter", u_isalpha);
  add_test(".isLetterOrDigit", u_isalnum);
  add_test(".isWhitespace", u_isWhitespace);
  add_test(".isUpperCase", u_isUUppercase);
  add_test(".isLowerCase", u_isULowercase);
}

Value from_characters(Machine& m, Value array) {
  const auto items = list_of(array).items();
  if (!std::all_of(items.begin(), items.end(), [](Value item) { return item.is(kChar); }))
    return to_text(m, array);
  m.spend(std::ssize(items));
  TextBuilder text(m);
  for (const Value item : items) append_text(text, m, item);
  return text.finish();
}

}  // namespace

void add_texts(Library& library) {
  library.add(".length", [](Machine& m, Text s) { return length(m, s); });
  library.alias(".size", ".length");
  library.add(".isEmpty", [](Machine&, Text s) { return s.text().empty(); });
  library.add(".isBlank",
              [](Machine& m, Text s) { return strip(m, s, true, false).text().empty(); });
  library.add(".substring", [](Machine& m, Text s, int32_t begin) -> Text {
    return substring(m, s, begin, length(m, s));
  });
  library.add(".substring", [](Machine& m, Text s, int32_t begin, int32_t end) -> Text {
    return substring(m, s, begin, end);
  });
  library.alias(".subSequence", ".substring");
  library.add(".trim", [](Machine& m, Text s) -> Text { return trim_controls(m, s); });
  library.add(".strip", [](Machine& m, Text s) -> Text { return strip(m, s, true, true); });
  library.add(".stripLeading", [](Machine& m, Text s) -> Text { return strip(m, s, true, false); });
  library.add(".stripTrailing",
              [](Machine& m, Text s) -> Text { return strip(m, s, false, true); });
  library.add(".toLowerCase", [](Machine& m, Text s) -> Text { return change_case(m, s, false); });
  library.add(".toUpperCase", [](Machine& m, Text s) -> Text { return change_case(m, s, true); });
  library.add(".concat", [](Machine& m, Text s, Text more) -> Text { return concat(m, s, more); });
  library.add(".intern", [](Machine&, Text s) { return s; });
  library.add(".replace", [](Machine& m, Text s, Text from, Text to) -> Text {
    return replace(m, s, from, to);
  });
  library.add(".replace", [](Machine& m, Text s, Is<kChar> from, Is<kChar> to) -> Text {
    return replace(m, s, to_text(m, from), to_text(m, to));
  });
  library.add(".repeat", [](Machine& m, Text s, int32_t count) -> Text {
    if (count < 0) fail("cannot repeat a text {} times", count);
    TextBuilder repeated(m);
    repeated.expect(size_t{s.extra()} * count);
    for (int32_t i = 0; i < count && s.extra() > 0; ++i) repeated.out().append(s.text());
    return repeated.finish();
  });
  library.add(".indent", [](Machine& m, Text s, int32_t by) -> Text { return indent(m, s, by); });
  library.add(".stripIndent", [](Machine& m, Text s) -> Text { return strip_indent(m, s); });
  library.add(".translateEscapes",
              [](Machine& m, string_view s) -> Text { return translate_escapes(m, s); });
  add_searches(library);
  add_characters(library);

  library.add("String:valueOf",
              [](Machine& m, Is<kArray> array) -> Text { return from_characters(m, array); });
  library.add("String:valueOf",
              [](Machine& m, Is<kArray> array, int32_t from, int32_t count) -> Text {
                return substring(m, from_characters(m, array), from,
                                 exactly<int32_t>(int64_t{from} + count));
              });
  library.alias("String:copyValueOf", "String:valueOf");
  library.add("String:valueOf", [](Machine& m, Value value) -> Text { return to_text(m, value); });
  library.add("String:join", [](Machine& m, Text separator, Of<kCollections> items) -> Text {
    return join(m, separator, Items(m, items));
  });
  library.add("String:join", [](Machine& m, Text separator, Rest items) -> Text {
    return join(m, separator, items);
  });
}

}  // namespace penstock::script
