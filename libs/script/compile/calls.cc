#include "base/names.h"
#include "script/compile/compiler.h"
#include "script/library/method.h"
#include "script/values/collections.h"

namespace penstock::script {
namespace {

using enum Kind;

// With `narrowing`, any number may turn out to suit any other.
bool may_fit(const Method& method, const std::vector<Operand>& arguments, bool narrowing) {
  if (!method.takes(arguments.size())) return false;
  for (size_t i = 0; i < method.arity; ++i) {
    const Kinds given = arguments[i].kinds;
    if ((method.parameters[i] &
         (narrowing && (given & kNumbers) != 0 ? given | kinds(kInt, kFloat) : given)) == 0)
      return false;
  }
  return true;
}

}  // namespace

// Tries the first overload inline, which nearly always fits.
template <size_t kCount>
Operand Compiler::bound_call(const std::string& name, const Overloads& overloads,
                             const Operands& arguments, uint32_t at, bool null_safe) {
  std::array<Operand, kCount> fixed;
  std::copy_n(arguments.begin(), kCount, fixed.begin());
  return node(0, [fixed, at, null_safe, first = *overloads[0], name, overloads](Machine& m) {
    // Not a plain array, which would first be zeroed.
    alignas(Value) std::byte storage[kCount * sizeof(Value)];
    const std::span<Value, kCount> values(reinterpret_cast<Value*>(storage), kCount);
    bool fits = true;
#pragma GCC unroll 4
    for (size_t i = 0; i < kCount; ++i) {
      values[i] = fixed[i].get(m);
      if (i == 0 && null_safe && values[0].is_null()) return Value();
      fits &= values[i].in(first.parameters[i]);
    }
    m.at = at;
    return fits ? first.call(first, m, values.data(), kCount)
                : call_best(m, name, overloads, values);
  });
}

Operand Compiler::call(const std::string& name, Operands arguments, uint32_t at, bool null_safe) {
  Overloads overloads;
  for (const bool narrowing : {false, true}) {
    for (const Method* method : find_overloads(name)) {
      if (may_fit(*method, arguments, true) && may_fit(*method, arguments, false) != narrowing)
        overloads.push_back(method);
    }
  }
  Kinds result = null_safe ? kinds(kNull) : 0;
  for (const Method* method : overloads) result |= method->result;
  const bool pure = !overloads.empty() && std::ranges::all_of(overloads, &Method::pure);
  const bool all_known = std::ranges::all_of(arguments, &Operand::is_known);
  m_.at = at;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (pure && (result & kinds(kList, kArray, kSet, kMap)) == 0)
      arguments[i] = arguments[i].to_read();
    const Value value = arguments[i].value;
    if (overloads.empty() || (pure && all_known) || !arguments[i].is_known ||
        i >= overloads[0]->arity || !value.in(overloads[0]->parameters[i]))
      continue;
    try_now([&] { overloads[0]->vet(m_, i, value); });
  }
  if (overloads.empty()) {
    std::vector<Kinds> given;
    for (const Operand& argument : arguments) given.push_back(argument.kinds);
    note_problem(at, no_overload_message(name, given));
  }

  Operand whole;
  switch (overloads.empty() ? 0 : arguments.size()) {
    case 1:
      whole = bound_call<1>(name, overloads, arguments, at, null_safe);
      break;
    case 2:
      whole = bound_call<2>(name, overloads, arguments, at, null_safe);
      break;
    case 3:
      whole = bound_call<3>(name, overloads, arguments, at, null_safe);
      break;
    default:
      whole = node(0, [=](Machine& m) {
        const std::span values(m.arena.allocate_array<Value>(arguments.size()), arguments.size());
        for (size_t i = 0; i < values.size(); ++i) {
          values[i] = arguments[i].get(m);
          if (i == 0 && null_safe && values[0].is_null()) return Value();
        }
        m.at = at;
        return call_best(m, name, overloads, values);
      });
  }
  whole.kinds = overloads.empty() ? kAnything : result;
  return pure ? fold(whole, arguments) : whole;
}

Operand Compiler::method(const Syntax& syntax) {
  const bool tested = may_be_null_ == &syntax;
  const Operand object = receiver(syntax);
  if (tested) may_be_null_ = &syntax;
  if (object.is_constant(kFields)) {
    if (const auto direct = fields_method(syntax)) return *direct;
  }
  if (object.is_constant(kSource) && syntax.parts.size() == 1) {
    if (syntax.name == "getVal") return source_value();
    if (syntax.name == "getFields") return constant(Value::make(kFields));
  }
  const auto rest = std::span(syntax.parts).subspan(1);
  if (object.kinds == kinds(kMap) && find_overloads("." + syntax.name).empty()) {
    return invoke(call(".get", {object, constant(m_.text(syntax.name))}, syntax.at), rest,
                  syntax.at);
  }
  Operands arguments = expressions(rest);
  arguments.insert(arguments.begin(), materialize(object));
  return call("." + syntax.name, std::move(arguments), syntax.at, is_null_safe(syntax));
}

Operand Compiler::function(const Syntax& syntax) {
  if (scopes_->assignments(syntax.name) > 0) {
    const Variable& variable = scopes_->find(syntax.name);
    const bool may_be_function = (variable.only_value.kinds & kinds(kFunction)) != 0 &&
                                 (variable.is_set || !variable.is_global);
    if (may_be_function || find_overloads(syntax.name).empty())
      return invoke(read(variable, syntax), syntax.parts, syntax.at);
  }
  return syntax.name == "secret" ? secret(syntax)
                                 : call(syntax.name, expressions(syntax.parts), syntax.at);
}

// The value is opaque: it serves as a key, and shows as nothing but the word "secret".
Operand Compiler::secret(const Syntax& syntax) {
  const Operands arguments = expressions(syntax.parts);
  m_.at = syntax.at;
  if (arguments.size() != 1 || !arguments[0].is_constant(kText))
    fail("secret takes one name, in quotes");
  const auto found = environment_.secrets.find(arguments[0].value.text());
  if (found == environment_.secrets.end())
    fail("the connection's `secrets` has no {}", cite(arguments[0].value.text()));
  return constant(Value::of_bytes(m_.arena.copy(found->second), kSecret));
}

}  // namespace penstock::script
