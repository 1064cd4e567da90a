#include "script/compile/compiler.h"
#include "script/eval/operators.h"
#include "script/values/collections.h"
#include "script/values/objects.h"

namespace penstock::script {
namespace {

using enum Kind;

// Takes in what one round of a loop gave. False if the loop ends, with `result` as its value.
bool goes_on(Value round, Value& result) {
  if (!round.is_jump() || round.is(kReturn)) result = round;
  return !round.is_jump() || round.is(kContinue);
}

Value exception_value(Machine& m, const Failure& failure) {
  auto* thrown = m.arena.allocate_array<Value>(2 + failure.message.size() / sizeof(Value));
  *thrown = failure.thrown;
  char* message = reinterpret_cast<char*>(thrown + 1);
  copy_bytes(message, failure.message);
  return Value::of_bytes({message, failure.message.size()}, kException);
}

}  // namespace

Operand Compiler::statement(const Syntax& syntax, bool is_last) {
  m_.at = syntax.at;
  switch (syntax.form) {
    case Form::kSequence:
      return sequence(syntax, is_last);
    case Form::kDeclare:
      return declare(syntax, is_last);
    case Form::kAssign:
      return assign(syntax, true, is_last);
    case Form::kIf:
      return if_statement(syntax);
    case Form::kSwitch:
      return switch_statement(syntax);
    case Form::kTry:
      return try_statement(syntax);
    case Form::kThrow:
    case Form::kReturn:
    case Form::kBreak:
    case Form::kContinue:
      return jump(syntax);
    case Form::kBlock:
    case Form::kLoop:
    case Form::kForEach: {
      scopes_->open_block();
      const Operand result = syntax.is(Form::kBlock)  ? sequence(syntax, true)
                             : syntax.is(Form::kLoop) ? loop(syntax)
                                                      : for_each(syntax);
      scopes_->close_block();
      return result;
    }
    default:
      return expression(syntax);
  }
}

Block Compiler::as_block(const Operand& statement) const {
  const auto found = blocks_.find(statement.node);
  return found != blocks_.end() ? found->second : Block{{{statement, -1}}};
}

Operand Compiler::sequence(const Syntax& syntax, bool is_last) {
  constexpr size_t kMostInlined = 8;
  Block block;
  Operand last = constant({});
  for (const Syntax& part : syntax.parts) {
    const bool ends = &part == &syntax.parts.back();
    last = statement(part, is_last && ends);
    if (last.node == nullptr && !ends) continue;
    Block inner = as_block(last);
    if (inner.statements.size() > kMostInlined) inner = {{{last, -1}}};
    block.statements.insert(block.statements.end(), inner.statements.begin(),
                            inner.statements.end());
  }
  if (syntax.parts.size() <= 1) return last;
  const Operand whole = node(last.kinds, [block](Machine& m) { return block.run(m); });
  blocks_[whole.node] = std::move(block);
  return whole;
}

Operand Compiler::if_statement(const Syntax& syntax) {
  struct Branch {
    Operand condition;
    Block body;
    uint32_t at;
  };
  std::vector<Branch> branches;
  for (size_t i = 0; i + 1 < syntax.parts.size(); i += 2) {
    branches.push_back({expression(syntax.parts[i]), as_block(statement(syntax.parts[i + 1])),
                        syntax.parts[i].at});
  }
  const Operand otherwise =
      syntax.parts.size() % 2 == 1 ? statement(syntax.parts.back()) : constant({});
  return node(kAnything, [branches, otherwise](Machine& m) {
    for (const Branch& branch : branches) {
      if (truth(m, branch.condition.get(m), branch.at)) return branch.body.run(m);
    }
    return otherwise.get(m);
  });
}

Block Compiler::loop_body(const Syntax& syntax) {
  const Exits outer = std::exchange(exits_, {exits_.may_return, true, true});
  Block body = as_block(statement(syntax));
  exits_ = outer;
  return body;
}

Operand Compiler::loop(const Syntax& syntax) {
  const Operand start = statement(syntax.parts[0]);
  const size_t first_node = program_.nodes.size();
  // A do-while's condition may read what its body declares.
  Block body = syntax.flag ? loop_body(syntax.parts[3]) : Block();
  const Operand condition =
      syntax.parts[1].is(Form::kAbsent) ? constant(Value::of(true)) : expression(syntax.parts[1]);
  const Operand step = expression(syntax.parts[2]);
  if (!syntax.flag) body = loop_body(syntax.parts[3]);
  return node(kAnything, [=, untested = syntax.flag, at = syntax.at,
                          cost = steps_since(first_node)](Machine& m) {
    Value result;
    start.get(m);
    for (bool runs = untested || truth(m, condition.get(m), at); runs;
         runs = truth(m, condition.get(m), at)) {
      m.at = at;
      m.spend(cost);
      if (!goes_on(body.run(m), result)) break;
      step.get(m);
    }
    return result;
  });
}

Operand Compiler::for_each(const Syntax& syntax) {
  const Operand source = expression(syntax.parts[1]).to_read();
  Variable& variable = writable(syntax.parts[0]);
  scopes_->mark_set(variable);
  const size_t first_node = program_.nodes.size();
  const Block body = loop_body(syntax.parts[2]);
  return node(kAnything, [=, slot = variable.slot, global = variable.is_global, at = syntax.at,
                          cost = steps_since(first_node)](Machine& m) {
    Value result;
    const Value collection = source.get(m);
    if (!collection.in(kCollections | kinds(kMap))) return result;
    const Items items(m, collection);
    for (uint64_t i = 0; i < items.size(); ++i) {
      m.at = at;
      m.spend(cost);
      (global ? m.globals : m.locals)[slot] = items[i];
      if (!goes_on(body.run(m), result)) break;
    }
    return result;
  });
}

Operand Compiler::switch_statement(const Syntax& syntax) {
  const Operand subject = expression(syntax.parts[0]);
  const Exits outer = std::exchange(exits_, {exits_.may_return, true, exits_.may_continue});
  Map* labels = Map::make(m_, 16, true);
  Value fallback;
  Operands bodies;
  for (const Syntax& branch : std::span(syntax.parts).subspan(1)) {
    const Value position = Value::of(static_cast<int32_t>(bodies.size()));
    if (branch.parts.size() == 1 && !std::exchange(fallback, position).is_null())
      fail("this switch already has a default");
    for (const Operand& label : expressions(std::span(branch.parts).subspan(1))) {
      if (!label.is_known || !labels->put(m_, label.value, position).is_null())
        fail("each case needs a value of its own");
    }
    bodies.push_back(statement(branch.parts[0]));
  }
  exits_ = outer;
  return node(kAnything, [=, falls = syntax.flag, at = syntax.at](Machine& m) {
    const Value value = subject.get(m);
    const Value first = labels->get(m, value, fallback);
    m.at = at;
    if (first.is_null()) fail("no case matches {}, and there is no default", describe(m, value));
    Value result;
    for (const Operand& body : std::span(bodies).subspan(first.integer())) {
      const Value outcome = body.get(m);
      if (outcome.is(kBreak)) break;
      result = outcome;
      if (!falls || outcome.is_jump()) break;
    }
    return result;
  });
}

Operand Compiler::try_statement(const Syntax& syntax) {
  const bool catches = !syntax.parts[2].is(Form::kAbsent);
  try_depth_ += catches ? 1 : 0;
  Operand body = statement(syntax.parts[0]);
  const auto any = [](Failure::Cause /*unused*/) { return true; };
  if (catches) {
    --try_depth_;
    scopes_->open_block();
    Variable& variable = scopes_->declare(syntax.parts[1].name, Syntax::Binding::kLet);
    scopes_->mark_set(variable);
    const Operand handler = statement(syntax.parts[2]);
    scopes_->close_block();
    body = node(kAnything, [=, slot = variable.slot](Machine& m) {
      const auto store = [&](const Failure& failure) {
        m.locals[slot] = exception_value(m, failure);
        return Value::make(kUndefined);
      };
      const Value result = guard(m, [&] { return body.get(m); }, any, store);
      return result.is(kUndefined) ? handler.get(m) : result;
    });
  }
  if (syntax.parts[3].is(Form::kAbsent)) return body;
  return node(kAnything, [=, last = statement(syntax.parts[3])](Machine& m) {
    std::optional<Failure> pending;
    const auto keep = [&](const Failure& failure) {
      pending = failure;
      return Value();
    };
    const Value result = guard(m, [&] { return body.get(m); }, any, keep);
    const Value returned = m.returned;
    const uint32_t at = m.at;
    if (const Value outcome = last.get(m); outcome.is_jump()) return outcome;
    m.returned = returned;
    m.at = at;
    if (pending) throw Failure(*pending);
    return result;
  });
}

Operand Compiler::jump(const Syntax& syntax) {
  if (syntax.is(Form::kBreak) || syntax.is(Form::kContinue)) {
    const bool breaks = syntax.is(Form::kBreak);
    if (!(breaks ? exits_.may_break : exits_.may_continue))
      fail("{} belongs in a loop", breaks ? "break" : "continue");
    return node(kAnything,
                [jump = Value::make(breaks ? kBreak : kContinue)](Machine&) { return jump; });
  }
  if (syntax.is(Form::kReturn) && !exits_.may_return)
    fail("return cannot stand within an expression");
  const Operand value = expression(syntax.parts[0]);
  if (syntax.is(Form::kThrow)) {
    return node(kAnything, [value, at = syntax.at](Machine& m) -> Value {
      const Value thrown = value.get(m);
      m.at = at;
      throw Failure{std::string(to_text(m, thrown).text()), Failure::Cause::kThrown, thrown};
    });
  }
  return node(kAnything, [value](Machine& m) {
    m.returned = value.get(m);
    return Value::make(kReturn);
  });
}

}  // namespace penstock::script
