#include <alloca.h>

#include "base/names.h"
#include "script/compile/compiler.h"
#include "script/eval/operators.h"
#include "script/values/objects.h"

namespace penstock::script {
namespace {

using enum Kind;

constexpr Kinds kSurroundings = kinds(kSource, kFields, kTarget, kContext);
constexpr std::array<std::pair<std::string_view, Kind>, 3> kBuiltIns{
    {{"$src", kSource}, {"$tgt", kTarget}, {"$ctx", kContext}}};

struct Code {
  Operand body;
  Scopes::Frame frame;
  size_t parameters;  // They have the first slots.
  int64_t cost;
};

struct Closure {
  const Code* code;
  const Value* captured;
};

Value call_closure(Machine& m, const Closure& closure, std::span<const Operand> arguments,
                   uint32_t at) {
  const Code& code = *closure.code;
  const size_t slots = code.frame.slots;
  Value* frame = make_frame(static_cast<Value*>(alloca(sizeof(Value) * (slots + 1))), slots);
  for (size_t i = 0; i < std::max(code.parameters, arguments.size()); ++i) {
    const Value argument = i < arguments.size() ? arguments[i].get(m) : Value();
    if (i < code.parameters) frame[i] = argument;
  }
  for (size_t i = 0; i < code.frame.captures.size(); ++i)
    frame[code.frame.captures[i].to] = closure.captured[i];
  m.at = at;
  ++m.depth;
  m.descend();
  m.spend(code.cost);
  Value* const outer = std::exchange(m.locals, frame);
  const Value result = code.body.get(m);
  m.locals = outer;
  --m.depth;
  return result.is_jump() ? m.returned : result;
}

}  // namespace

Operand Compiler::name(const Syntax& syntax) {
  if (scopes_->assignments(syntax.name) == 0) {
    for (const auto& [known, kind] : kBuiltIns) {
      if (known == syntax.name) return constant(Value::make(kind));
    }
    std::vector<std::string> names =
        program_.findings.problems.empty() ? scopes_->assigned_names() : std::vector<std::string>();
    for (const auto& [known, kind] : kBuiltIns) names.emplace_back(known);
    std::string suggestion = did_you_mean(syntax.name, names);
    if (suggestion.empty() && is_upper(syntax.name[0]))
      suggestion =
          fmt::format("put a text in quotes, or call a class's method as {}:name()", syntax.name);
    note_problem(syntax.at, fmt::format("{} is not defined; {}", cite(syntax.name),
                                        suggestion.empty() ? "put a text in quotes" : suggestion));
  }
  return read(scopes_->find(syntax.name), syntax);
}

Operand Compiler::read(const Variable& variable, const Syntax& syntax) {
  const Operand& known = variable.only_value;
  if (variable.is_set && known.is_known && known.node == nullptr) return known;
  if (variable.is_set && !(variable.is_global && scopes_->in_lambda()))
    return {.slot = variable.slot, .kinds = known.kinds};
  return node(kAnything, [slot = variable.slot, global = variable.is_global, name = syntax.name,
                          at = syntax.at](Machine& m) {
    const Value value = (global ? m.globals : m.locals)[slot];
    if (!value.is(kUndefined)) return value;
    m.at = at;
    throw Failure{fmt::format("{} is not defined", cite(name)), Failure::Cause::kUndefined, {}};
  });
}

Operand Compiler::write(const Variable& variable, const Operand& value) {
  const Operand whole = node(
      value.kinds, [value, slot = variable.slot,
                    frame = variable.is_global ? &Machine::globals : &Machine::locals](Machine& m) {
        const Value result = value.get(m);
        (m.*frame)[slot] = result;
        return result;
      });
  if (!variable.is_global || !scopes_->in_lambda())
    blocks_[whole.node] = {{{value, variable.slot}}};
  return whole;
}

Variable& Compiler::writable(const Syntax& syntax) {
  m_.at = syntax.at;
  if (syntax.is(Form::kDeclare)) return scopes_->declare(syntax.name, syntax.binding);
  Variable& variable = scopes_->find(syntax.name);
  if (variable.binding == Syntax::Binding::kConst) fail("{} is a constant", cite(syntax.name));
  return variable;
}

Operand Compiler::define(const Syntax& place, const Syntax& value, bool is_statement,
                         bool is_last) {
  Variable& variable = writable(place);
  Operand given =
      value.is(Form::kLambda) && !variable.is_global ? lambda(value, &variable) : reference(value);
  const bool is_only = is_statement && scopes_->assignments(place.name) == 1;
  // An alias such as `var f = $src.fields` is followed by the compiler, and needs no slot.
  const bool is_alias =
      is_only && !is_last && scopes_->at_top() && given.is_known && given.value.in(kSurroundings);
  if (!is_alias) given = materialize(given);
  if (is_statement) scopes_->mark_set(variable);
  if (is_only) variable.only_value = given;
  return is_alias ? constant({}) : write(variable, given);
}

Operand Compiler::declare(const Syntax& syntax, bool is_last) {
  if (!syntax.parts.empty()) return define(syntax, syntax.parts[0], true, is_last);
  Variable& variable = writable(syntax);
  scopes_->mark_set(variable);
  return node(kAnything,
              [slot = variable.slot, keeps = syntax.binding == Syntax::Binding::kVar](Machine& m) {
                if (!keeps || m.locals[slot].is(kUndefined)) m.locals[slot] = {};
                return m.locals[slot];
              });
}

Operand Compiler::assign(const Syntax& syntax, bool is_statement, bool is_last) {
  const Syntax& place = syntax.parts[0];
  if (place.is(Form::kProperty) || place.is(Form::kIndex)) return assign_property(syntax);
  if (!place.is(Form::kName)) fail("only a variable, a property or an item can be assigned");
  if (syntax.op == Operator::kNone) return define(place, syntax.parts[1], is_statement, is_last);
  const Variable& variable = writable(place);
  const Operand before = read(variable, place);
  if (syntax.parts.size() > 1)
    return write(variable, binary(syntax.op, before, expression(syntax.parts[1]), syntax.at));
  return node(kNumbers, [before, slot = variable.slot, global = variable.is_global, op = syntax.op,
                         gives_old = syntax.flag, at = syntax.at](Machine& m) {
    const Value old = before.get(m);
    m.at = at;
    const Value next =
        old.is(kInt)
            ? Value::of(static_cast<int32_t>(old.integer() + (op == Operator::kIncrement ? 1 : -1)))
            : apply(m, op, old);
    (global ? m.globals : m.locals)[slot] = next;
    return gives_old ? old : next;
  });
}

Operand Compiler::lambda(const Syntax& syntax, const Variable* own_name) {
  const Exits outer = std::exchange(exits_, {.may_return = true});
  const size_t first_node = program_.nodes.size();
  const size_t parameters = syntax.parts.size() - 1;
  scopes_->open_function();
  for (size_t i = 0; i < parameters; ++i) {
    Variable& parameter = writable(syntax.parts[i]);
    if (parameter.is_set) fail("{} is already a parameter", cite(syntax.parts[i].name));
    scopes_->mark_set(parameter);
  }
  Code code{.body = statement(syntax.parts.back()),
            .frame = scopes_->close_function(),
            .parameters = parameters};
  code.cost = steps_since(first_node) + code.frame.slots / 4;
  exits_ = outer;
  return node(kinds(kFunction), [code = std::move(code),
                                 own_slot = own_name != nullptr ? own_name->slot : -1](Machine& m) {
    auto* captured = m.arena.allocate_array<Value>(code.frame.captures.size());
    const Value closure = Value::pointing(kFunction, m.arena.make(Closure{&code, captured}));
    for (const Scopes::Capture& capture : code.frame.captures)
      *captured++ = capture.from == own_slot ? closure : m.locals[capture.from];
    return closure;
  });
}

Operand Compiler::invoke(const Operand& function, std::span<const Syntax> arguments, uint32_t at) {
  return node(kAnything, [function, given = expressions(arguments), at](Machine& m) {
    const Value callee = function.get(m);
    m.at = at;
    if (!callee.is(kFunction)) fail("{} is not a function", describe(m, callee));
    return call_closure(m, *callee.pointer<const Closure>(), given, at);
  });
}

}  // namespace penstock::script
