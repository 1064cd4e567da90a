#include <google/protobuf/util/time_util.h>

#include "penstock/commands.h"
#include "penstock/engine.h"
#include "penstock/output.h"

// The commands that look back at runs.
namespace penstock::cli {
namespace {

using google::protobuf::util::TimeUtil;

std::string to_seconds(const google::protobuf::Timestamp& time) {
  return TimeUtil::ToString(TimeUtil::SecondsToTimestamp(time.seconds()));
}

}  // namespace

Result<Exit> list_runs(const Options& options) {
  const auto runs = TRY(TRY(Engine::open_existing(options.state))
                            ->api()
                            .list(options.connection, options.limit > 0 ? options.limit : 20));
  std::vector<std::vector<std::string>> rows{
      {"run", "connection", "state", "started", "seconds", "read", "failures"}};
  for (const v1::Run& run : runs) {
    if (options.json) print(to_json(run));
    const double seconds =
        static_cast<double>(TimeUtil::DurationToMilliseconds(run.ended() - run.started())) / 1000;
    rows.push_back({run.id(), run.connection(), runtime::describe(run.state()),
                    to_seconds(run.started()),
                    run.has_ended() ? fmt::format("{:.2f}", seconds) : "",
                    std::to_string(runtime::records_read(run)), std::to_string(run.failures())});
  }
  if (!options.json) print(to_table(rows, 4));
  return Exit::kDone;
}

Result<Exit> show_logs(const Options& options) {
  const auto engine = TRY(Engine::open_existing(options.state));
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

}  // namespace penstock::cli
