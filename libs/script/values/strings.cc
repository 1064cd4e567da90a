#include "script/values/strings.h"

#include <unicode/casemap.h>
#include <unicode/uchar.h>

#include <algorithm>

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

// Flips the case of the ASCII letters from `first` on in eight ASCII bytes.
uint64_t flip_letters(uint64_t word, char first) {
  constexpr uint64_t kEach = 0x0101010101010101;
  const uint64_t in_range = (word + kEach * (0x80 - first)) & ~(word + kEach * (0x80 - first - 26));
  return word ^ ((in_range & (kEach * 0x80)) >> 2);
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
  int32_t units = 0;
  for (const char byte : text) {
    units += (is_continuation(byte) ? 0 : 1) + (static_cast<uint8_t>(byte) >= 0xF0 ? 1 : 0);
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
  const Machine::Cursor first = seek(m, text, begin);
  const Machine::Cursor last = seek(m, text, end);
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
    tail = copy_bytes(copy, first);
    start = copy;
  }
  copy_bytes(tail, second);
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
  if (text.ascii()) {
    char* to = m.arena.allocate(size);
    const auto flip_word = [&](size_t at) {
      const uint64_t word = flip_letters(load<uint64_t>(from.data() + at), upper ? 'a' : 'A');
      std::memcpy(to + at, &word, 8);
    };
    if (size >= 8) {
      for (size_t at = 0; at + 8 < size; at += 8) flip_word(at);
      flip_word(size - 8);
    } else {
      for (size_t at = 0; at < size; ++at) to[at] = upper ? to_upper(from[at]) : to_lower(from[at]);
    }
    return Value::of_text({to, size}, true);
  }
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
