#include "script/eval/operators.h"

#include <cmath>

#include "script/regex/regex.h"
#include "script/values/collections.h"
#include "script/values/decimal.h"
#include "script/values/numbers.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

using enum Kind;
using enum Operator;

constexpr Kinds kCountable = kLongs | kinds(kChar);
constexpr Kinds kWholeLike = kCountable | kinds(kBoolean);

// Each coercion gives nothing where JEXL's would throw, as comparisons carry on after that.
std::optional<double> to_double(Machine& m, Value value) {
  if (value.is(kText)) return value.text().empty() ? NAN : parse_double(value.text());
  if (value.in(kNumbers | kWholeLike)) return double_value(m, value);
  return std::nullopt;
}

std::optional<int64_t> to_long(Machine& m, Value value) {
  if (value.in(kNumbers | kWholeLike)) return long_value(m, value);
  const auto number = to_double(m, value);
  if (!number || (!std::isnan(*number) && *number != std::floor(*number))) return std::nullopt;
  return saturate<int64_t>(*number);
}

std::optional<Value> to_big_integer(Machine& m, Value value) {
  if (value.is(kText)) return decimal::parse_integer(m, value.text().empty() ? "0" : value.text());
  if (value.in(kBigNumbers)) {
    return decimal::relabel(decimal::with_scale(m, value, 0, decimal::Rounding::kDown), 0,
                            kBigInteger);
  }
  if (value.in(kNumbers | kWholeLike)) return decimal::of(long_value(m, value), 0, kBigInteger);
  return std::nullopt;
}

[[gnu::always_inline]] inline std::optional<Value> to_decimal(Machine& m, Value value) {
  if (value.is(kDecimal)) return value;
  if (value.in(kCountable)) return decimal::of(value.integer());
  if (value.is(kBoolean)) return decimal::of(value.integer() * 10, 1);
  if (const ShortNumber number = read_short_number(value.is(kText) ? value.text() : "");
      number.digits >= 0) {
    return decimal::of(number.digits, std::max(number.decimals, 0));
  }
  if (!value.in(kNumbers | kinds(kText))) return std::nullopt;
  const std::string_view text = to_text(m, value).text();
  m.spend_on_bytes(text.size());
  if (text.empty() || (value.is(kDouble) && std::isnan(value.real()))) return decimal::of(0);
  const auto number = decimal::parse(m, text);
  return number ? std::optional(decimal::round_to_precision(m, *number)) : std::nullopt;
}

template <class T>
T require_number(Machine& m, Value value, const std::optional<T>& number) {
  if (!number) fail("{} is not a number", describe(m, value));
  return *number;
}

// A floating-point number, or a text that is written like one.
bool looks_floating(Value value) {
  if (!value.is(kText)) return value.in(kFloating);
  bool marked = false;
  for (const char c : value.text()) {
    if (is_digit(c) || c == '-' || c == '+') continue;
    if (c != '.' && c != 'e' && c != 'E') return false;
    marked = true;
  }
  return marked;
}

Value operand_text(Machine& m, Value value) {
  return value.is(kDouble) && std::isnan(value.real()) ? Value::of_text("") : to_text(m, value);
}

Value big_arithmetic(Machine& m, Operator op, Value left, Value right) {
  switch (op) {
    case kAdd:
      return decimal::add(m, left, right);
    case kSubtract:
      return decimal::subtract(m, left, right);
    case kMultiply:
      return decimal::multiply(m, left, right);
    case kDivide:
      if (left.is(kDecimal)) return decimal::divide(m, left, right);
      return decimal::divide_to_scale(m, left, right, 0, decimal::Rounding::kDown);
    default:
      return decimal::remainder(m, left, right);
  }
}

double floating_arithmetic(Operator op, double left, double right) {
  if (op == kAdd) return left + right;
  if (op == kSubtract) return left - right;
  if (op == kMultiply) return left * right;
  if (right == 0) fail("division by zero");
  return op == kDivide ? left / right : std::fmod(left, right);
}

Value arithmetic(Machine& m, Operator op, Value left, Value right) {
  constexpr Kinds kNumeric = kNumbers | kWholeLike;
  if (op == kAdd && !(left.in(kNumeric) && right.in(kNumeric))) {
    const Value first = operand_text(m, left);
    return concat(m, first, operand_text(m, right));
  }
  if (left.is(kDecimal) || right.is(kDecimal)) return decimal_arithmetic(m, op, left, right);
  if (looks_floating(left) || looks_floating(right)) {
    return Value::of(floating_arithmetic(op, require_number(m, left, to_double(m, left)),
                                         require_number(m, right, to_double(m, right))));
  }
  const Value divisor = require_number(m, right, to_big_integer(m, right));
  Value result = big_arithmetic(m, op, require_number(m, left, to_big_integer(m, left)), divisor);
  if (left.in(kLongs | kinds(kBoolean)) && right.in(kLongs | kinds(kBoolean))) {
    if (!decimal::is_small(result) && op != kDivide) return result;
    return whole_result(left, right, decimal::to_long(m, result));
  }
  if (op == kModulo) {  // BigInteger's mod, which is never negative.
    if (decimal::sign(divisor) < 0) fail("the modulus must be positive");
    if (decimal::sign(result) < 0) result = decimal::add(m, result, divisor);
  }
  const bool narrows = decimal::is_small(result) && (left.in(kCountable) || right.in(kCountable));
  return narrows ? whole_result({}, {}, result.integer()) : result;
}

