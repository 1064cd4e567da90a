#include "script/compile/compiler.h"

#include "script/values/collections.h"

namespace penstock::script {
namespace {

using enum Kind;

constexpr Kinds kChangeable = kLists | kinds(kSet, kMap, kEntry, kMatcher);

// Whether a copy of the top level is as good as a copy of everything.
bool is_flat(Machine& m, Value value) {
  if (!value.in(kChangeable)) return true;
  if (value.in(kinds(kEntry, kMatcher))) return false;
  const auto is_fixed = [](Value item) { return !item.in(kChangeable); };
  if (value.in(kLists)) return std::ranges::all_of(list_of(value).items(), is_fixed);
  return std::ranges::all_of(map_of(value).ordered(m), [&](const Entry& entry) {
    return is_fixed(entry.key) && is_fixed(entry.value);
  });
}

}  // namespace

void Compiler::compile(const Syntax& script) {
  m_.advice = &program_.findings.warnings;
  scopes_.emplace(script);
  exits_.may_return = true;
  // JEXL calls a script that is nothing but a lambda.
  const bool is_lambda = script.parts.size() == 1 && script.parts[0].is(Form::kLambda);
  program_.body = as_block(is_lambda ? invoke(lambda(script.parts[0]), {}, 0) : statement(script));
  program_.slots = scopes_->close_function().slots;
}

Operand Compiler::constant(Value value) {
  Operand result;
  if (value.in(kLists)) {
    result = node(
        0, [value](Machine& m) { return Value::pointing(value.kind(), list_of(value).share(m)); });
  } else if (value.in(kChangeable)) {
    result = node(
        0, [value](Machine& m) { return Value::pointing(value.kind(), map_of(value).share(m)); });
  }
  return {result.node, -1, true, value, kinds(value.kind())};
}

Operand Compiler::fold(const Operand& whole, std::span<const Operand> parts) {
  if (!std::ranges::all_of(parts, &Operand::is_known)) return whole;
  Value value;
  bool flat = false;
  try_now([&] {
    value = whole.get(m_);
    flat = is_flat(m_, value);
  });
  return flat ? constant(value) : whole;
}

void Compiler::note_problem(uint32_t at, std::string_view message) {
  constexpr size_t kMostProblems = 20;
  auto& problems = program_.findings.problems;
  if (try_depth_ == 0 && problems.size() < kMostProblems)
    problems.push_back(program_.error_at(at, message).as(Error::Kind::kInvalid));
}

Operand Compiler::reference(const Syntax& syntax) {
  m_.at = syntax.at;
  switch (syntax.form) {
    case Form::kAbsent:
    case Form::kLiteral:
      return constant(syntax.value);
    case Form::kName:
      return name(syntax);
    case Form::kTemplate:
      return template_text(syntax);
    case Form::kArray:
    case Form::kSet:
    case Form::kMap:
      return collection(syntax);
    case Form::kLambda:
      return lambda(syntax);
    case Form::kUnary:
      return unary(syntax);
    case Form::kBinary:
      return binary(syntax);
    case Form::kLogical:
      return logical(syntax);
    case Form::kTernary:
    case Form::kElvis:
    case Form::kCoalesce:
      return choice(syntax);
    case Form::kAssign:
      return assign(syntax, false, true);
    case Form::kProperty:
    case Form::kIndex:
      return property(syntax);
    case Form::kMethod:
      return method(syntax);
    case Form::kFunction:
      return function(syntax);
    case Form::kInvoke:
      return invoke(expression(syntax.parts[0]), std::span(syntax.parts).subspan(1), syntax.at);
    default:
      break;
  }
  // A statement within an expression may be skipped, and cannot jump out of it.
  const Exits outer = std::exchange(exits_, {});
  scopes_->open_block();
  const Operand result = statement(syntax);
  scopes_->close_block();
  exits_ = outer;
  return result;
}

Operand Compiler::expression(const Syntax& syntax) { return materialize(reference(syntax)); }

Compiler::Operands Compiler::expressions(std::span<const Syntax> parts) {
  Operands all;
  for (const Syntax& part : parts) all.push_back(expression(part));
  return all;
}

}  // namespace penstock::script
