#include "script/compile/scopes.h"

namespace penstock::script {

using Form = Syntax::Form;

Scopes::Scopes(const Syntax& script) {
  count_assignments(script);
  open_function();
  PENSTOCK_CHECK(reserve_global() == Machine::kTargetSlot);
}

void Scopes::count_assignments(const Syntax& syntax) {
  if (syntax.is(Form::kDeclare)) ++assignments_[syntax.name];
  const size_t place = syntax.is(Form::kTry) ? 1 : 0;
  if ((syntax.is(Form::kAssign) || syntax.is(Form::kForEach) || syntax.is(Form::kTry)) &&
      syntax.parts[place].is(Form::kName)) {
    ++assignments_[syntax.parts[place].name];
  }
  for (const Syntax& part : syntax.parts) count_assignments(part);
}

int Scopes::assignments(const std::string& name) const {
  const auto found = assignments_.find(name);
  return found == assignments_.end() ? 0 : found->second;
}

std::vector<std::string> Scopes::assigned_names() const {
  std::vector<std::string> names;
  for (const auto& [name, count] : assignments_) names.push_back(name);
  return names;
}

void Scopes::close_block() {
  for (Variable* variable : functions_.back().blocks.back().set) variable->is_set = false;
  functions_.back().blocks.pop_back();
}

void Scopes::open_function() {
  functions_.emplace_back();
  open_block();
}

Scopes::Frame Scopes::close_function() {
  close_block();
  Frame frame = std::move(functions_.back().frame);
  functions_.pop_back();
  return frame;
}

Variable& Scopes::add(Function& function, Variable variable) {
  constexpr int kMostVariables = 4096;
  if (function.frame.slots == kMostVariables)
    fail("a function may have at most {} variables", kMostVariables);
  variable.slot = function.frame.slots++;
  return all_.emplace_back(variable);
}

Variable& Scopes::declare(const std::string& name, Syntax::Binding binding) {
  Function& function = functions_.back();
  const auto has_it = [&](const Block& block) { return block.lexical.contains(name); };
  const bool is_var = binding == Syntax::Binding::kVar;
  if (is_var ? std::any_of(function.blocks.begin(), function.blocks.end(), has_it)
             : has_it(function.blocks.back())) {
    fail("{} is already declared", cite(name));
  }
  Variable*& known = (is_var ? function.variables : function.blocks.back().lexical)[name];
  if (known == nullptr) known = &add(function, {.binding = binding});
  return *known;
}

Variable* Scopes::find_declared(const std::string& name, size_t level) {
  Function& function = functions_[level];
  for (auto block = function.blocks.rbegin(); block != function.blocks.rend(); ++block) {
    if (const auto found = block->lexical.find(name); found != block->lexical.end())
      return found->second;
  }
  if (const auto found = function.variables.find(name); found != function.variables.end())
    return found->second;
  const Variable* outer = level == 0 ? nullptr : find_declared(name, level - 1);
  if (outer == nullptr) return nullptr;
  Variable& copy = add(function, *outer);
  function.frame.captures.push_back({outer->slot, copy.slot});
  return function.variables[name] = &copy;
}

Variable& Scopes::find(const std::string& name) {
  if (Variable* declared = find_declared(name, functions_.size() - 1)) return *declared;
  Variable*& global = globals_[name];
  if (global == nullptr) global = &add(functions_[0], {.is_global = true});
  return *global;
}

void Scopes::mark_set(Variable& variable) {
  if (!std::exchange(variable.is_set, true))
    functions_.back().blocks.back().set.push_back(&variable);
}

}  // namespace penstock::script