std::optional<int32_t> compare_coerced(Machine& m, Value left, Value right) {
  const auto both = [&](const auto& coerce, const auto& compare) -> std::optional<int32_t> {
    const auto a = coerce(m, left);
    const auto b = coerce(m, right);
    return a && b ? std::optional(compare(*a, *b)) : std::nullopt;
  };
  const auto either = [&](Kinds set) { return left.in(set) || right.in(set); };
  const auto compare_big = [&](Value a, Value b) { return decimal::compare(m, a, b); };
  if (either(kinds(kDecimal)))
    return both([](Machine& on, Value value) { return to_decimal(on, value); }, compare_big);
  if (either(kinds(kBigInteger))) return both(to_big_integer, compare_big);
  if (either(kFloating)) {
    // Here NaN is below everything.
    return both(to_double, [](double a, double b) {
      return compare_doubles(a, b) * (std::isunordered(a, b) ? -1 : 1);
    });
  }
  if (either(kCountable)) return both(to_long, three_way<int64_t>);
  if (either(kinds(kText)))
    return compare_objects(m, operand_text(m, left), operand_text(m, right));
  return std::nullopt;
}

bool equal(Machine& m, Value left, Value right) {
  if (left.is_null() || right.is_null()) return left == right;
  if (left.is(kBoolean) || right.is(kBoolean)) return truth(m, left) == truth(m, right);
  const auto order = compare_coerced(m, left, right);
  return order ? *order == 0 : java_equals(m, left, right);
}

int32_t compare(Machine& m, Value left, Value right) {
  auto order = compare_coerced(m, left, right);
  if (!order) order = compare_objects(m, left, right);
  if (!order) fail("cannot compare {} with {}", describe(m, left), describe(m, right));
  return *order;
}

bool matches(Machine& m, Value item, Value container) {
  if (item.is_null() || container.is_null()) return item == container;
  if (container.in(kinds(kText, kRegex)))
    return Regex::get(m, container.text()).matches(m, to_text(m, item).text());
  if (container.is(kMap)) {
    const auto keys = [](Value map) { return Value::make(kSet, map.bits); };
    return item.is(kMap) ? collection_has_all(m, keys(container), keys(item))
                         : collection_has(m, keys(container), item);
  }
  if (!container.in(kCollections)) return equal(m, container, item);
  return item.in(kCollections) ? collection_has_all(m, container, item)
                               : collection_has(m, container, item);
}

bool has_end(Machine& m, Value text, Value end, bool at_start) {
  if (!text.is(kText)) return equal(m, text, end);
  const std::string_view wanted = operand_text(m, end).text();
  return at_start ? text.text().starts_with(wanted) : text.text().ends_with(wanted);
}

Value bitwise(Machine& m, Operator op, Value left, Value right) {
  const int64_t a = require_number(m, left, to_long(m, left));
  const int64_t b = require_number(m, right, to_long(m, right));
  switch (op) {
    case kBitAnd:
      return Value::of(a & b);
    case kBitOr:
      return Value::of(a | b);
    case kBitXor:
      return Value::of(a ^ b);
    case kShiftLeft:
      return Value::of(a << (b & 63));
    case kShiftRight:
      return Value::of(a >> (b & 63));
    case kShiftRightUnsigned:
      return Value::make(kLong, static_cast<uint64_t>(a) >> (b & 63));
    default:
      return Value::pointing(Kind::kRange, m.arena.make(Range{a, b}));
  }
}

// Keeps the number's class, wrapping as Java does.
Value same_class(Value like, uint64_t bits) {
  if (like.is(kByte)) return Value::make(kByte, static_cast<int8_t>(bits));
  if (like.is(kShort)) return Value::make(kShort, static_cast<int16_t>(bits));
  return like.is(kInt) ? Value::of(static_cast<int32_t>(bits)) : Value::make(kLong, bits);
}

Value same_precision(Value like, double number) {
  return like.is(kFloat) ? Value::of(static_cast<float>(number)) : Value::of(number);
}

Value step(Machine& m, Value number, int by) {
  if (number.in(kLongs)) return same_class(number, number.bits + by);
  if (number.in(kFloating)) return same_precision(number, number.real() + by);
  if (!number.in(kBigNumbers)) fail("cannot count with {}", describe(m, number));
  const Value sum = decimal::add(m, number, decimal::of(by));
  return number.is(kDecimal) ? decimal::round_to_precision(m, sum) : sum;
}

