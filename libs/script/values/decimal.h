#pragma once

#include <optional>

#include "script/machine.h"

// BigDecimal and BigInteger: digits and a scale, where a BigInteger's scale is 0. Digits that fit
// 64 bits sit in the Value itself, and money arithmetic never leaves that path.
namespace penstock::script::decimal {

// JEXL's operators round to this many digits, half to even.
constexpr int kPrecision = 34;
constexpr int64_t kMaxDigits = 100'000;

// In the order of BigDecimal's ROUND_ constants.
enum class Rounding { kUp, kDown, kCeiling, kFloor, kHalfUp, kHalfDown, kHalfEven, kUnnecessary };

inline Value of(int64_t digits, int32_t scale = 0, Kind kind = Kind::kDecimal) {
  return Value::make(kind, digits, scale);
}
inline bool is_small(Value number) { return number.flags() == 0; }
inline int32_t scale(Value number) { return static_cast<int32_t>(number.extra()); }
// The same digits with another scale or kind.
Value relabel(Value number, int64_t scale, Kind kind = Kind::kDecimal);

std::optional<Value> parse(Machine& m, std::string_view text);
std::optional<Value> parse_integer(Machine& m, std::string_view text, int radix = 10);

enum class Notation { kScientific, kEngineering, kPlain };
void append(TextBuilder& text, Value number, Notation notation = Notation::kScientific);

std::string in_radix(Machine& m, Value whole, int radix);

// These are exact, and give the kind of their first operand.
Value add(Machine& m, Value left, Value right);
Value subtract(Machine& m, Value left, Value right);
Value multiply(Machine& m, Value left, Value right);
Value negate(Machine& m, Value number);
Value remainder(Machine& m, Value left, Value right);

Value round_slowly(Machine& m, Value number);
inline Value round_to_precision(Machine& m, Value number) {
  return is_small(number) ? number : round_slowly(m, number);
}
// To kPrecision digits; with `exact`, to as many as it takes, or it fails.
Value divide(Machine& m, Value left, Value right, bool exact = false);
Value divide_to_scale(Machine& m, Value left, Value right, int64_t scale, Rounding rounding);
Value with_scale(Machine& m, Value number, int64_t scale, Rounding rounding);
// Drops trailing zeros, but keeps at least `least_scale`.
Value strip_zeros(Machine& m, Value number, int64_t least_scale = INT32_MIN);

int32_t sign(Value number);
int32_t compare(Machine& m, Value left, Value right);
int32_t precision(Value number);
int32_t hash(Value number);
double to_double(Machine& m, Value number);
// The whole part, cut to its low 64 bits.
int64_t to_long(Machine& m, Value number);
std::optional<int64_t> to_exact_long(Machine& m, Value number);

}  // namespace penstock::script::decimal
