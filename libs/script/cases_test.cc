#include <simdjson.h>

#include <set>

#include "base/file.h"
#include "base/testing.h"
#include "script/trial.h"

// Every answer in cases/ is Commons JEXL's own; see tools/jexl.
namespace penstock::script {
namespace {

using testing::must;

// The parts of a case or of an answer that must agree.
std::string outcome(const std::string& json, const char* value_key) {
  simdjson::dom::parser parser;
  const simdjson::dom::element all = parser.parse(json);
  std::string text =
      all["error"].error() == simdjson::SUCCESS ? "error" : simdjson::minify(all[value_key]);
  if (simdjson::dom::array log; all["log"].get(log) == simdjson::SUCCESS) {
    for (const auto line : log) text += " log " + simdjson::minify(line);
  }
  if (simdjson::dom::array events; all["events"].get(events) == simdjson::SUCCESS) {
    for (const auto event : events) {
      std::set<std::string> parameters;
      for (const auto parameter : event["params"].get_object())
        parameters.insert(simdjson::minify(parameter));
      text += " event " + simdjson::minify(event["name"]) + ::testing::PrintToString(parameters);
    }
  }
  return text;
}

std::set<std::string> known_differences() {
  std::set<std::string> ids;
  std::ifstream file("script/known_differences.txt");
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line.starts_with('#') ? "" : line);
    for (std::string id; words >> id;) ids.insert(id);
  }
  return ids;
}

TEST(ScriptCases, AnswerAsCommonsJexlDoes) {
  const std::set<std::string> known = known_differences();
  Machine m;
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator("script/cases")) {
    for (const Case& each : must(read_cases(must(read_file(file.path(), 1 << 20))))) {
      const std::string got = answer(m, each);
      const bool differs = outcome(got, "value") != outcome(each.json, "want");
      EXPECT_EQ(differs, known.contains(each.id)) << each.json << "\n  gave " << got;
      ++count;
    }
  }
  EXPECT_GT(count, 2000);
}

}  // namespace
}  // namespace penstock::script
