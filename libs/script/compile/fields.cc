#include "base/names.h"
#include "script/compile/compiler.h"
#include "script/values/cells.h"

// $src.val and $src.fields. Knowing which fields a script reads spares decoding the others.
namespace penstock::script {
namespace {

using enum Kind;

int find_column(Machine& m, Value name, uint32_t at) {
  if (!name.is(kText)) return -1;
  m.at = at;
  m.spend(10 + name.extra() / 4);
  const std::vector<int>& columns = m.row->schema->find(name.text());
  if (columns.size() > 1) fail("{} could mean more than one column", cite(name.text()));
  return columns.empty() ? -1 : columns[0];
}

}  // namespace

Operand Compiler::global(int32_t slot, Kinds result) {
  if (!scopes_->in_lambda()) return {.slot = slot, .kinds = result};
  return node(result, [slot](Machine& m) { return m.globals[slot]; });
}

Operand Compiler::source_value() {
  program_.findings.uses_value = true;
  if (program_.value_slot < 0) program_.value_slot = scopes_->reserve_global();
  return global(program_.value_slot, kinds_of_cell(environment_.value_kind));
}

size_t Compiler::field_position(std::string_view name, bool required) {
  auto& fields = program_.findings.fields;
  m_.spend(static_cast<int64_t>(fields.size() / 16));
  const size_t position = std::ranges::find(fields, name, &Findings::Field::name) - fields.begin();
  if (position == fields.size()) {
    fields.push_back({std::string(name), true});
    program_.field_slots.push_back(scopes_->reserve_global());
  }
  // One test for a field's absence covers every use of it.
  fields[position].required &= required;
  return position;
}

Operand Compiler::field(const Operand& name, bool required, uint32_t at) {
  if (!name.is_constant(kText)) {
    program_.findings.uses_all_fields = true;
    return node(kAnything, [name, at](Machine& m) {
      return column_value(m, find_column(m, name.get(m), at));
    });
  }
  const auto declared = environment_.field_kinds.find(loose_name(name.value.text()));
  const size_t position = field_position(name.value.text(), required);
  return global(program_.field_slots[position],
                kinds_of_cell(declared == environment_.field_kinds.end() ? record::CellKind::kText
                                                                         : declared->second));
}

Operand Compiler::has_field(const Operand& name, uint32_t at) {
  if (!name.is_constant(kText)) {
    return node(kinds(kBoolean),
                [name, at](Machine& m) { return Value::of(find_column(m, name.get(m), at) >= 0); });
  }
  return node(kinds(kBoolean), [position = field_position(name.value.text(), false)](Machine& m) {
    return Value::of(m.row->columns[position] >= 0);
  });
}

std::optional<Operand> Compiler::fields_method(const Syntax& syntax) {
  const bool tested = may_be_null_ == &syntax;
  const size_t count = syntax.parts.size() - 1;
  if (syntax.name == "get" && count == 1)
    return field(expression(syntax.parts[1]), !tested, syntax.at);
  if (syntax.name == "containsKey" && count == 1)
    return has_field(expression(syntax.parts[1]), syntax.at);
  if (syntax.name.starts_with("put") || syntax.name == "remove" || syntax.name == "replace" ||
      syntax.name == "clear") {
    fail("$src.fields cannot be changed; assign to a variable or to $tgt.val");
  }
  if (syntax.name != "getOrDefault" || count != 2) return std::nullopt;
  const Operand name = expression(syntax.parts[1]);
  const Operand otherwise = expression(syntax.parts[2]);
  program_.findings.uses_all_fields |= !name.is_constant(kText);
  if (name.is_constant(kText)) field_position(name.value.text(), false);
  return node(kAnything, [name, otherwise, at = syntax.at](Machine& m) {
    const int column = find_column(m, name.get(m), at);
    const Value fallback = otherwise.get(m);
    return column < 0 ? fallback : column_value(m, column);
  });
}

// For a use that the compiler cannot follow.
Operand Compiler::materialize(const Operand& operand) {
  if (!operand.is_constant(kFields) && !operand.is_constant(kSource)) return operand;
  program_.findings.uses_all_fields = true;
  if (operand.is_constant(kFields))
    return node(kinds(kMap), [](Machine& m) { return all_fields(m); });
  program_.findings.uses_value = true;
  return operand;
}

}  // namespace penstock::script
