#pragma once

#include <bit>

#include "base/bytes.h"

// Decimal digits, eight at a time. Numbers of mixed lengths would defeat a branch for each digit.
namespace penstock {

constexpr uint64_t kEachByte = 0x0101010101010101;

// Such as 12.50: up to eight characters, which are digits and perhaps one point.
struct ShortNumber {
  int32_t digits = -1;    // Without the point; negative if the text is anything else.
  int32_t decimals = -1;  // Negative if there is no point.
};

inline ShortNumber read_short_number(std::string_view text) {
  if (text.size() - 1 >= 8 || !can_read_stride(text.data())) return {};
  // The last character goes to the top byte, and zeros fill up the front.
  uint64_t word = (load<uint64_t>(unbounded(text.data())) ^ kEachByte * '0')
                  << (64 - 8 * text.size());
  const uint64_t others = ((word + kEachByte * 0x76) | word) & kEachByte * 0x80;
  int32_t decimals = -1;
  if (others != 0) {
    const int shift = std::countr_zero(others) - 7;
    if (!std::has_single_bit(others) || (word >> shift & 0xFF) != ('.' ^ '0') || text.size() == 1)
      return {};
    const uint64_t before = (uint64_t{1} << shift) - 1;
    word = (word & before) << 8 | (word & ~before << 8);
    decimals = 7 - shift / 8;
  }
  word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
  word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
  return {static_cast<int32_t>(word * 10'000 + (word >> 32)), decimals};
}

// The eight digits of a number below 100,000,000 as the values 0 to 9, the first in the lowest
// byte.
inline uint64_t spread_digits(uint32_t number) {
  const uint64_t fours = number / 10'000 | uint64_t{number % 10'000} << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
  const uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
  const uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
  return tens | (pairs - tens * 10) << 8;
}

}  // namespace penstock
