// penstock-script-bench FILE
// Times each script on its rows, which are adjacent and share an id. See scripts.py.
#include <chrono>
#include <deque>
#include <fstream>
#include <iostream>
#include <sstream>

#include "script/trial.h"

namespace penstock::script {
namespace {

constexpr int kRounds = 15;
constexpr std::chrono::milliseconds kRoundTime(40);

// The median of several rounds, as on the Java side.
double nanoseconds_each(Machine& m, const std::deque<Trial>& trials) {
  std::vector<double> rounds;
  while (rounds.size() < kRounds) {
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double, std::nano> spent{};
    double count = 0;
    for (; spent < kRoundTime; spent = std::chrono::steady_clock::now() - start) {
      for (const Trial& trial : trials) count += trial.run(m) ? 1 : 0;
    }
    rounds.push_back(spent.count() / count);
  }
  std::sort(rounds.begin(), rounds.end());
  return rounds[kRounds / 2];
}

Result<void> time_cases(const char* path) {
  std::ostringstream lines;
  lines << std::ifstream(path).rdbuf();
  const std::vector<Case> cases = TRY(read_cases(lines.str()));
  Machine m;
  for (auto next = cases.begin(); next != cases.end();) {
    const std::string& id = next->id;
    const Script script = TRY(Script::compile(next->source));
    std::deque<Trial> trials;
    std::string values;
    for (; next != cases.end() && next->id == id; ++next) {
      const record::Cell value = TRY(trials.emplace_back(script, next->input).run(m));
      values +=
          (values.empty() ? "" : ",") + (value.has_value() ? json_string(value.text()) : "null");
    }
    fmt::print("{{\"id\":{},\"nanoseconds\":{},\"values\":[{}]}}\n", json_string(id),
               nanoseconds_each(m, trials), values);
  }
  return {};
}

}  // namespace
}  // namespace penstock::script

int main(int argc, char** argv) {
  const auto outcome = argc == 2 ? penstock::script::time_cases(argv[1])
                                 : penstock::Error::invalid("usage: penstock-script-bench FILE");
  if (!outcome) std::cerr << outcome.error().describe() << '\n';
  return outcome ? 0 : 1;
}
