#pragma once

#include <optional>

#include "script/compile/scopes.h"

namespace penstock::script {

// Turns Syntax into a tree of nodes with everything bound that can be. Its methods are spread over
// the files in this folder by subject.
class Compiler {
 public:
  Compiler(Script::Program& program, const Environment& environment)
      : program_(program), m_(program.constants), environment_(environment) {}

  void compile(const Syntax& script);

 private:
  using Form = Syntax::Form;
  using Operands = std::vector<Operand>;

  // Where the statement being compiled may jump to.
  struct Exits {
    bool may_return = false;
    bool may_break = false;
    bool may_continue = false;
  };

  // compiler.cc
  template <class Body>
  Operand node(Kinds result, Body body) {
    struct Closure final : Node {
      explicit Closure(Body&& given) : body(std::move(given)) {}
      Value eval(Machine& m) const override { return body(m); }
      Body body;
    };
    return {.node = program_.nodes.emplace_back(std::make_unique<Closure>(std::move(body))).get(),
            .kinds = result};
  }
  Operand constant(Value value);
  // Replaces `whole` by its value if all of `parts` are known.
  Operand fold(const Operand& whole, std::span<const Operand> parts);
  // Runs `attempt` now; if it fails, that is a problem of the script.
  template <class Attempt>
  bool try_now(const Attempt& attempt) {
    try {
      attempt();
      return true;
    } catch (const Failure& failure) {
      if (failure.cause < Failure::Cause::kFinal) note_problem(m_.at, failure.message);
    } catch (const Arena::Exhausted&) {  // NOLINT(bugprone-empty-catch): the run will report it.
    }
    return false;
  }
  void note_problem(uint32_t at, std::string_view message);
  // What running the nodes made since then costs.
  int64_t steps_since(size_t nodes) const {
    return 1 + static_cast<int64_t>(program_.nodes.size() - nodes) / 4;
  }
  // May give $src.fields as a constant, for the caller to look into.
  Operand reference(const Syntax& syntax);
  Operand expression(const Syntax& syntax);
  Operands expressions(std::span<const Syntax> parts);

  // statements.cc
  Operand statement(const Syntax& syntax, bool is_last = true);
  // The same statement, to be run without a call.
  Block as_block(const Operand& statement) const;
  Operand sequence(const Syntax& syntax, bool is_last);
  Operand if_statement(const Syntax& syntax);
  Block loop_body(const Syntax& syntax);
  Operand loop(const Syntax& syntax);
  Operand for_each(const Syntax& syntax);
  Operand switch_statement(const Syntax& syntax);
  Operand try_statement(const Syntax& syntax);
  Operand jump(const Syntax& syntax);

  // operations.cc
  Operand unary(Operator op, const Operand& operand, uint32_t at);
  Operand binary(Operator op, const Operand& left, const Operand& right, uint32_t at);
  template <Operator kOp>
  Operand quick_binary(const Operand& left, const Operand& right, uint32_t at);
  Operand unary(const Syntax& syntax);
  Operand binary(const Syntax& syntax);
  Operand logical(const Syntax& syntax);
  Operand choice(const Syntax& syntax);
  Operand collection(const Syntax& syntax);
  Operand template_text(const Syntax& syntax);

  // variables.cc
  Operand name(const Syntax& syntax);
  Operand read(const Variable& variable, const Syntax& syntax);
  Operand write(const Variable& variable, const Operand& value);
  Variable& writable(const Syntax& syntax);
  Operand define(const Syntax& place, const Syntax& value, bool is_statement, bool is_last);
  Operand declare(const Syntax& syntax, bool is_last);
  Operand assign(const Syntax& syntax, bool is_statement, bool is_last);
  Operand lambda(const Syntax& syntax, const Variable* own_name = nullptr);
  Operand invoke(const Operand& function, std::span<const Syntax> arguments, uint32_t at);

  // calls.cc
  Operand call(const std::string& name, Operands arguments, uint32_t at, bool null_safe = false);
  template <size_t kCount>
  Operand bound_call(const std::string& name, const std::vector<const struct Method*>& overloads,
                     const Operands& arguments, uint32_t at, bool null_safe);
  Operand method(const Syntax& syntax);
  Operand function(const Syntax& syntax);
  Operand secret(const Syntax& syntax);

  // properties.cc
  Operand receiver(const Syntax& access);
  Operand property(const Syntax& syntax);
  Operand assign_property(const Syntax& syntax);
  static bool is_null_safe(const Syntax& syntax);

  // fields.cc
  Operand global(int32_t slot, Kinds result);
  Operand source_value();
  Operand field(const Operand& name, bool required, uint32_t at);
  Operand has_field(const Operand& name, uint32_t at);
  size_t field_position(std::string_view name, bool required);
  std::optional<Operand> fields_method(const Syntax& syntax);
  Operand materialize(const Operand& operand);

  Script::Program& program_;
  Machine& m_;
  const Environment& environment_;
  std::optional<Scopes> scopes_;
  std::unordered_map<const Node*, Block> blocks_;  // For nodes that do no more than a Block would.
  Exits exits_;
  const Syntax* may_be_null_ = nullptr;  // The script tests this part for null.
  int try_depth_ = 0;
};

}  // namespace penstock::script
