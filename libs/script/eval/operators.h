#pragma once

#include "script/machine.h"
#include "script/syntax/syntax.h"

// JEXL's operators and the coercions behind them, in strict mode.
namespace penstock::script {

[[noreturn]] void fail_on_null_operand();

bool coerce_to_boolean(Machine& m, Value value);
inline bool truth(Machine& m, Value value) {
  return value.is(Kind::kBoolean) ? value.bits != 0 : coerce_to_boolean(m, value);
}

// `at` is the place to blame.
inline bool truth(Machine& m, Value value, uint32_t at) {
  if (value.is(Kind::kBoolean)) return value.bits != 0;
  m.at = at;
  return coerce_to_boolean(m, value);
}

// The general case. The nodes try the common kinds first.
Value apply(Machine& m, Operator op, Value left, Value right);
Value apply(Machine& m, Operator op, Value operand);
// One operand must be a decimal, and the other a number, or a text unless they are added.
Value decimal_arithmetic(Machine& m, Operator op, Value left, Value right);

// An int if neither operand was a long and the result fits, as JEXL narrows it.
inline Value whole_result(Value left, Value right, int64_t result) {
  const bool narrow =
      !left.is(Kind::kLong) && !right.is(Kind::kLong) && result == static_cast<int32_t>(result);
  return Value::make(narrow ? Kind::kInt : Kind::kLong, result);
}

// The smallest primitive that holds the number, which JEXL tries when no method fits.
Value narrowed(Machine& m, Value value);

}  // namespace penstock::script
