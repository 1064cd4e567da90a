#include "script/values/numbers.h"

#include <unicode/uchar.h>

#include <cmath>
#include <cstdlib>

namespace penstock::script {

std::optional<int64_t> parse_long(std::string_view text, int radix) {
  if (radix < 2 || radix > 36) return std::nullopt;
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  if (text.empty()) return std::nullopt;
  uint64_t size = 0;
  for (size_t at = 0; at < text.size();) {
    const char32_t code = next_code_point(text, at);
    const int digit = is_digit(code)
                          ? static_cast<int>(code - '0')
                          : u_digit(static_cast<UChar32>(code), static_cast<int8_t>(radix));
    if (digit < 0 || digit >= radix || __builtin_mul_overflow(size, radix, &size) ||
        __builtin_add_overflow(size, digit, &size)) {
      return std::nullopt;
    }
  }
  if (size > uint64_t{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(negative ? -size : size);
}

std::optional<double> parse_any_double(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<uint8_t>(c) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  if (text == "NaN") return NAN;
  if (text == "Infinity") return negative ? -INFINITY : INFINITY;
  const bool hex = consume(text, "0x") || consume(text, "0X");
  if (!text.empty() && !is_digit(text.back()) && is_one_of(text.back(), "dDfF"))
    text.remove_suffix(1);
  if (text.empty() || (hex ? text.find_first_of("pP") == std::string_view::npos || text[0] == '-'
                           : !is_digit(text[0]) && text[0] != '.')) {
    return std::nullopt;
  }
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(
      text.data(), end, number, hex ? std::chars_format::hex : std::chars_format::general);
  if (stop != end) return std::nullopt;
  if (problem == std::errc::result_out_of_range) {  // strtod says whether it is infinite or zero.
    number = std::strtod(((hex ? "0x" : "") + std::string(text)).c_str(), nullptr);
  }
  return negative ? -number : number;
}

ShortestDigits::ShortestDigits(double number, bool is_float) {
  constexpr auto kForm = std::chars_format::scientific;
  number = std::abs(number);
  // No two decimals of up to 15 digits share a double, so one that reads back is the shortest.
  if (const int64_t units = saturate<int64_t>(number * 1e4 + 0.5);
      !is_float && units > 0 && units < 100'000'000'000'000 &&
      static_cast<double>(units) / 1e4 == number) {
    size = std::to_chars(text, std::end(text), units).ptr - text;
    exponent = static_cast<int>(size) - 5;
    for (size -= units % 100 == 0 ? 2 : 0; text[size - 1] == '0';) --size;
    return;
  }
  char* end = is_float ? std::to_chars(text, std::end(text), static_cast<float>(number), kForm).ptr
                       : std::to_chars(text, std::end(text), number, kForm).ptr;
  // Java takes the closest two digits, which matters only where the numbers are this sparse.
  if (text[1] == 'e' && number < (is_float ? 1e-43 : 1e-322) && number > 0) {
    end = std::to_chars(text, std::end(text), number, kForm, 1).ptr;
  }
  const std::string_view written(text, end - text);
  const size_t mark = written.rfind('e');
  exponent = static_cast<int>(*parse_long(written.substr(mark + 1)));
  size = mark == 1 ? 1 : mark - 1;
  std::memmove(text + 1, text + 2, size - 1);
}

void append_in_radix(ByteBuffer& out, uint64_t number, int radix) {
  char* to = out.room(64);
  out.commit(std::to_chars(to, to + 64, number, radix).ptr);
}

void append_floating(ByteBuffer& out, double number, bool is_float) {
  if (std::isnan(number)) return out.append("NaN");
  if (std::signbit(number)) out.push('-');
  if (std::isinf(number)) return out.append("Infinity");
  const ShortestDigits shortest(number, is_float);
  const std::string_view digits = shortest.digits();
  const bool scientific = shortest.exponent < -3 || shortest.exponent >= 7;
  if (!scientific && shortest.exponent < 0) {
    out.append("0.");
    out.fill('0', -shortest.exponent - 1);
    return out.append(digits);
  }
  const size_t whole = scientific ? 1 : shortest.exponent + 1;
  out.append(digits.substr(0, whole));
  out.fill('0', whole - std::min(whole, digits.size()));
  out.push('.');
  out.append(digits.size() > whole ? digits.substr(whole) : "0");
  if (scientific) {
    out.push('E');
    out.append_number(shortest.exponent);
  }
}

void append_hex_floating(ByteBuffer& out, double number) {
  if (!std::isfinite(number)) return append_floating(out, number, false);
  std::string text = replace_all(fmt::format("{:a}", number), "p+", "p");
  if (text.find('.') == std::string::npos) text.insert(text.find('p'), ".0");
  out.append(text);
}

int32_t compare_doubles(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return three_way(std::isnan(left), std::isnan(right));
  return left == right ? three_way(std::signbit(right), std::signbit(left))
                       : three_way(left, right);
}

}  // namespace penstock::script