Value negate(Machine& m, Value value) {
  if (value.in(kLongs)) return same_class(value, -value.bits);
  if (value.in(kFloating)) return same_precision(value, -value.real());
  if (value.in(kBigNumbers)) return decimal::negate(m, value);
  if (!value.is(kBoolean)) fail("cannot negate {}", describe(m, value));
  return Value::of(value.bits == 0);
}

}  // namespace

void fail_on_null_operand() {
  throw Failure{"an operand is null", Failure::Cause::kNullOperand, {}};
}

bool coerce_to_boolean(Machine& m, Value value) {
  if (value.is_null()) fail_on_null_operand();
  if (value.is(kText)) return !value.text().empty() && value.text() != "false";
  if (!value.in(kNumbers)) return true;
  const double number = double_value(m, value);
  return number != 0 && !std::isnan(number);
}

Value decimal_arithmetic(Machine& m, Operator op, Value left, Value right) {
  const Value first = require_number(m, left, to_decimal(m, left));
  return decimal::round_to_precision(
      m, big_arithmetic(m, op, first, require_number(m, right, to_decimal(m, right))));
}

Value apply(Machine& m, Operator op, Value left, Value right) {
  if (left.is(kText) && op != kAdd) m.spend_on_bytes(left.extra());
  if (right.is(kText) && op != kAdd) m.spend_on_bytes(right.extra());
  switch (op) {
    case kEqual:
      return Value::of(equal(m, left, right));
    case kNotEqual:
      return Value::of(!equal(m, left, right));
    case kSame:
      return Value::of(java_equals(m, left, right));
    case kNotSame:
      return Value::of(!java_equals(m, left, right));
    case kMatches:
      return Value::of(matches(m, left, right));
    case kNotMatches:
      return Value::of(!matches(m, left, right));
    case kStartsWith:
    case kNotStartsWith:
    case kEndsWith:
    case kNotEndsWith: {
      const bool found = left.is_null() || right.is_null()
                             ? left == right
                             : has_end(m, left, right, op == kStartsWith || op == kNotStartsWith);
      return Value::of(found == (op == kStartsWith || op == kEndsWith));
    }
    default:
      break;
  }
  if (left.is_null() || right.is_null()) fail_on_null_operand();
  switch (op) {
    case kLess:
      return Value::of(compare(m, left, right) < 0);
    case kLessOrEqual:
      return Value::of(compare(m, left, right) <= 0);
    case kGreater:
      return Value::of(compare(m, left, right) > 0);
    case kGreaterOrEqual:
      return Value::of(compare(m, left, right) >= 0);
    default:
      return op <= kModulo ? arithmetic(m, op, left, right) : bitwise(m, op, left, right);
  }
}

Value apply(Machine& m, Operator op, Value operand) {
  const bool has_items = operand.in(kCollections | kinds(kMap));
  if (op == kSize) {
    if (operand.is(kText)) return Value::of(length(m, operand));
    return Value::of(has_items ? static_cast<int32_t>(item_count(operand)) : 0);
  }
  if (op == kEmpty) {
    if (operand.is(kText)) return Value::of(operand.text().empty());
    if (operand.in(kNumbers)) return Value::of(!coerce_to_boolean(m, operand));
    return Value::of(has_items ? item_count(operand) == 0 : operand.is_null());
  }
  if (operand.is_null()) fail_on_null_operand();
  switch (op) {
    case kNot:
      return Value::of(!truth(m, operand));
    case kNegate:
      return negate(m, operand);
    case kComplement:
      return Value::of(~require_number(m, operand, to_long(m, operand)));
    case kIncrement:
      return step(m, operand, 1);
    case kDecrement:
      return step(m, operand, -1);
    default:
      if (operand.in(kInts | kinds(kChar))) return Value::make(kInt, operand.bits);
      if (!operand.in(kNumbers | kinds(kBoolean))) fail("{} is not a number", describe(m, operand));
      return operand;
  }
}

Value narrowed(Machine& m, Value value) {
  if (!value.in(kNumbers)) return value;
  std::optional<int64_t> whole =
      value.in(kBigNumbers) ? decimal::to_exact_long(m, value) : long_value(m, value);
  if (value.in(kFloating) && static_cast<double>(*whole) != value.real()) whole.reset();
  if (whole) return *whole == static_cast<int32_t>(*whole) ? Value::make(kInt, *whole) : value;
  if (value.is(kBigInteger)) return value;
  const double number = double_value(m, value);
  return std::abs(number) < 1e38 && static_cast<float>(number) == number
             ? Value::of(static_cast<float>(number))
             : Value::of(number);
}

}  // namespace penstock::script
