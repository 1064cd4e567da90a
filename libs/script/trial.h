#pragma once

#include <optional>
#include <string>

#include "script/script.h"

namespace penstock::script {

// A row given by hand, on which to try one script.
class Trial {
 public:
  using Text = std::optional<std::string>;  // Nothing stands for null.
  struct Input {
    Text value;
    std::vector<std::pair<std::string, Text>> fields;
    int64_t index = 0;
  };

  Trial(Script script, Input input);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  Result<record::Cell> run(Machine& m) const { return script_.run(m, row_); }

 private:
  Script script_;
  Input input_;
  record::Schema schema_;
  record::Table table_;
  std::vector<int> columns_;
  Row row_;
};

// A script, its input and what should come of it: one line of a JSON Lines file.
struct Case {
  std::string id;
  std::string source;
  Trial::Input input;
  std::string json;  // The whole line.
};
Result<std::vector<Case>> read_cases(std::string_view lines);

// Runs the case and gives a JSON object: `id`, then `value` or `error`, then `log` and `events`.
std::string answer(Machine& m, const Case& tried);

}  // namespace penstock::script
