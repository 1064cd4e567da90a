#pragma once

#include <optional>

#include "script/machine.h"

// What every Java object can do.
namespace penstock::script {

std::string_view class_name(Kind kind);
// Such as "String 'abc'", for messages.
std::string describe(Machine& m, Value value);

// As String.valueOf.
void append_text(TextBuilder& text, Machine& m, Value value);
Value convert_to_text(Machine& m, Value value);
inline Value to_text(Machine& m, Value value) {
  return value.is(Kind::kText) ? value : convert_to_text(m, value);
}

// As Object.equals, so 1 and 1L differ.
bool objects_equal(Machine& m, Value left, Value right);
[[gnu::always_inline]] inline bool java_equals(Machine& m, Value left, Value right) {
  if (left.kind() != right.kind()) return false;
  if (left.is(Kind::kText) && left.extra() < 64) return same_bytes(left.text(), right.text());
  return objects_equal(m, left, right);
}
int32_t hash_code(Machine& m, Value value);
// As compareTo; nothing unless both are of one comparable class.
std::optional<int32_t> compare_objects(Machine& m, Value left, Value right);

// As Number's methods.
int64_t long_value(Machine& m, Value number);
int32_t int_value(Machine& m, Value number);
double double_value(Machine& m, Value number);

}  // namespace penstock::script
