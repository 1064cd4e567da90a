#include <simdjson.h>

#include "base/file.h"
#include "penstock/commands.h"
#include "penstock/output.h"
#include "script/trial.h"

namespace penstock::cli {
namespace {

constexpr size_t kMaxCasesBytes = 256 << 20;

Result<Exit> answer_cases(const std::string& path) {
  const auto cases =
      TRY_WITHIN(script::read_cases(TRY(read_file(path, kMaxCasesBytes))), "{}", path);
  script::Machine machine;
  for (const script::Case& each : cases) print(script::answer(machine, each));
  return Exit::kDone;
}

}  // namespace

Result<Exit> eval(const Options& options) {
  if (!options.cases.empty()) return answer_cases(options.cases);
  if (!options.script) return Error::invalid("give a script, or --cases");
  script::Trial::Input input{.value = options.value};
  if (!simdjson::validate_utf8(options.value.value_or("")))
    return Error::invalid("--val is not UTF-8");
  for (const std::string& field : options.fields) {
    const size_t mark = field.find('=');
    if (mark == std::string::npos || !simdjson::validate_utf8(field))
      return Error::invalid("--field takes NAME=VALUE, in UTF-8");
    input.fields.emplace_back(field.substr(0, mark), field.substr(mark + 1));
  }
  const script::Script script = TRY(script::Script::compile(*options.script));
  for (const std::string& warning : script.findings().warnings) say("warning: " + warning);
  const script::Trial trial(script, std::move(input));
  script::Machine machine;
  const Result<record::Cell> value = trial.run(machine);
  for (const script::Effect& effect : machine.effects) {
    std::string line = fmt::format("{}: {}", effect.is_event ? "event" : "info", effect.text);
    for (const auto& [key, text] : effect.parameters) line += fmt::format(" {}={}", key, text);
    say(line);
  }
  // The compiler's account of a problem has the suggestion.
  for (const Error& problem : script.findings().problems) {
    const auto place = [](const Error& error) {
      return error.message().substr(0, error.message().find(':'));
    };
    if (!value && place(problem) == place(value.error())) return problem.as(Error::Kind::kFatal);
    say("warning: " + problem.describe());
  }
  if (!value) return value.error();
  print(value->has_value() ? std::string(value->text()) : "null");
  return Exit::kDone;
}

}  // namespace penstock::cli
