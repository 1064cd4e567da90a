#pragma once

#include "script/machine.h"

// Java's view of a text: a sequence of UTF-16 units. Indexes here count those units.
namespace penstock::script {

constexpr bool is_high_surrogate(char32_t unit) { return (unit & 0xFFFFFC00) == 0xD800; }
constexpr bool is_low_surrogate(char32_t unit) { return (unit & 0xFFFFFC00) == 0xDC00; }

// Turns each pair of separately encoded surrogates into one code point. Returns the new size.
size_t join_surrogates(char* text, size_t size);
// Java writes '?' for half of a pair. Returns `text` itself if it has none.
std::string_view without_lone_surrogates(Machine& m, Value text);

int32_t count_units(std::string_view text);
int32_t wide_length(Machine& m, Value text);
inline int32_t length(Machine& m, Value text) {
  return text.ascii() ? static_cast<int32_t>(text.extra()) : wide_length(m, text);
}

// The indexes must be in range.
char16_t wide_unit_at(Machine& m, Value text, int32_t index);
inline char16_t unit_at(Machine& m, Value text, int32_t index) {
  return text.ascii() ? text.text()[index] : wide_unit_at(m, text, index);
}
Value wide_slice(Machine& m, Value text, int32_t begin, int32_t end);
inline Value slice(Machine& m, Value text, int32_t begin, int32_t end) {
  if (!text.ascii()) return wide_slice(m, text, begin, end);
  return Value::of_text({text.text().data() + begin, static_cast<size_t>(end - begin)}, true);
}

// Some bytes of `text` as a text.
inline Value part_of(Value text, std::string_view part) {
  return Value::of_text(part, text.ascii() || is_ascii(part));
}

Value concat(Machine& m, Value left, Value right);
// The byte offset of `needle`, or npos; linear in the size of the text.
size_t find_bytes(std::string_view text, std::string_view needle, size_t from = 0);

std::u16string to_units(std::string_view text);
int32_t compare_texts(Value left, Value right);
int32_t compare_ignoring_case(Value left, Value right);
int32_t hash_text(Value text);
Value change_case(Machine& m, Value text, bool upper);

}  // namespace penstock::script
