#include "base/names.h"
#include "script/compile/compiler.h"
#include "script/eval/operators.h"
#include "script/library/method.h"
#include "script/values/collections.h"
#include "script/values/objects.h"

// object.name and object[key]: the items of maps and lists, and the getters of everything else.
namespace penstock::script {
namespace {

using enum Kind;

constexpr Kinds kIndexed = kLists | kinds(kBytes);

// The name of the method behind a property, such as ".getYear"; empty if those kinds have none.
std::string accessor(std::string_view property, Kinds owner, size_t arity) {
  for (const char* verb : {arity == 1 ? ".get" : ".set", ".is"}) {
    std::string name = verb + std::string(property);
    if (!property.empty()) name[name.size() - property.size()] = to_upper(property[0]);
    const auto fits = [&](const Method* method) {
      return method->arity == arity && (method->parameters[0] & owner) != 0;
    };
    if (std::ranges::any_of(find_overloads(name), fits)) return name;
  }
  return "";
}

std::string no_property_message(std::string_view property, Kinds owner, size_t arity) {
  std::vector<std::string> names = known_names(arity == 1 ? ".get" : ".set", owner);
  std::erase(names, "");
  for (std::string& name : names) name[0] = to_lower(name[0]);
  std::string suggestion = did_you_mean(property, names);
  if (const std::string method = closest_name(property, known_names(".", owner));
      suggestion.empty() && !method.empty()) {
    suggestion = fmt::format("did you mean {}()?", method);
  }
  return fmt::format("{} has no property {}{}{}{}",
                     class_name(static_cast<Kind>(std::bit_width(owner) - 1)), cite(property),
                     arity == 1 ? "" : " to set", suggestion.empty() ? "" : "; ", suggestion);
}

// Takes the object, and for a setter the value.
Value call_accessor(Machine& m, Value key, std::span<Value> arguments) {
  if (arguments[0].is_null())
    throw Failure{fmt::format("null has no property {}", cite(to_text(m, key).text())),
                  Failure::Cause::kNullOperand,
                  {}};
  m.spend(20);
  const Kinds owner = kinds(arguments[0].kind());
  const std::string_view property = to_text(m, key).text();
  m.spend_on_bytes(property.size());
  const std::string name = accessor(property, owner, arguments.size());
  if (name.empty())
    throw Failure{
        no_property_message(property, owner, arguments.size()), Failure::Cause::kUndefined, {}};
  return call_best(m, name, find_overloads(name), arguments);
}

Value get_property(Machine& m, Value object, Value key) {
  if (object.is(kMap)) return map_of(object).get(m, key);
  if (object.in(kLists) && key.is(kInt))
    return list_of(object).items()[checked_index(key.integer(), list_of(object).size())];
  if (object.in(kIndexed) && key.in(kNumbers))
    return Items(m, object)[checked_index(int_value(m, key), item_count(object))];
  return call_accessor(m, key, {&object, 1});
}

void set_property(Machine& m, Value object, Value key, Value value) {
  if (object.is(kMap)) {
    map_of(object).put(m, key, value);
  } else if (object.in(kLists) && key.in(kNumbers)) {
    list_of(object).replace(m, checked_index(int_value(m, key), item_count(object)), value);
  } else {
    std::array arguments{object, value};
    call_accessor(m, key, arguments);
  }
}

}  // namespace

// One ?. covers the rest of its chain.
bool Compiler::is_null_safe(const Syntax& syntax) {
  const bool in_chain =
      syntax.is(Form::kProperty) || syntax.is(Form::kIndex) || syntax.is(Form::kMethod);
  return in_chain && (syntax.flag || is_null_safe(syntax.parts[0]));
}

Operand Compiler::receiver(const Syntax& access) {
  const Syntax& object = access.parts[0];
  if (!access.flag) return reference(object);
  may_be_null_ = &object;
  const bool never_set = object.is(Form::kName) && !object.name.starts_with('$') &&
                         scopes_->assignments(object.name) == 0;
  return never_set ? constant({}) : reference(object);
}

Operand Compiler::property(const Syntax& syntax) {
  const bool tested = may_be_null_ == &syntax;
  const Operand owner = receiver(syntax);
  const Operand key = expression(syntax.parts[1]);
  if (owner.is_constant(kFields)) return field(key, !tested, syntax.at);
  const std::string_view named = key.is_constant(kText) ? key.value.text() : "";
  if (owner.is_constant(kSource) && named == "val") return source_value();
  if (owner.is_constant(kSource) && named == "parent") {
    return call(
        ".get",
        {field(constant(Value::of_text(kParentField)), true, syntax.at), constant(Value::of(0))},
        syntax.at);
  }
  if (owner.is_constant(kSource) && named == "fields") return constant(Value::make(kFields));
  const Operand object =
      owner.is_constant(kSource) && named == "system" ? owner : materialize(owner).to_read();
  const bool null_safe = is_null_safe(syntax);
  // As in JEXL, map.empty asks whether the map is empty, even if it has that key.
  if (!named.empty() &&
      ((object.kinds & kinds(kMap)) == 0 || (named == "empty" && syntax.is(Form::kProperty)))) {
    const std::string getter = accessor(named, object.kinds, 1);
    if (!getter.empty()) return call(getter, {object}, syntax.at, null_safe);
    if (object.kinds != kinds(kNull))
      note_problem(syntax.at, no_property_message(named, object.kinds, 1));
  }
  return fold(node(kAnything,
                   [object, key, null_safe, at = syntax.at](Machine& m) {
                     const Value value = object.get(m);
                     if (null_safe && value.is_null()) return value;
                     const Value index = key.get(m);
                     m.at = at;
                     return get_property(m, value, index);
                   }),
              std::array{object, key});
}

Operand Compiler::assign_property(const Syntax& syntax) {
  const Syntax& place = syntax.parts[0];
  const Operand given_object = reference(place.parts[0]);
  if (given_object.is_constant(kFields))
    fail("$src.fields cannot be changed; assign to a variable or to $tgt.val");
  const Operand object = materialize(given_object);
  const Operand key = expression(place.parts[1]);
  const Operand value = syntax.parts.size() > 1 ? expression(syntax.parts[1]) : constant({});
  if ((object.kinds & (kIndexed | kinds(kMap))) == 0 && key.is_constant(kText)) {
    if (object.is_constant(kTarget) && key.value.text() == "val" && syntax.op == Operator::kNone) {
      return write({.slot = Machine::kTargetSlot, .is_global = true}, value);
    }
    if (accessor(key.value.text(), object.kinds, 2).empty())
      note_problem(place.at, no_property_message(key.value.text(), object.kinds | kinds(kNull), 2));
  }
  return node(kAnything, [object, key, value, op = syntax.op, gives_old = syntax.flag,
                          at = syntax.at](Machine& m) {
    const Value given = value.get(m);
    const Value owner = object.get(m);
    const Value index = key.get(m);
    m.at = at;
    const Value old = op == Operator::kNone ? Value() : get_property(m, owner, index);
    const Value next = op == Operator::kNone        ? given
                       : op >= Operator::kIncrement ? apply(m, op, old)
                                                    : apply(m, op, old, given);
    set_property(m, owner, index, next);
    return gives_old ? old : next;
  });
}

}  // namespace penstock::script
