#include "script/eval/operators.h"
#include "script/library/library.h"
#include "script/values/big.h"
#include "script/values/collections.h"
#include "script/values/numbers.h"
#include "script/values/objects.h"

// BigDecimal and BigInteger.
namespace penstock::script {

using decimal::Rounding;

template <>
struct Binding<Rounding> : Takes<kInts> {
  static Rounding from(Machine& /*m*/, Value value) {
    if (value.bits > static_cast<uint64_t>(Rounding::kUnnecessary))
      fail("{} is not a rounding mode; they are 0 to 7", value.integer());
    return static_cast<Rounding>(value.bits);
  }
};

template <>
struct Binding<mpz_class> : Takes<kinds(Kind::kBigInteger)> {
  static mpz_class from(Machine& m, Value value) {
    m.spend(10 + decimal::precision(value) / 16);
    return decimal::digits_of(value);
  }
};

namespace {

using enum Kind;
using Decimal = Is<kDecimal>;
using Whole = Is<kBigInteger>;
using Big = Of<kBigNumbers>;
// By value, as that is how bindings are looked up.
// NOLINTBEGIN(performance-unnecessary-value-param)
using Z = mpz_class;

double bit_count(const Z& number) {
  return static_cast<double>(mpz_sizeinbase(number.get_mpz_t(), 2));
}

Whole keep(Machine& m, const Z& number) { return decimal::store(m, number); }

Is<kArray> pair_of(Machine& m, Value first, Value second) {
  List* both = List::make(m, 2);
  both->push(m, first);
  both->push(m, second);
  return Value::pointing(kArray, both);
}

Value whole_quotient(Machine& m, Value a, Value b) {
  const Value quotient = decimal::divide_to_scale(m, a, b, 0, Rounding::kDown);
  if (a.is(kBigInteger)) return quotient;
  const int64_t preferred = int64_t{decimal::scale(a)} - decimal::scale(b);
  return preferred > 0 ? decimal::with_scale(m, quotient, preferred, Rounding::kDown)
                       : decimal::strip_zeros(m, quotient, preferred);
}

Value move_point(Machine& m, Value number, int64_t left) {
  if (left == 0) return number;
  const Value moved = decimal::relabel(number, decimal::scale(number) + left);
  return decimal::scale(moved) < 0 ? decimal::with_scale(m, moved, 0, Rounding::kDown) : moved;
}

template <class Integer>
Integer exact_value(Machine& m, Value number) {
  const auto whole = decimal::to_exact_long(m, number);
  if (!whole) fail("{} has a fraction or is too large", describe(m, number));
  return exactly<Integer>(*whole);
}

template <class Same>
void add_shared(Library& library) {
  const auto add = [&](const char* name, Value (*combine)(Machine&, Value, Value)) {
    library.add(name, [combine](Machine& m, Same a, Same b) -> Same { return combine(m, a, b); });
  };
  add(".add", decimal::add);
  add(".subtract", decimal::subtract);
  add(".multiply", decimal::multiply);
  add(".remainder", decimal::remainder);
  add(".max", [](Machine& m, Value a, Value b) { return decimal::compare(m, a, b) >= 0 ? a : b; });
  add(".min", [](Machine& m, Value a, Value b) { return decimal::compare(m, a, b) <= 0 ? a : b; });
  library.add(".divideAndRemainder", [](Machine& m, Same a, Same b) {
    return pair_of(m, whole_quotient(m, a, b), decimal::remainder(m, a, b));
  });
  library.add(".negate", [](Machine& m, Same n) -> Same { return decimal::negate(m, n); });
  library.add(".abs", [](Machine& m, Same n) -> Same {
    return decimal::sign(n) < 0 ? decimal::negate(m, n) : Value(n);
  });
  library.add(".pow", [](Machine& m, Same n, int32_t power) -> Same {
    if (power < 0) fail("the exponent cannot be negative");
    Z digits = decimal::digits_of(n);
    decimal::expect_bits(m, abs(digits) > 1 ? bit_count(digits) * power : 1);
    mpz_pow_ui(digits.get_mpz_t(), digits.get_mpz_t(), power);
    return decimal::store(m, digits, int64_t{decimal::scale(n)} * power, n.kind());
  });
}

void add_decimals(Library& library) {
  library.add(".setScale", [](Machine& m, Decimal n, int32_t scale, Rounding rounding) -> Decimal {
    return decimal::with_scale(m, n, scale, rounding);
  });
  library.add(".setScale", [](Machine& m, Decimal n, int32_t scale) -> Decimal {
    return decimal::with_scale(m, n, scale, Rounding::kUnnecessary);
  });
  library.add(".divide", [](Machine& m, Decimal a, Decimal b) -> Decimal {
    return decimal::divide(m, a, b, true);
  });
  library.add(".divide", [](Machine& m, Decimal a, Decimal b, Rounding rounding) -> Decimal {
    return decimal::divide_to_scale(m, a, b, decimal::scale(a), rounding);
  });
  library.add(".divide",
              [](Machine& m, Decimal a, Decimal b, int32_t scale, Rounding rounding) -> Decimal {
                return decimal::divide_to_scale(m, a, b, scale, rounding);
              });
  library.add(".divideToIntegralValue",
              [](Machine& m, Decimal a, Decimal b) -> Decimal { return whole_quotient(m, a, b); });
  library.add(".plus", [](Machine&, Decimal n) { return n; });
  library.add(".scale", [](Machine&, Decimal n) { return decimal::scale(n); });
  library.add(".precision", [](Machine& m, Decimal n) {
    m.spend(decimal::is_small(n) ? 0 : 1000);
    return decimal::precision(n);
  });
  library.add(".ulp",
              [](Machine&, Decimal n) -> Decimal { return decimal::of(1, decimal::scale(n)); });
  library.add(".unscaledValue",
              [](Machine&, Decimal n) -> Whole { return decimal::relabel(n, 0, kBigInteger); });
  library.add(".stripTrailingZeros", [](Machine& m, Decimal n) -> Decimal {
    return decimal::sign(n) == 0 ? decimal::of(0) : decimal::strip_zeros(m, n);
  });
  library.add(".movePointLeft",
              [](Machine& m, Decimal n, int32_t by) -> Decimal { return move_point(m, n, by); });
  library.add(".movePointRight", [](Machine& m, Decimal n, int32_t by) -> Decimal {
    return move_point(m, n, -int64_t{by});
  });
  library.add(".scaleByPowerOfTen", [](Machine&, Decimal n, int32_t by) -> Decimal {
    return decimal::relabel(n, int64_t{decimal::scale(n)} - by);
  });
  for (const Rounding rounding : {Rounding::kDown, Rounding::kUnnecessary}) {
    library.add(rounding == Rounding::kDown ? ".toBigInteger" : ".toBigIntegerExact",
                [rounding](Machine& m, Decimal n) -> Whole {
                  return decimal::relabel(decimal::with_scale(m, n, 0, rounding), 0, kBigInteger);
                });
  }
  for (const auto notation : {decimal::Notation::kPlain, decimal::Notation::kEngineering}) {
    library.add(notation == decimal::Notation::kPlain ? ".toPlainString" : ".toEngineeringString",
                [notation](Machine& m, Decimal n) -> Text {
                  TextBuilder text(m);
                  decimal::append(text, n, notation);
                  return text.finish();
                });
  }
}

Z modulus(const Z& number) {
  if (number <= 0) fail("the modulus must be positive");
  return number;
}

Z inverse(Z number, const Z& base) {
  if (mpz_invert(number.get_mpz_t(), number.get_mpz_t(), modulus(base).get_mpz_t()) == 0)
    fail("the number has no inverse");
  return number;
}

Z root(const Z& number) {
  if (number < 0) fail("a negative number has no square root");
  return sqrt(number);
}

Z shifted(Machine& m, const Z& number, int64_t left) {
  decimal::expect_bits(m, bit_count(number) + static_cast<double>(std::max(left, 0L)));
  return left >= 0 ? Z(number << left) : Z(number >> -left);
}

Z bit(Machine& m, int32_t position) {
  if (position < 0) fail("a bit's position cannot be negative");
  return shifted(m, 1, position);
}

// The bits that differ from the sign.
Z significant(const Z& number) { return number < 0 ? Z(~number) : number; }

// For work that grows with the cube of the size.
void charge_power(Machine& m, double bits, double exponent_bits) {
  m.spend(saturate<int32_t>(bits * bits * exponent_bits / 4096));
}

void add_wholes(Library& library) {
  library.add(".divide",
              [](Machine& m, Whole a, Whole b) -> Whole { return whole_quotient(m, a, b); });
  const auto add = [&](const char* name, Z (*combine)(const Z&, const Z&)) {
    library.add(name, [combine](Machine& m, Z a, Z b) {
      charge_power(m, bit_count(a) + bit_count(b), 1);
      return keep(m, combine(a, b));
    });
  };
  add(".mod", [](const Z& a, const Z& b) -> Z { return (a % modulus(b) + b) % b; });
  add(".modInverse", [](const Z& a, const Z& b) { return inverse(a, b); });
  add(".gcd", [](const Z& a, const Z& b) -> Z { return gcd(a, b); });
  add(".and", [](const Z& a, const Z& b) -> Z { return a & b; });
  add(".or", [](const Z& a, const Z& b) -> Z { return a | b; });
  add(".xor", [](const Z& a, const Z& b) -> Z { return a ^ b; });
  add(".andNot", [](const Z& a, const Z& b) -> Z { return a & ~b; });
  library.add(".not", [](Machine& m, Z n) { return keep(m, ~n); });
  library.add(".modPow", [](Machine& m, Z n, Z power, Z base) {
    charge_power(m, bit_count(base), bit_count(power));
    if (power < 0) n = inverse(n, base);
    mpz_powm(n.get_mpz_t(), n.get_mpz_t(), Z(abs(power)).get_mpz_t(), modulus(base).get_mpz_t());
    return keep(m, n);
  });
  library.add(".sqrt", [](Machine& m, Z n) { return keep(m, root(n)); });
  library.add(".sqrtAndRemainder", [](Machine& m, Z n) {
    return pair_of(m, keep(m, root(n)), keep(m, n - root(n) * root(n)));
  });
  library.add(".shiftLeft", [](Machine& m, Z n, int32_t by) { return keep(m, shifted(m, n, by)); });
  library.add(".shiftRight",
              [](Machine& m, Z n, int32_t by) { return keep(m, shifted(m, n, -int64_t{by})); });
  library.add(".testBit", [](Machine& m, Z n, int32_t at) { return (n & bit(m, at)) != 0; });
  library.add(".setBit", [](Machine& m, Z n, int32_t at) { return keep(m, n | bit(m, at)); });
  library.add(".clearBit", [](Machine& m, Z n, int32_t at) { return keep(m, n & ~bit(m, at)); });
  library.add(".flipBit", [](Machine& m, Z n, int32_t at) { return keep(m, n ^ bit(m, at)); });
  library.add(".bitLength", [](Machine&, Z n) {
    return significant(n) == 0 ? 0 : static_cast<int32_t>(bit_count(significant(n)));
  });
  library.add(".toByteArray", [](Machine& m, Z n) -> Is<kBytes> {
    const size_t size =
        significant(n) == 0 ? 1 : static_cast<size_t>(bit_count(significant(n))) / 8 + 1;
    // A 1 in front keeps the leading zeros.
    const Z marked = n + shifted(m, n < 0 ? 2 : 1, static_cast<int64_t>(size) * 8);
    char* bytes = m.arena.allocate(size + 1);
    mpz_export(bytes, nullptr, 1, 1, 1, 0, marked.get_mpz_t());
    return Value::of_bytes({bytes + 1, size});
  });
  library.add(".bitCount", [](Machine&, Z n) {
    return static_cast<int32_t>(mpz_popcount(significant(n).get_mpz_t()));
  });
  library.add(".getLowestSetBit",
              [](Machine&, Z n) { return static_cast<int32_t>(mpz_scan1(n.get_mpz_t(), 0)); });
  library.add(".isProbablePrime", [](Machine& m, Z n, int32_t certainty) {
    charge_power(m, bit_count(n), bit_count(n) * 8);
    return certainty <= 0 || mpz_probab_prime_p(n.get_mpz_t(), 25) > 0;
  });
  library.add(".nextProbablePrime", [](Machine& m, Z n) {
    if (n < 0) fail("the number cannot be negative");
    charge_power(m, bit_count(n), bit_count(n) * bit_count(n) / 16);
    mpz_nextprime(n.get_mpz_t(), n.get_mpz_t());
    return keep(m, n);
  });
  library.add(".toString", [](Machine& m, Whole n, int32_t radix) -> Text {
    return m.text(decimal::in_radix(m, n, radix < 2 || radix > 36 ? 10 : radix));
  });
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace

void add_big_numbers(Library& library) {
  add_shared<Decimal>(library);
  add_shared<Whole>(library);
  add_decimals(library);
  add_wholes(library);
  // JEXL lends its operators as methods when no other fits.
  for (const auto& [name, op] : {std::pair{".add", Operator::kAdd},
                                 {".subtract", Operator::kSubtract},
                                 {".multiply", Operator::kMultiply},
                                 {".divide", Operator::kDivide},
                                 {".mod", Operator::kModulo}}) {
    library.add(name, [operation = op](Machine& m, Of<kNumbers> a, Of<kNumbers> b) -> Of<kNumbers> {
      return apply(m, operation, a, b);
    });
  }
  library.add(".signum", [](Machine&, Big n) { return decimal::sign(n); });
  library.add(".longValueExact", [](Machine& m, Big n) { return exact_value<int64_t>(m, n); });
  library.add(".intValueExact", [](Machine& m, Big n) { return exact_value<int32_t>(m, n); });
  library.add(".shortValueExact",
              [](Machine& m, Big n) { return Value::make(kShort, exact_value<int16_t>(m, n)); });
  library.add(".byteValueExact",
              [](Machine& m, Big n) { return Value::make(kByte, exact_value<int8_t>(m, n)); });
}

}  // namespace penstock::script
