#pragma once

#include "script/script.h"

namespace penstock::script {

class Node {
 public:
  virtual ~Node() = default;
  virtual Value eval(Machine& m) const = 0;
};

// A compiled expression or statement. Constants and variables are read without a call.
// A statement may give kBreak, kContinue or kReturn, which those around it pass on or act on.
struct Operand {
  const Node* node = nullptr;
  int32_t slot = -1;
  bool is_known = false;  // `value` is the result; for a collection, the node gives a copy of it.
  Value value;
  Kinds kinds = kAnything;

  [[gnu::always_inline]] Value get(Machine& m) const {
    if (node != nullptr) return node->eval(m);
    return slot >= 0 ? m.locals[slot] : value;
  }
  bool is_constant(Kind kind) const { return is_known && value.is(kind); }
  // For a use that neither changes the value nor keeps it.
  Operand to_read() const { return is_known ? Operand{nullptr, -1, true, value, kinds} : *this; }
};

// Statements in a row. An assignment to a variable is made here, which spares it a node.
struct Block {
  struct Statement {
    Operand value;
    int32_t slot;  // Negative if the value is not stored.
  };

  [[gnu::always_inline]] Value run(Machine& m) const {
    Value result;
    for (const Statement& statement : statements) {
      result = statement.value.get(m);
      if (statement.slot >= 0) {
        m.locals[statement.slot] = result;
      } else if (result.is_jump()) {
        break;
      }
    }
    return result;
  }

  std::vector<Statement> statements;
};

struct Script::Program {
  std::string source;
  Machine constants;  // Holds literals and folded values, and never runs anything after that.
  std::vector<std::unique_ptr<Node>> nodes;
  Block body;
  size_t slots = 0;
  // The slots of the script's own frame that start with $src.val and with Findings::fields.
  int32_t value_slot = -1;
  std::vector<int32_t> field_slots;
  Findings findings;

  Error error_at(uint32_t offset, std::string_view message) const;
};

inline Value* make_frame(Value* slots, size_t count) {
  for (size_t i = 0; i < count; ++i) slots[i] = Value::make(Kind::kUndefined);
  return slots;
}

// Runs `body`, and if it fails in a way that `catches` accepts, runs `handler` instead.
Value guard(Machine& m, const auto& body, const auto& catches, const auto& handler) {
  constexpr int64_t kStepsPerCatch = 500;
  Value* const locals = m.locals;
  const int depth = m.depth;
  try {
    return body();
  } catch (const Failure& failure) {
    if (failure.cause >= Failure::Cause::kFinal || !catches(failure.cause)) throw;
    m.spend(kStepsPerCatch + 20L * (m.depth - depth));
    m.locals = locals;
    m.depth = depth;
    return handler(failure);
  }
}

}  // namespace penstock::script
