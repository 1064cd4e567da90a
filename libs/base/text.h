#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace penstock {

constexpr bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
constexpr bool is_upper(char32_t c) { return c >= 'A' && c <= 'Z'; }
constexpr bool is_lower(char32_t c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_letter(char32_t c) { return is_upper(c) || is_lower(c); }
constexpr char to_lower(char c) { return is_upper(c) ? static_cast<char>(c + 32) : c; }
constexpr char to_upper(char c) { return is_lower(c) ? static_cast<char>(c - 32) : c; }
constexpr bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

bool is_long_text_ascii(std::string_view text);
inline bool is_ascii(std::string_view text) {
  if (text.size() > kStride || !can_read_stride(text.data())) return is_long_text_ascii(text);
  return !any_in_stride(text.size(), 0x8080808080808080,
                        [&](size_t at) { return load<HalfStride>(unbounded(text.data()) + at); });
}

// Calls `visit` with each offset at which the byte stands, in order.
[[gnu::always_inline]] inline void each_position(std::string_view text, char wanted,
                                                 const auto& visit) {
  for (size_t at = 0; at < text.size(); at += kStride) {
    const size_t size = std::min(text.size() - at, kStride);
    uint64_t found = 0;
#ifdef __SSE2__
    if (can_read_stride(text.data() + at)) {
      const auto half = [&](size_t from) -> uint64_t {
        return _mm_movemask_epi8(
            _mm_cmpeq_epi8(load<__m128i>(unbounded(text.data()) + from), _mm_set1_epi8(wanted)));
      };
      found = (half(at) | half(at + 16) << 16) & ((uint64_t{1} << size) - 1);
    } else
#endif
    {
      for (size_t i = 0; i < size; ++i) found |= static_cast<uint64_t>(text[at + i] == wanted) << i;
    }
    for (; found != 0; found &= found - 1) visit(at + __builtin_ctzll(found));
  }
}

// Removes `prefix` from the front of `text`, if it is there.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The whole text as a number, or nothing.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, number, base);
  if (problem != std::errc() || stop != end) return std::nullopt;
  return number;
}

// Drops spaces, tabs, line ends and no-break spaces from both ends.
std::string_view trim_slowly(std::string_view text);
inline std::string_view trim(std::string_view text) {
  const auto is_solid = [](char c) { return static_cast<signed char>(c) > ' '; };
  return !text.empty() && is_solid(text.front()) && is_solid(text.back()) ? text
                                                                          : trim_slowly(text);
}

bool equals_ignoring_case(std::string_view a, std::string_view b);
std::string ascii_lower(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

// Shows a user's value in a message: in quotes, on one line, and cut short if long.
std::string cite(std::string_view value);
// Replaces control characters, so that a record's text cannot drive a terminal.
std::string printable(std::string_view text);
// With U+FFFD for each byte that is not UTF-8.
std::string valid_utf8(std::string_view bytes);
// Drops one LF or CRLF.
std::string_view without_line_end(std::string_view text);
std::string to_hex(std::string_view bytes);
// Takes what stands before the mark, or all.
std::string_view take_until(std::string_view& text, char mark);

// Reads one code point of valid UTF-8 (or a lone surrogate in three bytes) and moves past it.
inline char32_t next_code_point(std::string_view text, size_t& at) {
  const auto lead = static_cast<uint8_t>(text[at++]);
  if (lead < 0x80) return lead;
  int more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  char32_t code = lead & (0x3F >> more);
  for (; more > 0; --more) code = code << 6 | (text[at++] & 0x3F);
  return code;
}
constexpr bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }
void append_code_point(ByteBuffer& out, char32_t code);

// Appends `text` as a JSON string, quotes included.
void append_json_string(ByteBuffer& out, std::string_view text);
std::string json_string(std::string_view text);

}  // namespace penstock
