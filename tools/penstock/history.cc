#include "penstock/client.h"
#include "runtime/accounts.h"

// The commands that look back at runs.
namespace penstock::cli {

Result<Exit> list_runs(const Options& options) {
  Options limited = options;
  if (limited.limit == 0) limited.limit = 20;
  v1::ListRunsRequest request;
  request.set_connection(options.connection);
  return print_list(limited, request, &v1::ListRunsReply::runs,
                    {"run", "connection", "state", "started", "seconds", "read", "failures"}, 4,
                    [](const v1::Run& run) {
                      const double seconds =
                          static_cast<double>(runtime::millis_of(run.ended()) -
                                              runtime::millis_of(run.started())) /
                          1000;
                      return std::vector{run.id(),
                                         run.connection(),
                                         runtime::describe(run.state()),
                                         to_seconds(run.started()),
                                         run.has_ended() ? fmt::format("{:.2f}", seconds) : "",
                                         std::to_string(runtime::records_read(run)),
                                         std::to_string(run.failures())};
                    });
}

Result<Exit> show_logs(const Options& options) {
  v1::ListLogsRequest request;
  request.set_run(options.run.empty() ? "last" : options.run);
  const auto api = TRY(open_api(options));
  // Another run may become the last between two pages.
  request.set_run(TRY(api->ask<v1::Run>(about_run<v1::GetRunRequest>(request.run()))).id());
  TRY(api->each(request, &v1::ListLogsReply::entries, [&](const v1::LogEntry& entry) {
    if (options.json) return print(config::to_json(entry));
    std::string line = fmt::format(
        "{} {:<7} {}{}", to_seconds(entry.time()),
        ascii_lower(v1::LogEntry::Level_Name(entry.level())),
        entry.row() > 0 ? fmt::format("row {}: {}: ", entry.row(), entry.section()) : "",
        entry.message());
    for (const auto& [key, value] :
         std::map<std::string, std::string>(entry.parameters().begin(), entry.parameters().end()))
      line += fmt::format(" {}={}", key, value);
    return print(printable(replace_all(line, "\n", "\n  ")));
  }));
  return Exit::kDone;
}

}  // namespace penstock::cli
