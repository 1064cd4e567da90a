#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "script/compile/program.h"
#include "script/syntax/syntax.h"

namespace penstock::script {

struct Variable {
  int32_t slot = 0;
  Syntax::Binding binding = Syntax::Binding::kVar;
  bool is_global = false;  // Never declared. It is in the script's own frame, and lambdas share it.
  bool is_set = false;     // On every path to the place being compiled.
  Operand only_value;      // What is known of it, if the script assigns it just once.
};

// Gives each variable a slot in its function's frame, as the compiler walks the script.
class Scopes {
 public:
  struct Capture {
    int32_t from;  // In the enclosing function.
    int32_t to;
  };
  struct Frame {
    int32_t slots = 0;
    std::vector<Capture> captures;
  };

  explicit Scopes(const Syntax& script);

  void open_block() { functions_.back().blocks.emplace_back(); }
  void close_block();
  void open_function();
  Frame close_function();
  bool in_lambda() const { return functions_.size() > 1; }
  bool at_top() const { return !in_lambda() && functions_[0].blocks.size() == 1; }

  Variable& declare(const std::string& name, Syntax::Binding binding);
  // A name that nothing declares is a global.
  Variable& find(const std::string& name);
  int32_t reserve_global() { return add(functions_[0], {.is_global = true}).slot; }
  // Holds until the current block ends.
  void mark_set(Variable& variable);

  // How often the whole script declares or assigns the name.
  int assignments(const std::string& name) const;
  std::vector<std::string> assigned_names() const;

 private:
  using Names = std::unordered_map<std::string, Variable*>;
  struct Block {
    Names lexical;
    std::vector<Variable*> set;
  };
  struct Function {
    std::vector<Block> blocks;
    Names variables;
    Frame frame;
  };

  void count_assignments(const Syntax& syntax);
  Variable& add(Function& function, Variable variable);
  Variable* find_declared(const std::string& name, size_t level);

  std::deque<Variable> all_;
  std::vector<Function> functions_;
  Names globals_;
  std::map<std::string, int> assignments_;
};

}  // namespace penstock::script
