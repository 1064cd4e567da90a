#include <cmath>
#include <numbers>
#include <random>

#include "script/library/library.h"
#include "script/values/numbers.h"

namespace penstock::script {
namespace {

using Wide = __int128;

Wide floored_quotient(Wide a, Wide b) {
  return a / divisor(b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

template <class T>
void add_whole(Library& library) {
  library.add("Math:abs", [](Machine&, T n) { return static_cast<T>(n < 0 ? -Wide{n} : n); });
  library.add("Math:max", [](Machine&, T a, T b) { return std::max(a, b); });
  library.add("Math:min", [](Machine&, T a, T b) { return std::min(a, b); });
  library.add("Math:floorDiv",
              [](Machine&, T a, T b) { return static_cast<T>(floored_quotient(a, b)); });
  library.add("Math:floorMod",
              [](Machine&, T a, T b) { return static_cast<T>(a - floored_quotient(a, b) * b); });
  library.add("Math:addExact", [](Machine&, T a, T b) { return exactly<T>(Wide{a} + b); });
  library.add("Math:subtractExact", [](Machine&, T a, T b) { return exactly<T>(Wide{a} - b); });
  library.add("Math:multiplyExact", [](Machine&, T a, T b) { return exactly<T>(Wide{a} * b); });
  library.add("Math:incrementExact", [](Machine&, T n) { return exactly<T>(Wide{n} + 1); });
  library.add("Math:decrementExact", [](Machine&, T n) { return exactly<T>(Wide{n} - 1); });
  library.add("Math:negateExact", [](Machine&, T n) { return exactly<T>(-Wide{n}); });
  library.add("Math:absExact", [](Machine&, T n) { return exactly<T>(n < 0 ? -Wide{n} : n); });
}

template <class T, class Whole>
void add_floating(Library& library) {
  using Limits = std::numeric_limits<T>;
  library.add("Math:abs", [](Machine&, T n) { return std::abs(n); });
  library.add("Math:max", [](Machine&, T a, T b) { return static_cast<T>(extreme(a, b, 1)); });
  library.add("Math:min", [](Machine&, T a, T b) { return static_cast<T>(extreme(a, b, -1)); });
  library.add("Math:round", [](Machine&, T n) {
    // Most processors that we build for have no instruction for floor().
    const double cut =
        std::abs(n) < 1e15 ? static_cast<double>(static_cast<int64_t>(n)) : std::floor(n);
    const double below = cut - static_cast<double>(cut > n);
    return saturate<Whole>(below + static_cast<double>(n - below >= 0.5));
  });
  library.add("Math:signum",
              [](Machine&, T n) { return n == 0 || std::isnan(n) ? n : std::copysign(T{1}, n); });
  library.add("Math:copySign", [](Machine&, T n, T sign) { return std::copysign(n, sign); });
  library.add("Math:fma", [](Machine&, T a, T b, T c) { return std::fma(a, b, c); });
  library.add("Math:scalb", [](Machine&, T n, int32_t power) { return std::scalbn(n, power); });
  library.add("Math:nextUp", [](Machine&, T n) { return std::nextafter(n, Limits::infinity()); });
  library.add("Math:nextDown",
              [](Machine&, T n) { return std::nextafter(n, -Limits::infinity()); });
  library.add("Math:nextAfter",
              [](Machine&, T n, double towards) { return std::nexttoward(n, towards); });
  library.add("Math:getExponent", [](Machine&, T n) {
    return std::isnan(n)
               ? Limits::max_exponent
               : std::clamp(std::ilogb(n), Limits::min_exponent - 2, Limits::max_exponent);
  });
  library.add("Math:ulp", [](Machine&, T n) {
    if (!std::isfinite(n)) return std::abs(n);
    return std::scalbn(Limits::epsilon(), std::max(std::ilogb(n), Limits::min_exponent - 1));
  });
}

}  // namespace

void add_math(Library& library) {
  add_whole<int32_t>(library);
  add_whole<int64_t>(library);
  add_floating<float, int32_t>(library);
  add_floating<double, int64_t>(library);

  const std::initializer_list<std::pair<const char*, double (*)(double)>> unary{
      {"sqrt", ::sqrt},
      {"exp", ::exp},
      {"expm1", ::expm1},
      {"log", ::log},
      {"log10", ::log10},
      {"log1p", ::log1p},
      {"sin", ::sin},
      {"cos", ::cos},
      {"tan", ::tan},
      {"asin", ::asin},
      {"acos", ::acos},
      {"atan", ::atan},
      {"sinh", ::sinh},
      {"cosh", ::cosh},
      {"tanh", ::tanh},
      {"floor", ::floor},
      {"ceil", ::ceil},
      {"rint", ::rint},
      // The C library's cbrt misses exact roots such as that of 27.
      {"cbrt", [](double n) { return static_cast<double>(::cbrtl(n)); }},
      {"toDegrees", [](double n) { return n * (180 / std::numbers::pi); }},
      {"toRadians", [](double n) { return n * (std::numbers::pi / 180); }}};
  for (const auto& [name, function] : unary) {
    library.add(std::string("Math:") + name,
                [apply = function](Machine&, double n) { return apply(n); });
  }
  library.add("Math:pow", [](Machine&, double base, double power) {
    return std::abs(base) == 1 && !std::isfinite(power) ? NAN : std::pow(base, power);
  });
  library.add("Math:atan2", [](Machine&, double y, double x) { return std::atan2(y, x); });
  library.add("Math:hypot", [](Machine&, double x, double y) { return std::hypot(x, y); });
  library.add("Math:IEEEremainder",
              [](Machine&, double a, double b) { return std::remainder(a, b); });
  library.add("Math:toIntExact", [](Machine&, int64_t n) { return exactly<int32_t>(n); });
  library.add("Math:multiplyFull", [](Machine&, int32_t a, int32_t b) { return int64_t{a} * b; });
  library.add("Math:multiplyHigh", [](Machine&, int64_t a, int64_t b) {
    return static_cast<int64_t>(Wide{a} * b >> 64);
  });
  library.add_impure("Math:random", [](Machine&) {
    thread_local std::mt19937_64 generator(std::random_device{}());
    return std::ldexp(static_cast<double>(generator() >> 11), -53);
  });
}

}  // namespace penstock::script
