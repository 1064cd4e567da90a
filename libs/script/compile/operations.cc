#include <cmath>

#include "script/compile/compiler.h"
#include "script/eval/operators.h"
#include "script/values/collections.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

namespace penstock::script {
namespace {

using enum Kind;
using enum Operator;

template <Operator kOp, class T>
bool holds(T a, T b) {
  if constexpr (kOp == kEqual) return a == b;
  if constexpr (kOp == kNotEqual) return a != b;
  if constexpr (kOp == kLess) return a < b;
  if constexpr (kOp == kLessOrEqual) return a <= b;
  return kOp == kGreater ? a > b : a >= b;
}

struct Known {
  Value value;
  Value get(Machine& /*m*/) const { return value; }
};

// The divisor must be positive.
template <Operator kOp>
Value combine_ints(int64_t a, int64_t b) {
  if (kOp >= kEqual) return Value::of(holds<kOp>(a, b));
  if (kOp == kDivide) return Value::of(static_cast<int32_t>(a) / static_cast<int32_t>(b));
  if (kOp == kModulo) return Value::of(static_cast<int32_t>(a) % static_cast<int32_t>(b));
  return whole_result({}, {}, kOp == kAdd ? a + b : kOp == kSubtract ? a - b : a * b);
}

// The other common kinds of operand; apply() does the rest.
template <Operator kOp>
[[gnu::noinline]] Value combine(Machine& m, Value left, Value right) {
  constexpr bool kCompares = kOp >= kEqual;
  if (left.is(kText) && right.is(kText)) {
    if (kOp == kAdd) return concat(m, left, right);
    if (kOp == kEqual || kOp == kNotEqual)
      return Value::of(java_equals(m, left, right) == (kOp == kEqual));
  } else if (left.in(kLongs) && right.in(kLongs)) {
    const int64_t a = left.integer();
    const int64_t b = right.integer();
    if (kCompares) return Value::of(holds<kOp>(a, b));
    int64_t whole = kOp == kDivide && b > 0 ? a / b : kOp == kModulo && b > 0 ? a % b : 0;
    const bool overflows = kOp == kAdd        ? __builtin_add_overflow(a, b, &whole)
                           : kOp == kSubtract ? __builtin_sub_overflow(a, b, &whole)
                           : kOp == kMultiply ? __builtin_mul_overflow(a, b, &whole)
                                              : b <= 0;
    if (!overflows) return whole_result(left, right, whole);
  } else if (left.in(kLongs | kinds(kDouble)) && right.in(kLongs | kinds(kDouble))) {
    const double a = left.is(kDouble) ? left.real() : static_cast<double>(left.integer());
    const double b = right.is(kDouble) ? right.real() : static_cast<double>(right.integer());
    // NaN and -0.0 have an order of their own.
    if (kCompares && std::islessgreater(a, b)) return Value::of(holds<kOp>(a, b));
    if (kOp <= kMultiply || (kOp == kDivide && b != 0))
      return Value::of(kOp == kAdd        ? a + b
                       : kOp == kSubtract ? a - b
                       : kOp == kMultiply ? a * b
                                          : a / b);
  } else if (!kCompares && (left.is(kDecimal) || right.is(kDecimal))) {
    constexpr Kinds kWithDecimal = kLongs | kinds(kDecimal) | (kOp == kAdd ? 0 : kinds(kText));
    if (left.in(kWithDecimal) && right.in(kWithDecimal))
      return decimal_arithmetic(m, kOp, left, right);
  }
  return apply(m, kOp, left, right);
}

Kinds result_of(Operator op, Kinds left, Kinds right) {
  if (op >= kEqual) return kinds(kBoolean);
  if (op == kThrough) return kinds(Kind::kRange);
  const auto is_text = [](Kinds set) { return (set & ~kinds(kNull)) == kinds(kText); };
  if (op == kAdd && (is_text(left) || is_text(right))) return kinds(kText);
  return op == kAdd ? kNumbers | kinds(kText) : kNumbers;
}

bool is_missing(Failure::Cause cause) {
  return cause == Failure::Cause::kNullOperand || cause == Failure::Cause::kUndefined;
}

// Gives null for a value that fails only because something is null or not defined.
Value get_or_null(Machine& m, const Operand& operand) {
  return guard(
      m, [&] { return operand.get(m); }, is_missing, [](const Failure&) { return Value(); });
}

}  // namespace

Operand Compiler::unary(Operator op, const Operand& operand, uint32_t at) {
  const Operand result =
      op == kNot
          ? node(kinds(kBoolean),
                 [=](Machine& m) { return Value::of(!truth(m, operand.get(m), at)); })
          : node(op == kEmpty ? kinds(kBoolean) : kNumbers | kinds(kBoolean), [=](Machine& m) {
              const Value value = operand.get(m);
              m.at = at;
              return apply(m, op, value);
            });
  return fold(result, {&operand, 1});
}

Operand Compiler::unary(const Syntax& syntax) {
  const Operand operand = expression(syntax.parts[0]).to_read();
  if ((syntax.op != kEmpty && syntax.op != kSize) || operand.node == nullptr)
    return unary(syntax.op, operand, syntax.at);
  return node(kinds(syntax.op == kEmpty ? kBoolean : kInt), [operand, op = syntax.op](Machine& m) {
    const auto swallows = [](Failure::Cause cause) { return cause != Failure::Cause::kUndefined; };
    const Value value =
        guard(m, [&] { return operand.get(m); }, swallows, [](const Failure&) { return Value(); });
    return op == kEmpty && value.is(kText) ? Value::of(value.text().empty()) : apply(m, op, value);
  });
}

template <Operator kOp>
Operand Compiler::quick_binary(const Operand& left, const Operand& right, uint32_t at) {
  const auto with = [&](auto second) {
    return node(0, [left, second, at](Machine& m) {
      const Value a = left.get(m);
      const Value b = second.get(m);
      if (a.is(kInt) && b.is(kInt) && ((kOp != kDivide && kOp != kModulo) || b.integer() > 0))
          [[likely]] {
        return combine_ints<kOp>(a.integer(), b.integer());
      }
      m.at = at;
      return combine<kOp>(m, a, b);
    });
  };
  return right.is_known ? with(Known{right.value}) : with(right);
}

Operand Compiler::binary(Operator op, const Operand& left, const Operand& right, uint32_t at) {
  const std::array parts{left.to_read(), right.to_read()};
  const auto& [a, b] = parts;
  Operand result;
  switch (op) {
    case kAdd:
      result = quick_binary<kAdd>(a, b, at);
      break;
    case kSubtract:
      result = quick_binary<kSubtract>(a, b, at);
      break;
    case kMultiply:
      result = quick_binary<kMultiply>(a, b, at);
      break;
    case kDivide:
      result = quick_binary<kDivide>(a, b, at);
      break;
    case kModulo:
      result = quick_binary<kModulo>(a, b, at);
      break;
    case kEqual:
      result = quick_binary<kEqual>(a, b, at);
      break;
    case kNotEqual:
      result = quick_binary<kNotEqual>(a, b, at);
      break;
    case kLess:
      result = quick_binary<kLess>(a, b, at);
      break;
    case kLessOrEqual:
      result = quick_binary<kLessOrEqual>(a, b, at);
      break;
    case kGreater:
      result = quick_binary<kGreater>(a, b, at);
      break;
    case kGreaterOrEqual:
      result = quick_binary<kGreaterOrEqual>(a, b, at);
      break;
    default:
      result = node(0, [parts, op, at](Machine& m) {
        const Value first = parts[0].get(m);
        const Value second = parts[1].get(m);
        m.at = at;
        return apply(m, op, first, second);
      });
  }
  if ((op == kMatches || op == kNotMatches) && b.is_constant(kText) && !a.is_known) {
    m_.at = at;
    try_now([&] { apply(m_, op, Value::of_text(""), parts[1].value); });
  }
  result.kinds = result_of(op, left.kinds, right.kinds);
  return fold(result, parts);
}

Operand Compiler::binary(const Syntax& syntax) {
  const auto is_null = [](const Syntax& part) {
    return part.is(Form::kLiteral) && part.value.is_null();
  };
  if (is_null(syntax.parts[0]) || is_null(syntax.parts[1]))
    may_be_null_ = &syntax.parts[is_null(syntax.parts[0]) ? 1 : 0];
  const Operands parts = expressions(syntax.parts);
  return binary(syntax.op, parts[0], parts[1], syntax.at);
}

Operand Compiler::logical(const Syntax& syntax) {
  const Operands parts = expressions(syntax.parts);
  Kinds result = 0;
  for (const Operand& part : parts) result |= part.kinds;
  return node(result, [parts, decisive = syntax.op == kOr, at = syntax.at](Machine& m) {
    Value value;
    for (const Operand& part : parts) {
      value = part.get(m);
      if (truth(m, value, at) == decisive) break;
    }
    return value;
  });
}

Operand Compiler::choice(const Syntax& syntax) {
  may_be_null_ = syntax.parts.data();
  // A name that is not defined is the way to ask for the fallback.
  const int tolerated = syntax.parts[0].is(Form::kName) ? 1 : 0;
  try_depth_ += tolerated;
  const Operand first = expression(syntax.parts[0]);
  try_depth_ -= tolerated;
  const Operand second = expression(syntax.parts[1]);
  if (!syntax.is(Form::kTernary)) {
    return node(first.kinds | second.kinds,
                [first, second, tests = syntax.is(Form::kElvis)](Machine& m) {
                  const Value value = get_or_null(m, first);
                  return !value.is_null() && (!tests || truth(m, value)) ? value : second.get(m);
                });
  }
  const Operand third = expression(syntax.parts[2]);
  return node(second.kinds | third.kinds, [first, second, third](Machine& m) {
    const Value value = get_or_null(m, first);
    return (!value.is_null() && truth(m, value) ? second : third).get(m);
  });
}

Operand Compiler::collection(const Syntax& syntax) {
  const Operands items = expressions(syntax.parts);
  if (syntax.is(Form::kArray)) {
    const Kind kind = syntax.flag ? kList : kArray;
    return fold(node(kinds(kind),
                     [items, kind](Machine& m) {
                       List* list = List::make(m, items.size());
                       for (const Operand& item : items) list->push(m, item.get(m));
                       return Value::pointing(kind, list);
                     }),
                items);
  }
  const Kind kind = syntax.is(Form::kMap) ? kMap : kSet;
  return fold(node(kinds(kind),
                   [items, kind, ordered = syntax.flag](Machine& m) {
                     const size_t stride = kind == kMap ? 2 : 1;
                     Map* map = Map::make(m, items.size() / stride, ordered);
                     for (size_t i = 0; i < items.size(); i += stride) {
                       const Value key = items[i].get(m);
                       map->put(m, key, kind == kMap ? items[i + 1].get(m) : Value());
                     }
                     return Value::pointing(kind, map);
                   }),
              items);
}

Operand Compiler::template_text(const Syntax& syntax) {
  const Operands pieces = expressions(syntax.parts);
  if (pieces.size() == 1) return pieces[0];
  return fold(node(kinds(kText),
                   [pieces](Machine& m) {
                     TextBuilder text(m);
                     for (const Operand& piece : pieces) {
                       if (const Value value = piece.get(m); !value.is_null())
                         append_text(text, m, value);
                     }
                     return text.finish();
                   }),
              pieces);
}

}  // namespace penstock::script
