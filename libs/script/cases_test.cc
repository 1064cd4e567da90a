#include <simdjson.h>

#include <set>

#include "base/testing.h"
#include "script/trial.h"

// Every answer in cases/ is Commons JEXL's own; see tools/jexl.
namespace penstock::script {
namespace {

using testing::must;

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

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

TEST(ScriptCases, AnswerAsCommonsJexlDoes) {
  Machine m;
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator("script/cases")) {
    for (const Case& each : must(read_cases(read_file(file.path())))) {
      const std::string got = answer(m, each);
      if (outcome(got, "value") != outcome(each.json, "want"))
        ADD_FAILURE() << each.json << "\n  gave " << got;
      ++count;
    }
  }
  EXPECT_GT(count, 2000);
}

}  // namespace
}  // namespace penstock::script
