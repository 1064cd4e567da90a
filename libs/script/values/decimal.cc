#include <array>
#include <cmath>

#include "script/values/big.h"
#include "script/values/numbers.h"

namespace penstock::script::decimal {
namespace {

constexpr double kBitsPerDigit = 3.3219281;
constexpr auto kTens = [] {
  std::array<int64_t, 19> tens{1};
  for (size_t i = 1; i < tens.size(); ++i) tens[i] = tens[i - 1] * 10;
  return tens;
}();

struct Limbs {
  const mp_limb_t* data;
  mp_size_t signed_count;
};

mpz_class ten_to(Machine& m, int64_t power) {
  expect_bits(m, static_cast<double>(power) * kBitsPerDigit);
  mpz_class result;
  mpz_ui_pow_ui(result.get_mpz_t(), 10, power);
  return result;
}

// The digits, written for a scale that is at least the number's own.
std::optional<int64_t> small_digits_at(Value number, int64_t wanted) {
  const int64_t shift = wanted - scale(number);
  int64_t digits = 0;
  if (!is_small(number) || shift >= std::ssize(kTens) ||
      __builtin_mul_overflow(number.integer(), kTens[shift], &digits) || digits == INT64_MIN) {
    return std::nullopt;
  }
  return digits;
}
mpz_class digits_at(Machine& m, Value number, int64_t wanted) {
  return digits_of(number) * ten_to(m, wanted - scale(number));
}

// Applies `operation` to both numbers' digits at their common scale.
template <class Operation>
auto aligned(Machine& m, Value left, Value right, const Operation& operation) {
  const int32_t common = std::max(scale(left), scale(right));
  const auto a = small_digits_at(left, common);
  const auto b = small_digits_at(right, common);
  constexpr int64_t kRoomy = INT64_MAX / 2;
  if (a && b && std::abs(*a) < kRoomy && std::abs(*b) < kRoomy) {
    return of(operation(*a, *b), common, left.kind());
  }
  return store(m, operation(digits_at(m, left, common), digits_at(m, right, common)), common,
               left.kind());
}

template <class Integer>
Integer divide_rounding(const Integer& top, const Integer& bottom, Rounding rounding) {
  using std::abs;
  Integer quotient = top / bottom;
  const Integer rest = abs(top % bottom);
  if (rest == 0) return quotient;
  const bool negative = (top < 0) != (bottom < 0);
  const int half = three_way<Integer>(rest, abs(bottom) - rest);
  bool away = false;
  switch (rounding) {
    case Rounding::kUp:
      away = true;
      break;
    case Rounding::kDown:
      break;
    case Rounding::kCeiling:
      away = !negative;
      break;
    case Rounding::kFloor:
      away = negative;
      break;
    case Rounding::kHalfUp:
      away = half >= 0;
      break;
    case Rounding::kHalfDown:
      away = half > 0;
      break;
    case Rounding::kHalfEven:
      away = half > 0 || (half == 0 && quotient % 2 != 0);
      break;
    case Rounding::kUnnecessary:
      fail("the result needs rounding, but no rounding mode was given");
  }
  quotient += static_cast<int>(away) * (negative ? -1 : 1);
  return quotient;
}

int32_t checked_scale(int64_t scale) {
  if (scale != static_cast<int32_t>(scale)) fail("the number's scale is out of range");
  return static_cast<int32_t>(scale);
}

void require_divisor(Value divisor) {
  if (sign(divisor) == 0) fail("division by zero");
}

// The quotient, if it is exact in 64 bits.
std::optional<Value> divide_small(Value left, Value right, int64_t preferred) {
  if (!is_small(right)) return std::nullopt;
  for (int extra = 0; extra < 8; ++extra) {
    const auto top = small_digits_at(left, int64_t{scale(left)} + extra);
    if (!top) break;
    if (*top % right.integer() == 0)
      return of(*top / right.integer(), checked_scale(preferred + extra));
  }
  return std::nullopt;
}

}  // namespace

void expect_bits(Machine& m, double bits) {
  if (bits > kMaxDigits * kBitsPerDigit) stop("a number may have at most {} digits", kMaxDigits);
  m.spend(4 + static_cast<int64_t>(bits) / 16);
}

mpz_class digits_of(Value number) {
  if (is_small(number)) return {number.integer()};
  const Limbs& limbs = *number.pointer<const Limbs>();
  mpz_t view;
  return mpz_class(mpz_roinit_n(view, limbs.data, limbs.signed_count));
}

Value store(Machine& m, const mpz_class& digits, int64_t scale, Kind kind) {
  if (digits.fits_slong_p()) return of(digits.get_si(), checked_scale(scale), kind);
  const size_t count = mpz_size(digits.get_mpz_t());
  expect_bits(m, static_cast<double>(count) * GMP_NUMB_BITS);
  auto* data = m.arena.allocate_array<mp_limb_t>(count);
  std::copy_n(mpz_limbs_read(digits.get_mpz_t()), count, data);
  const Limbs limbs{data, static_cast<mp_size_t>(count) * sgn(digits)};
  return Value::pointing(kind, m.arena.make(limbs), checked_scale(scale), 1);
}

Value relabel(Value number, int64_t scale, Kind kind) {
  return Value::make(kind, number.bits, checked_scale(scale), number.flags());
}

std::optional<Value> parse_integer(Machine& m, std::string_view text, int radix) {
  if (const auto small = parse_long(text, radix)) return of(*small, 0, Kind::kBigInteger);
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  const auto is_alphanumeric = [](char c) { return is_digit(c) || is_letter(c); };
  if (!std::all_of(text.begin(), text.end(),
                   radix == 10 ? +[](char c) { return is_digit(c); } : +is_alphanumeric)) {
    return std::nullopt;
  }
  expect_bits(m, static_cast<double>(text.size()) * kBitsPerDigit);
  mpz_class digits;
  if (digits.set_str(std::string(text), radix) != 0) return std::nullopt;
  return store(m, negative ? mpz_class(-digits) : digits);
}

std::optional<Value> parse(Machine& m, std::string_view text) {
  const bool negative = consume(text, "-");
  if (!negative) consume(text, "+");
  uint64_t small = 0;
  size_t point = std::string_view::npos;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    if (is_digit(text[end])) {
      small = small * 10 + (text[end] - '0');
    } else if (text[end] == '.' && point > end) {
      point = end;
    } else {
      break;
    }
  }
  const size_t count = point < end ? end - 1 : end;
  int64_t places = point < end ? static_cast<int64_t>(end - point - 1) : 0;
  if (count == 0) return std::nullopt;
  if (end < text.size()) {
    const auto exponent =
        to_lower(text[end]) == 'e' ? parse_long(text.substr(end + 1)) : std::nullopt;
    if (!exponent || *exponent != static_cast<int32_t>(*exponent)) return std::nullopt;
    places -= *exponent;
  }
  if (count < kTens.size())
    return of(static_cast<int64_t>(negative ? -small : small), checked_scale(places));
  const std::string digits = replace_all(std::string(text.substr(0, end)), ".", "");
  return relabel(*parse_integer(m, negative ? "-" + digits : digits), places);
}

