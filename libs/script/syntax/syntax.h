#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "script/values/value.h"

namespace penstock::script {

enum class Operator : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  kShiftRightUnsigned,
  kThrough,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kSame,
  kNotSame,
  kMatches,
  kNotMatches,
  kStartsWith,
  kNotStartsWith,
  kEndsWith,
  kNotEndsWith,
  kAnd,
  kOr,
  kNot,
  kNegate,
  kPositive,
  kComplement,
  kEmpty,
  kSize,
  kIncrement,
  kDecrement,
  kNone,
};

// A node of the parsed script. The comments list each form's parts; [x] may be kAbsent.
struct Syntax {
  enum class Form : uint8_t {
    kAbsent,
    kLiteral,   // `value`
    kName,      // `name`
    kTemplate,  // pieces
    kArray,     // items; `flag` for a growable list
    kSet,       // items; `flag` for insertion order
    kMap,       // key, value, key, value...; `flag` for insertion order
    kLambda,    // kDeclare..., body
    kUnary,     // operand
    kBinary,    // left, right
    kLogical,   // operands
    kTernary,   // condition, then, else
    kElvis,     // value, fallback
    kCoalesce,  // value, fallback
    kAssign,    // place, [value]; `op` unless plain; `flag` gives the value from before
    kProperty,  // object, key; `flag` for ?.
    kIndex,     // object, key; `flag` for ?[
    kMethod,    // object, arguments...; `name`; `flag` for ?.
    kFunction,  // arguments; `name` is plain or Class:method
    kInvoke,    // function, arguments...
    kDeclare,   // [value]; `name`, `binding`
    kSequence,  // statements, in the enclosing scope
    kBlock,     // statements
    kIf,        // condition, then, condition, then..., else if the count is odd
    kLoop,      // [start], [condition], [step], body; `flag` for do-while
    kForEach,   // variable, collection, body
    kSwitch,    // value, kCase...; `flag` if cases fall through
    kCase,      // body, labels... (none for default)
    kTry,       // body, [variable], [handler], [finally]
    kThrow,     // value
    kReturn,    // [value]
    kBreak,
    kContinue,
  };
  enum class Binding : uint8_t { kVar, kLet, kConst };

  Form form = Form::kAbsent;
  uint32_t at = 0;  // Offset in the script.
  Operator op = Operator::kNone;
  Binding binding = Binding::kVar;
  bool flag = false;
  int height = 0;
  std::string name;
  Value value;
  std::vector<Syntax> parts;

  bool is(Form wanted) const { return form == wanted; }
};

}  // namespace penstock::script
