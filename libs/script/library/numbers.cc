#include "script/values/numbers.h"

#include <cmath>

#include "script/library/library.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

// Integer, Long, Double and Boolean.
namespace penstock::script {
namespace {

using enum Kind;
using std::string_view;

template <class Integer>
Integer require_whole(string_view text, std::optional<int64_t> number) {
  if (!number || *number != static_cast<Integer>(*number)) [[unlikely]] {
    fail("{} is not a whole number{}", cite(text), number ? " that fits an int" : "");
  }
  return static_cast<Integer>(*number);
}

template <class Integer>
Integer parse_decimal_digits(string_view text) {
  const ShortNumber number = read_short_number(text);
  return number.digits >= 0 && number.decimals < 0 ? number.digits
                                                   : require_whole<Integer>(text, parse_long(text));
}

std::optional<int64_t> decode(string_view text) {
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  const bool hex = consume(text, "0x") || consume(text, "0X") || consume(text, "#");
  const int radix = hex ? 16 : text.size() > 1 && consume(text, "0") ? 8 : 10;
  return parse_long((negative ? "-" : "+") + std::string(text), radix);
}

template <class Unsigned>
Unsigned parse_unsigned(string_view text, int32_t radix) {
  consume(text, "+");
  const auto number = radix < 2 || radix > 36 ? std::nullopt : parse_integer<Unsigned>(text, radix);
  if (!number) fail("{} is not an unsigned number", cite(text));
  return *number;
}

Text in_radix(Machine& m, bool negative, uint64_t size, int32_t radix) {
  TextBuilder text(m);
  if (negative) text.append("-");
  append_in_radix(text.out(), size, radix < 2 || radix > 36 ? 10 : radix);
  return text.finish();
}

template <class Unsigned>
Unsigned reversed(Unsigned bits, int group) {
  Unsigned result = 0;
  for (size_t done = 0; done < sizeof(bits) * 8; done += group, bits >>= group)
    result = result << group | (bits & ((1 << group) - 1));
  return result;
}

template <class T>
void add_whole_class(Library& library, const std::string& type, const std::string& word) {
  using U = std::make_unsigned_t<T>;
  library.add(type + "parse" + word,
              [](Machine&, string_view text) { return parse_decimal_digits<T>(text); });
  library.add(type + "parse" + word, [](Machine&, string_view text, int32_t radix) {
    return require_whole<T>(text, parse_long(text, radix));
  });
  library.alias(type + "valueOf", type + "parse" + word);
  library.add(type + "valueOf", [](Machine&, T number) { return number; });
  library.add(type + "parse" + word,
              [](Machine& m, Text text, int32_t begin, int32_t end, int32_t radix) {
                if (begin < 0 || begin > end || end > length(m, text))
                  fail("positions {} to {} are not within the text", begin, end);
                const string_view part = slice(m, text, begin, end).text();
                return require_whole<T>(part, parse_long(part, radix));
              });
  library.add(type + "decode",
              [](Machine&, string_view text) { return require_whole<T>(text, decode(text)); });
  library.add(type + "parseUnsigned" + word,
              [](Machine&, string_view text) -> T { return parse_unsigned<U>(text, 10); });
  library.add(type + "parseUnsigned" + word, [](Machine&, string_view text, int32_t radix) -> T {
    return parse_unsigned<U>(text, radix);
  });

  library.add(type + "toString", [](Machine& m, T n) -> Text { return to_text(m, Value::of(n)); });
  library.add(type + "toString", [](Machine& m, T n, int32_t radix) {
    return in_radix(m, n < 0, n < 0 ? -U(n) : U(n), radix);
  });
  library.add(type + "toUnsignedString",
              [](Machine& m, T n, int32_t radix) { return in_radix(m, false, U(n), radix); });
  for (const auto& [name, radix] :
       {std::pair{"Binary", 2}, {"Octal", 8}, {"Unsigned", 10}, {"Hex", 16}}) {
    library.add(type + "to" + name + "String",
                [base = radix](Machine& m, T n) { return in_radix(m, false, U(n), base); });
  }

  const auto add_count = [&](const char* name, int32_t (*count)(U)) {
    library.add(type + name, [count](Machine&, T n) { return count(n); });
  };
  add_count("bitCount", [](U n) { return std::popcount(n); });
  add_count("numberOfLeadingZeros", [](U n) { return std::countl_zero(n); });
  add_count("numberOfTrailingZeros", [](U n) { return std::countr_zero(n); });
  add_count("signum", [](U n) { return three_way<T>(n, 0); });
  const auto add_unary = [&](const char* name, U (*change)(U)) {
    library.add(type + name, [change](Machine&, T n) -> T { return change(n); });
  };
  add_unary("highestOneBit", [](U n) { return std::bit_floor(n); });
  add_unary("lowestOneBit", [](U n) { return n & -n; });
  add_unary("reverse", [](U n) { return reversed(n, 1); });
  add_unary("reverseBytes", [](U n) { return reversed(n, 8); });
  const auto add_binary = [&](const char* name, U (*combine)(U, U)) {
    library.add(type + name, [combine](Machine&, T a, T b) -> T { return combine(a, b); });
  };
  add_binary("max", [](U a, U b) -> U { return std::max<T>(a, b); });
  add_binary("min", [](U a, U b) -> U { return std::min<T>(a, b); });
  add_binary("sum", [](U a, U b) { return a + b; });
  add_binary("rotateLeft", [](U a, U b) { return std::rotl(a, b & 63); });
  add_binary("rotateRight", [](U a, U b) { return std::rotr(a, b & 63); });
  add_binary("divideUnsigned", [](U a, U b) { return a / divisor(b); });
  add_binary("remainderUnsigned", [](U a, U b) { return a % divisor(b); });
  library.add(type + "compare", [](Machine&, T a, T b) { return three_way(a, b); });
  library.add(type + "compareUnsigned", [](Machine&, T a, T b) { return three_way<U>(a, b); });
  library.add(type + "hashCode", [](Machine& m, T n) { return hash_code(m, Value::of(n)); });
}

void add_double_class(Library& library) {
  library.add("Double:parseDouble", [](Machine&, string_view text) {
    const auto number = parse_double(text);
    if (!number) fail("{} is not a number", cite(text));
    return *number;
  });
  library.alias("Double:valueOf", "Double:parseDouble");
  library.add("Double:valueOf", [](Machine&, double n) { return n; });
  library.add("Double:toString",
              [](Machine& m, double n) -> Text { return to_text(m, Value::of(n)); });
  library.add("Double:toHexString", [](Machine& m, double n) -> Text {
    TextBuilder text(m);
    append_hex_floating(text.out(), n);
    return text.finish();
  });
  library.add("Double:isNaN", [](Machine&, double n) { return std::isnan(n); });
  library.add("Double:isInfinite", [](Machine&, double n) { return std::isinf(n); });
  library.add("Double:isFinite", [](Machine&, double n) { return std::isfinite(n); });
  library.add(".isNaN", [](Machine&, Of<kFloating> n) { return std::isnan(n.real()); });
  library.add(".isInfinite", [](Machine&, Of<kFloating> n) { return std::isinf(n.real()); });
  library.add("Double:compare", [](Machine&, double a, double b) { return compare_doubles(a, b); });
  library.add("Double:sum", [](Machine&, double a, double b) { return a + b; });
  library.add("Double:max", [](Machine&, double a, double b) { return extreme(a, b, 1); });
  library.add("Double:min", [](Machine&, double a, double b) { return extreme(a, b, -1); });
  library.add("Double:hashCode", [](Machine& m, double n) { return hash_code(m, Value::of(n)); });
  library.add("Double:doubleToLongBits", [](Machine&, double n) {
    return std::bit_cast<int64_t>(std::isnan(n) ? double{NAN} : n);
  });
  library.add("Double:doubleToRawLongBits",
              [](Machine&, double n) { return std::bit_cast<int64_t>(n); });
  library.add("Double:longBitsToDouble",
              [](Machine&, int64_t bits) { return std::bit_cast<double>(bits); });
}

void add_boolean_class(Library& library) {
  library.add("Boolean:parseBoolean", [](Machine&, Is<kText, kNull> text) {
    return !text.is_null() && equals_ignoring_case(text.text(), "true");
  });
  library.alias("Boolean:valueOf", "Boolean:parseBoolean");
  library.add(".booleanValue", [](Machine&, bool truth) { return truth; });
  library.alias("Boolean:valueOf", ".booleanValue");
  library.add("Boolean:toString",
              [](Machine& m, bool truth) -> Text { return to_text(m, Value::of(truth)); });
  library.add("Boolean:hashCode",
              [](Machine& m, bool truth) { return hash_code(m, Value::of(truth)); });
  library.add("Boolean:compare", [](Machine&, bool a, bool b) { return three_way(a, b); });
  library.add("Boolean:logicalAnd", [](Machine&, bool a, bool b) { return a && b; });
  library.add("Boolean:logicalOr", [](Machine&, bool a, bool b) { return a || b; });
  library.add("Boolean:logicalXor", [](Machine&, bool a, bool b) { return a != b; });
}

}  // namespace

void add_numbers(Library& library) {
  add_whole_class<int32_t>(library, "Integer:", "Int");
  add_whole_class<int64_t>(library, "Long:", "Long");
  library.add("Integer:toUnsignedLong",
              [](Machine&, int32_t n) -> int64_t { return static_cast<uint32_t>(n); });
  add_double_class(library);
  add_boolean_class(library);

  using Number = Of<kNumbers>;
  library.add(".intValue", [](Machine& m, Number n) { return int_value(m, n); });
  library.add(".longValue", [](Machine& m, Number n) { return long_value(m, n); });
  library.add(".doubleValue", [](Machine& m, Number n) { return double_value(m, n); });
  library.add(".floatValue",
              [](Machine& m, Number n) { return static_cast<float>(double_value(m, n)); });
  library.add(".shortValue", [](Machine& m, Number n) -> Is<kShort> {
    return Value::make(kShort, static_cast<int16_t>(int_value(m, n)));
  });
  library.add(".byteValue", [](Machine& m, Number n) -> Is<kByte> {
    return Value::make(kByte, static_cast<int8_t>(int_value(m, n)));
  });
}

}  // namespace penstock::script