void append(TextBuilder& text, Value number, Notation notation) {
  ByteBuffer& out = text.out();
  if (sign(number) < 0) out.push('-');
  const size_t start = out.size();
  if (is_small(number)) {
    out.append_digits(number.integer() < 0 ? -number.bits : number.bits);
  } else {
    text.append(mpz_class(abs(digits_of(number))).get_str());
  }
  const auto count = static_cast<int64_t>(out.size() - start);
  int64_t places = scale(number);
  int64_t exponent = count - 1 - places;
  if (notation == Notation::kPlain || (places >= 0 && exponent >= -6)) {
    exponent = 0;
  } else {
    if (notation == Notation::kEngineering) exponent -= (exponent % 3 + 3) % 3;
    places += exponent;
  }
  text.expect(std::abs(places));
  if (places < 0 && sign(number) != 0) out.fill('0', -places);
  if (places >= count) out.insert(start, '0', places - count + 1);
  if (places > 0) out.insert(out.size() - places, '.', 1);
  if (exponent == 0) return;
  out.append(exponent > 0 ? "E+" : "E");
  out.append_number(exponent);
}

std::string in_radix(Machine& m, Value whole, int radix) {
  m.spend(precision(whole));
  return digits_of(whole).get_str(radix);
}

Value add(Machine& m, Value left, Value right) {
  return aligned(m, left, right, []<class T>(const T& a, const T& b) -> T { return a + b; });
}

Value subtract(Machine& m, Value left, Value right) {
  return aligned(m, left, right, []<class T>(const T& a, const T& b) -> T { return a - b; });
}

Value remainder(Machine& m, Value left, Value right) {
  require_divisor(right);
  const Value rest =
      aligned(m, left, right, []<class T>(const T& a, const T& b) -> T { return a % b; });
  if (scale(left) >= scale(right)) return rest;
  // Java subtracts a whole quotient whose trailing zeros are stripped, which lowers the scale.
  const Value whole = strip_zeros(m, divide_to_scale(m, left, right, 0, Rounding::kDown),
                                  int64_t{scale(left)} - scale(right));
  return subtract(m, left, multiply(m, whole, right));
}

Value multiply(Machine& m, Value left, Value right) {
  const int64_t places = int64_t{scale(left)} + scale(right);
  int64_t product = 0;
  if (is_small(left) && is_small(right) &&
      !__builtin_mul_overflow(left.integer(), right.integer(), &product)) {
    return of(product, checked_scale(places), left.kind());
  }
  return store(m, digits_of(left) * digits_of(right), places, left.kind());
}

Value negate(Machine& m, Value number) { return multiply(m, number, of(-1)); }

Value round_slowly(Machine& m, Value number) {
  // Rounding 99…9 up adds a digit, hence the loop.
  for (int excess = 0; (excess = precision(number) - kPrecision) > 0;) {
    number = with_scale(m, number, int64_t{scale(number)} - excess, Rounding::kHalfEven);
  }
  return number;
}

