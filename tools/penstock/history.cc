#include <google/protobuf/util/time_util.h>

#include <filesystem>

#include "formats/packed.h"
#include "penstock/commands.h"
#include "penstock/engine.h"
#include "penstock/output.h"

// The commands that look back at runs.
namespace penstock::cli {
namespace {

using google::protobuf::util::TimeUtil;

Result<std::unique_ptr<Engine>> open_existing(const Options& options) {
  if (std::error_code ignored; !std::filesystem::exists(options.state, ignored)) {
    return Error::invalid("there is no state folder {}, so no runs", options.state)
        .hint("--state names another");
  }
  return Engine::open(options.state);
}

std::string to_seconds(const google::protobuf::Timestamp& time) {
  return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(time.seconds()));
}

std::string record_json(const v1::Failure& failure, const v1::Input& input) {
  if (failure.cells().empty()) return json_string(failure.text());
  std::string members;
  for (int column = 0; const record::Cell cell : formats::unpack_all(failure.cells())) {
    members += (column > 0 ? "," : "") + json_string(input.columns(column)) + ":" +
               (cell.has_value() ? json_string(cell.text()) : "null");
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

Result<Exit> list_runs(const Options& options) {
  const auto runs = TRY(TRY(open_existing(options))
                            ->api()
                            .list(options.connection, options.limit > 0 ? options.limit : 20));
  std::vector<std::vector<std::string>> rows{
      {"run", "connection", "state", "started", "seconds", "read", "failures"}};
  for (const v1::Run& run : runs) {
    if (options.json) print(to_json(run));
    const double seconds =
        static_cast<double>(TimeUtil::DurationToMilliseconds(run.ended() - run.started())) / 1000;
    rows.push_back(
        {run.id(), run.connection(), runtime::describe(run.state()), to_seconds(run.started()),
         run.has_ended() ? fmt::format("{:.2f}", seconds) : "",
         std::to_string(run.sections(0).counters().processed()), std::to_string(run.failures())});
  }
  if (!options.json) print(to_table(rows, 4));
  return Exit::kDone;
}

Result<Exit> show_logs(const Options& options) {
  const auto engine = TRY(open_existing(options));
  const v1::Run run = TRY(engine->api().find(options.run.empty() ? "last" : options.run));
  TRY(engine->api().history().each_log_entry(
      run.id(), [&](const v1::LogEntry& entry) -> Result<bool> {
        if (options.json) return print(to_json(entry));
        std::string line = fmt::format(
            "{} {:<7} {}{}", to_seconds(entry.time()),
            ascii_lower(v1::LogEntry::Level_Name(entry.level())),
            entry.row() > 0 ? fmt::format("row {}: {}: ", entry.row(), entry.section()) : "",
            entry.message());
        for (const auto& [key, value] : std::map<std::string, std::string>(
                 entry.parameters().begin(), entry.parameters().end()))
          line += fmt::format(" {}={}", key, value);
        return print(printable(replace_all(line, "\n", "\n  ")));
      }));
  return Exit::kDone;
}

Result<Exit> list_failures(const Options& options) {
  const auto engine = TRY(open_existing(options));
  const runtime::Runs& history = engine->api().history();
  v1::Plan plan;
  size_t shown = 0;
  TRY(history.each_failure(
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

}  // namespace penstock::cli
