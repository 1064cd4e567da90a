#include "script/values/strings.h"

#include <unicode/casemap.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>

#include <algorithm>

#include "base/digits.h"

namespace penstock::script {
namespace {

constexpr char kSurrogateLead = '\xED';

char16_t high_half(char32_t code) { return 0xD7C0 + (code >> 10); }
char16_t low_half(char32_t code) { return 0xDC00 | (code & 0x3FF); }

char32_t code_at(std::string_view text, size_t at) { return next_code_point(text, at); }

// Moves the cursor to the code point that holds unit `index`, or to the end.
const Machine::Cursor& seek(Machine& m, Value text, uint32_t index) {
  wide_length(m, text);
  Machine::Cursor& cursor = m.cursor;
  const std::string_view bytes = text.text();
  if (index < cursor.unit / 2) cursor.byte = cursor.unit = 0;
  m.spend_on_bytes(index > cursor.unit ? index - cursor.unit : cursor.unit - index);
  while (cursor.unit > index) {
    while (is_continuation(bytes[--cursor.byte])) continue;
    cursor.unit -= static_cast<uint8_t>(bytes[cursor.byte]) >= 0xF0 ? 2 : 1;
  }
  while (cursor.unit < index) {
    const auto lead = static_cast<uint8_t>(bytes[cursor.byte]);
    if (lead >= 0xF0 && cursor.unit + 1 == index) break;
    cursor.unit += lead >= 0xF0 ? 2 : 1;
    cursor.byte += lead < 0x80 ? 1 : std::countl_one(lead);
  }
  return cursor;
}

// Flips the case of the ASCII letters from `first` on.
template <class Bytes>
Bytes flip_letters(Bytes bytes, uint8_t first) {
  return static_cast<Bytes>(bytes - first) < 26 ? bytes ^ 32 : bytes;
}

Value change_ascii_case(Machine& m, std::string_view from, uint8_t first) {
  using Half [[gnu::vector_size(16)]] = uint8_t;
  char* to = m.arena.allocate(from.size());
  size_t at = 0;
  for (; at < from.size() && can_read_stride(from.data() + at); at += kStride) {
    for (const size_t half : {at, at + sizeof(Half)}) {
      const Half flipped = flip_letters(load<Half>(unbounded(from.data()) + half), first);
      std::memcpy(to + half, &flipped, sizeof(Half));
    }
  }
  for (; at < from.size(); ++at) to[at] = static_cast<char>(flip_letters<uint8_t>(from[at], first));
  return Value::of_text({to, from.size()}, true);
}

// For each code point of one or two bytes, its other case if that has as many bytes whatever stands
// around it; otherwise 0. This covers the Latin, Greek and Cyrillic alphabets.
using CaseTable = std::array<char16_t, 0x800>;
CaseTable make_case_table(bool upper) {
  constexpr char16_t kCapitalSigma = 0x3A3;
  CaseTable table{};
  for (size_t place = 1; place < table.size(); ++place) {
    const auto code = static_cast<char16_t>(place);
    std::array<char16_t, 4> changed{};
    UErrorCode status = U_ZERO_ERROR;
    const int32_t size = (upper ? u_strToUpper : u_strToLower)(changed.data(), changed.size(),
                                                               &code, 1, "", &status);
    if (size == 1 && U8_LENGTH(changed[0]) == U8_LENGTH(code) && (upper || code != kCapitalSigma))
      table[code] = changed[0];
  }
  return table;
}

bool change_case_by_table(std::string_view from, bool upper, char* to) {
  static const std::array kTables{make_case_table(false), make_case_table(true)};
  const CaseTable& table = kTables[upper ? 1 : 0];
  for (size_t at = 0, written = 0; at < from.size();) {
    const char32_t code = next_code_point(from, at);
    if (code >= table.size() || table[code] == 0) return false;
    U8_APPEND_UNSAFE(to, written, table[code]);
  }
  return true;
}

}  // namespace

size_t join_surrogates(char* text, size_t size) {
  const std::string_view bytes(text, size);
  size_t kept = std::min(bytes.find(kSurrogateLead), size);
  for (size_t at = kept; at < size;) {
    if (text[at] != kSurrogateLead || at + 6 > size || !is_high_surrogate(code_at(bytes, at)) ||
        !is_low_surrogate(code_at(bytes, at + 3))) {
      text[kept++] = text[at++];
      continue;
    }
    const char32_t code = U16_GET_SUPPLEMENTARY(code_at(bytes, at), code_at(bytes, at + 3));
    U8_APPEND_UNSAFE(text, kept, code);
    at += 6;
  }
  return kept;
}

std::string_view without_lone_surrogates(Machine& m, Value text) {
  const std::string_view bytes = text.text();
  if (text.ascii() || bytes.find(kSurrogateLead) == std::string_view::npos) return bytes;
  TextBuilder clean(m);
  for (size_t at = 0; at < bytes.size();) {
    const char32_t code = next_code_point(bytes, at);
    append_code_point(clean.out(), U_IS_SURROGATE(code) ? '?' : code);
  }
  return clean.finish().text();
}

int32_t count_units(std::string_view text) {
  constexpr uint64_t kHighBits = kEachByte * 0x80;
  const auto count = [](uint64_t high_bits) {
    return static_cast<int32_t>((high_bits >> 7) * kEachByte >> 56);
  };
  auto units = static_cast<int32_t>(text.size());
  for (size_t at = 0; at < text.size(); at += 8) {
    uint64_t word = 0;
    if (const size_t rest = text.size() - at; rest >= 8 || can_read_stride(text.data() + at)) {
      word = load<uint64_t>(unbounded(text.data()) + at) << (64 - 8 * std::min(rest, 8UL));
    } else {
      std::memcpy(&word, text.data() + at, rest);
    }
    // A continuation byte is no unit, and the lead of four bytes is two.
    units += count(word & word << 1 & word << 2 & word << 3 & kHighBits) -
             count(word & ~(word << 1) & kHighBits);
  }
  return units;
}

int32_t wide_length(Machine& m, Value text) {
  if (m.cursor.text != text) {
    m.spend_on_bytes(text.extra());
    m.cursor = {.text = text, .length = static_cast<uint32_t>(count_units(text.text()))};
  }
  return static_cast<int32_t>(m.cursor.length);
}

char16_t wide_unit_at(Machine& m, Value text, int32_t index) {
  const auto& cursor = seek(m, text, index);
  const char32_t code = code_at(text.text(), cursor.byte);
  if (code < 0x10000) return code;
  return static_cast<int32_t>(cursor.unit) == index ? high_half(code) : low_half(code);
}

Value wide_slice(Machine& m, Value text, int32_t begin, int32_t end) {
  if (begin == end) return Value::of_text("");
  const std::string_view bytes = text.text();
  const auto total = static_cast<uint32_t>(wide_length(m, text));
  const Machine::Cursor first = begin == 0 ? Machine::Cursor() : seek(m, text, begin);
  const Machine::Cursor last = static_cast<uint32_t>(end) == total
                                   ? Machine::Cursor{text, text.extra(), total}
                                   : seek(m, text, end);
  const bool cuts_first = static_cast<int32_t>(first.unit) != begin;
  const bool cuts_last = static_cast<int32_t>(last.unit) != end;
  const size_t from = first.byte + (cuts_first ? 4 : 0);
  if (!cuts_first && !cuts_last) return Value::of_text(bytes.substr(from, last.byte - from));
  TextBuilder cut(m);
  if (cuts_first) append_code_point(cut.out(), low_half(code_at(bytes, first.byte)));
  cut.append(bytes.substr(from, last.byte - from));
  if (cuts_last) append_code_point(cut.out(), high_half(code_at(bytes, last.byte)));
  return cut.finish();
}

Value concat(Machine& m, Value left, Value right) {
  const std::string_view first = left.text();
  const std::string_view second = right.text();
  if (first.empty()) return right;
  if (!left.ascii() && second.starts_with(kSurrogateLead)) [[unlikely]] {
    TextBuilder joined(m);
    joined.append(first);
    joined.append(second);
    return joined.finish();
  }
  const size_t size = first.size() + second.size();
  const char* start = first.data();
  // Growing in place keeps `text += more` in a loop linear.
  char* tail = m.arena.extend(first.data() + first.size(), second.size());
  if (tail == nullptr) {
    char* copy = m.arena.allocate(size);
    tail = copy_loosely(copy, first);
    start = copy;
  }
  copy_loosely(tail, second);
  return Value::of_text({start, size}, left.ascii() && right.ascii());
}

size_t find_bytes(std::string_view text, std::string_view needle, size_t from) {
  if (needle.size() == 1) return text.find(needle[0], from);
  if (needle.size() <= 16) return text.find(needle, from);
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

std::u16string to_units(std::string_view text) {
  std::u16string units;
  for (size_t at = 0; at < text.size();) {
    const char32_t code = next_code_point(text, at);
    if (code >= 0x10000) units += high_half(code);
    units += code >= 0x10000 ? low_half(code) : static_cast<char16_t>(code);
  }
  return units;
}

int32_t compare_texts(Value left, Value right) {
  const auto compare = [](const auto& a, const auto& b) {
    const auto [x, y] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
    return static_cast<int32_t>(x != a.end() && y != b.end() ? *x - *y
                                                             : std::ssize(a) - std::ssize(b));
  };
  if (left.ascii() && right.ascii()) return compare(left.text(), right.text());
  return compare(to_units(left.text()), to_units(right.text()));
}

int32_t compare_ignoring_case(Value left, Value right) {
  const auto next_folded = [](std::string_view text, size_t& at) -> int32_t {
    const auto code = static_cast<UChar32>(next_code_point(text, at));
    return code < 0x80 ? to_lower(static_cast<char>(code)) : u_tolower(u_toupper(code));
  };
  size_t i = 0;
  size_t j = 0;
  while (i < left.extra() && j < right.extra()) {
    const int32_t difference = next_folded(left.text(), i) - next_folded(right.text(), j);
    if (difference != 0) return difference;
  }
  return count_units(left.text().substr(i)) - count_units(right.text().substr(j));
}

int32_t hash_text(Value text) {
  const auto hash = [](const auto& units) {
    uint32_t sum = 0;
    for (const auto unit : units) sum = sum * 31 + unit;
    return static_cast<int32_t>(sum);
  };
  return text.ascii() ? hash(text.text()) : hash(to_units(text.text()));
}

Value change_case(Machine& m, Value text, bool upper) {
  const std::string_view from = text.text();
  const size_t size = from.size();
  if (text.ascii()) return change_ascii_case(m, from, upper ? 'a' : 'A');
  if (char* same_size = m.arena.allocate(size); change_case_by_table(from, upper, same_size))
    return Value::of_text({same_size, size}, false);
  TextBuilder changed(m);
  const size_t most = size * 3;
  changed.expect(most);
  char* to = changed.out().room(most);
  UErrorCode status = U_ZERO_ERROR;
  const auto from_size = static_cast<int32_t>(size);
  const auto room = static_cast<int32_t>(most);
  changed.out().commit(to + (upper ? icu::CaseMap::utf8ToUpper("", 0, from.data(), from_size, to,
                                                               room, nullptr, status)
                                   : icu::CaseMap::utf8ToLower("", 0, from.data(), from_size, to,
                                                               room, nullptr, status)));
  return changed.finish();
}

}  // namespace penstock::script
