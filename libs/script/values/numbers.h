#pragma once

#include <cmath>
#include <optional>

#include "base/digits.h"
#include "script/values/failure.h"

// Java's primitive numbers: reading, printing and casting.
namespace penstock::script {

// As Long.parseLong and Double.parseDouble.
std::optional<int64_t> parse_long(std::string_view text, int radix = 10);
std::optional<double> parse_any_double(std::string_view text);
inline std::optional<double> parse_double(std::string_view text) {
  static constexpr std::array<double, 9> kDivisors{1, 1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7};
  const ShortNumber number = read_short_number(text);
  if (number.digits < 0) return parse_any_double(text);
  return number.digits / kDivisors[number.decimals + 1];  // Both are exact, so this rounds once.
}

// The shortest digits that identify the number: 1.25 is "125" with exponent 0.
struct ShortestDigits {
  ShortestDigits(double number, bool is_float);
  std::string_view digits() const { return {text, size}; }

  char text[32];
  size_t size;
  int exponent;
};

void append_in_radix(ByteBuffer& out, uint64_t number, int radix);

// As Double.toString and Float.toString.
void append_floating(ByteBuffer& out, double number, bool is_float);
void append_hex_floating(ByteBuffer& out, double number);

// As a Java cast: NaN is 0, and anything too large is the nearest limit.
template <class Integer>
Integer saturate(double number) {
  using Limits = std::numeric_limits<Integer>;
  if (number != number) return 0;
  if (number >= static_cast<double>(Limits::max())) return Limits::max();
  return number <= static_cast<double>(Limits::min()) ? Limits::min()
                                                      : static_cast<Integer>(number);
}

// Fails unless the number fits the type.
template <class Integer>
Integer exactly(__int128 number) {
  if (number != static_cast<Integer>(number)) fail("the number is too large");
  return static_cast<Integer>(number);
}

// As Double.compare: -0.0 is below 0.0, and NaN above everything.
int32_t compare_doubles(double left, double right);

// As Math.max for a `side` of 1, and Math.min for -1.
inline double extreme(double a, double b, int side) {
  if (std::islessgreater(a, b)) return side > 0 ? std::max(a, b) : std::min(a, b);
  return a != a || (b == b && compare_doubles(a, b) == side) ? a : b;
}

template <class T>
T divisor(T number) {
  if (number == 0) fail("division by zero");
  return number;
}

template <class T>
int32_t three_way(const T& left, const T& right) {
  return left < right ? -1 : right < left ? 1 : 0;
}

}  // namespace penstock::script
