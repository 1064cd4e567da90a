#include <unistd.h>

#include "penstock/commands.h"
#include "penstock/engine.h"
#include "penstock/output.h"
#include "record/packed.h"
#include "runtime/corrections.h"

namespace penstock::cli {
namespace {

std::string record_json(const v1::Failure& failure, const v1::Input& input) {
  if (failure.cells().empty()) return json_string(failure.text());
  std::string members;
  for (int column = 0; const record::Cell cell : record::unpack_all(failure.cells())) {
    members += (column > 0 ? "," : "") + json_string(input.columns(column)) + ":" +
               runtime::cell_json(cell);
    ++column;
  }
  return "{" + members + "}";
}

std::string failure_json(const v1::Failure& failure, const v1::Plan& plan) {
  const v1::Input& input = plan.inputs(failure.input());
  return fmt::format(
      R"({{"run":{},"connection":{},"section":{},"row":{},"input":{},"line":{},"field":{},"reason":{},"written":{},"record":{}}})",
      json_string(failure.run()), json_string(plan.connection().name()),
      json_string(failure.section()), failure.row(), json_string(input.name()), failure.line(),
      json_string(failure.field()), json_string(failure.reason()), failure.written(),
      record_json(failure, input));
}

}  // namespace

Result<Exit> list_failures(const Options& options) {
  const auto engine = TRY(Engine::open_existing(options.state));
  const runtime::Runs& history = engine->api().history();
  v1::Plan plan;
  size_t shown = 0;
  TRY(history.failures().each(
      options.run.empty() ? "" : TRY(engine->api().find(options.run)).id(),
      [&](const v1::Failure& failure) -> Result<bool> {
        if (plan.run() != failure.run()) plan = TRY(history.plan(failure.run()));
        const v1::Input& input = plan.inputs(failure.input());
        const std::string line =
            options.json
                ? failure_json(failure, plan)
                : printable(fmt::format("run {}: {}: {}\n  record: {}", failure.run(), input.name(),
                                        runtime::describe(failure), record_json(failure, input)));
        return print(line) && ++shown != options.limit;
      }));
  if (shown == 0 && !options.json) say("There are no failures.");
  return Exit::kDone;
}

Result<Exit> export_failures(const Options& options) {
  const auto engine = TRY(Engine::open_existing(options.state));
  const std::string run = TRY(engine->api().find(options.run)).id();
  const bool to_file = !options.output.empty() && options.output != "-";
  // An earlier export may hold someone's corrections.
  File out = TRY(to_file ? File::open(options.output, O_WRONLY | O_CREAT | O_EXCL)
                         : File::duplicate(STDOUT_FILENO, "standard output"));
  const int64_t count = TRY(runtime::export_failures(engine->api().history(), run, out));
  say(fmt::format("Exported {} record{}. Correct them, then: penstock rerun {} --failed --input {}",
                  count, count == 1 ? "" : "s", run, to_file ? options.output : "FILE"));
  return Exit::kDone;
}

Result<Exit> discard_failures(const Options& options) {
  const auto engine = TRY(Engine::open_existing(options.state));
  const std::string run = TRY(engine->api().find(options.run)).id();
  const int64_t count =
      TRY(engine->api().history().failures().close(run, [&](const v1::Failure& failure) {
        return !options.row || failure.row() == *options.row;
      }));
  if (count == 0 && options.row)
    return Error::invalid("run {} has no open failure in row {}", run, *options.row);
  say(fmt::format("Discarded {} failure{}.", count, count == 1 ? "" : "s"));
  return Exit::kDone;
}

}  // namespace penstock::cli
