#pragma once

#include <map>
#include <memory>

#include "base/result.h"
#include "script/machine.h"

namespace penstock::script {

// What is known about a script's surroundings before any row is.
struct Environment {
  record::CellKind value_kind = record::CellKind::kText;    // Of $src.val.
  std::map<std::string, record::CellKind> field_kinds;      // By loose_name(); text if absent.
  std::map<std::string, std::string, std::less<>> secrets;  // For secret('NAME').
};

// What the compiler has learnt about a script.
struct Findings {
  struct Field {
    std::string name;
    bool required;  // False if the script allows for its absence, as with ?? or containsKey.
  };
  std::vector<Field> fields;
  bool uses_value = false;
  bool uses_all_fields = false;
  // Parts that fail whenever they are reached, such as a misspelt method.
  std::vector<Error> problems;
  std::vector<std::string> warnings;
};

// A compiled JEXL script. It is immutable, so threads may share it, each with its own Machine.
// Errors give the line, the column and the source line.
class Script {
 public:
  static constexpr size_t kMaxSourceBytes = 1 << 20;

  // Fails only on what JEXL's parser would refuse; see also Findings::problems.
  static Result<Script> compile(std::string_view source, const Environment& environment = {});

  const Findings& findings() const;

  // The cell and the machine's effects last until the machine runs something else.
  Result<record::Cell> run(Machine& m, const Row& row) const;
  // Runs it as a condition; null is false.
  Result<bool> test(Machine& m, const Row& row) const;

  struct Program;

 private:
  template <class Convert>
  auto evaluate(Machine& m, const Row& row, const Convert& convert) const
      -> Result<decltype(convert(Value()))>;

  std::shared_ptr<const Program> program_;
};

}  // namespace penstock::script