Value divide_to_scale(Machine& m, Value left, Value right, int64_t places, Rounding rounding) {
  require_divisor(right);
  const int64_t shift = places + scale(right) - scale(left);
  const int64_t top_scale = scale(left) + std::max<int64_t>(shift, 0);
  const int64_t bottom_scale = scale(right) + std::max<int64_t>(-shift, 0);
  const auto top = small_digits_at(left, top_scale);
  const auto bottom = small_digits_at(right, bottom_scale);
  if (top && bottom)
    return of(divide_rounding(*top, *bottom, rounding), checked_scale(places), left.kind());
  return store(
      m,
      divide_rounding(digits_at(m, left, top_scale), digits_at(m, right, bottom_scale), rounding),
      places, left.kind());
}

Value with_scale(Machine& m, Value number, int64_t places, Rounding rounding) {
  return places == scale(number) ? number : divide_to_scale(m, number, of(1), places, rounding);
}

Value divide(Machine& m, Value left, Value right, bool exact) {
  require_divisor(right);
  const int64_t preferred = int64_t{scale(left)} - scale(right);
  if (const auto quotient = divide_small(left, right, preferred)) return *quotient;
  if (exact) {
    const int64_t enough = preferred + 4 * int64_t{precision(right)};
    return strip_zeros(m, divide_to_scale(m, left, right, enough, Rounding::kUnnecessary),
                       preferred);
  }
  int64_t places = preferred + kPrecision - precision(left) + precision(right);
  if (precision(divide_to_scale(m, left, right, places, Rounding::kDown)) > kPrecision) --places;
  const Value quotient =
      round_to_precision(m, divide_to_scale(m, left, right, places, Rounding::kHalfEven));
  return compare(m, multiply(m, quotient, right), left) == 0 ? strip_zeros(m, quotient, preferred)
                                                             : quotient;
}

Value strip_zeros(Machine& m, Value number, int64_t least_scale) {
  if (sign(number) == 0) return of(0, least_scale == INT32_MIN ? 0 : checked_scale(least_scale));
  int64_t places = scale(number);
  const auto strip = [&](auto digits) {
    for (; places > least_scale && digits % 10 == 0; --places) {
      m.spend(is_small(number) ? 0 : 1 + std::abs(number.pointer<const Limbs>()->signed_count) / 8);
      digits /= 10;
    }
    return digits;
  };
  if (is_small(number)) {
    const int64_t digits = strip(number.integer());
    return of(digits, checked_scale(places));
  }
  const mpz_class digits = strip(digits_of(number));
  return store(m, digits, places, Kind::kDecimal);
}

int32_t sign(Value number) {
  return three_way<int64_t>(
      is_small(number) ? number.integer() : number.pointer<const Limbs>()->signed_count, 0);
}

int32_t compare(Machine& m, Value left, Value right) { return sign(subtract(m, left, right)); }

int32_t precision(Value number) {
  if (is_small(number) && number.integer() != INT64_MIN) {
    return static_cast<int32_t>(
        std::upper_bound(kTens.begin() + 1, kTens.end(), std::abs(number.integer())) -
        kTens.begin());
  }
  return static_cast<int32_t>(mpz_class(abs(digits_of(number))).get_str().size());
}

int32_t hash(Value number) {
  const mpz_class digits = digits_of(number);
  uint32_t sum = 0;
  for (auto i = static_cast<mp_size_t>(mpz_size(digits.get_mpz_t())); i-- > 0;) {
    const mp_limb_t limb = mpz_getlimbn(digits.get_mpz_t(), i);
    sum = (sum * 31 + (limb >> 32)) * 31 + static_cast<uint32_t>(limb);
  }
  sum *= sgn(digits);
  return static_cast<int32_t>(number.is(Kind::kDecimal) ? sum * 31 + scale(number) : sum);
}

double to_double(Machine& m, Value number) {
  constexpr int64_t kExactInDouble = int64_t{1} << 53;
  if (is_small(number) && number.integer() > -kExactInDouble && number.integer() < kExactInDouble &&
      scale(number) >= 0 && scale(number) < std::ssize(kTens)) {
    return static_cast<double>(number.integer()) / static_cast<double>(kTens[scale(number)]);
  }
  TextBuilder text(m);
  append(text, number);
  m.spend_on_bytes(text.view().size() * 16);
  return *parse_double(text.view());
}

int64_t to_long(Machine& m, Value number) {
  const Value whole = with_scale(m, number, 0, Rounding::kDown);
  if (is_small(whole)) return whole.integer();
  const mp_limb_t low = whole.pointer<const Limbs>()->data[0];
  return static_cast<int64_t>(sign(whole) < 0 ? -low : low);
}

std::optional<int64_t> to_exact_long(Machine& m, Value number) {
  const int64_t whole = to_long(m, number);
  return compare(m, number, of(whole)) == 0 ? std::optional(whole) : std::nullopt;
}

}  // namespace penstock::script::decimal
