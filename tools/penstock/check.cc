#include "penstock/apply.h"
#include "penstock/client.h"
#include "runtime/accounts.h"
#include "runtime/trial.h"

// The commands that try a connection without running it.
namespace penstock::cli {
namespace {

Result<Exit> check_file(const std::string& path) {
  const config::ConnectionFile file = TRY(config::load_connection(path));
  const v1::ValidateReply found = TRY(runtime::validate(file));
  for (const std::string& warning : found.warnings()) say("warning: " + warning);
  for (const std::string& failure : found.failed_tests()) say("error: " + failure);
  const int tests = file.connection.tests_size();
  say(fmt::format("{}: valid{}", path,
                  tests == 0 ? ""
                             : fmt::format("; {} of {} tests passed",
                                           tests - found.failed_tests_size(), tests)));
  return found.failed_tests().empty() ? Exit::kDone : Exit::kFailed;
}

Result<v1::PreviewReply> make_preview(const Options& options) {
  const int records = options.limit == 0 ? 10 : static_cast<int>(options.limit);
  if (options.server.empty())
    return runtime::preview(TRY(config::load_connection(options.file)), records);
  const auto api = TRY(open_api(options));
  v1::PreviewRequest request;
  *request.mutable_connection() = TRY(load_for_apply({options.file})).front().connection;
  request.set_folder(options.folder);
  request.set_records(records);
  return api->ask<v1::PreviewReply>(request);
}

}  // namespace

Result<Exit> check(const Options& options) {
  Exit worst = Exit::kDone;
  for (const std::string& path : options.files) {
    const Result<Exit> outcome = check_file(path);
    if (!outcome) say("error: " + outcome.error().describe());
    worst = std::max(worst, outcome ? *outcome : Exit::kInvalid);
  }
  return worst;
}

Result<Exit> preview(const Options& options) {
  const v1::PreviewReply reply = TRY(make_preview(options));
  if (options.json) print(config::to_json(reply));
  for (int i = 0; i < reply.sections_size() && !options.json; ++i) {
    const auto& section = reply.sections(i);
    std::vector<std::vector<std::string>> rows{{section.name()}};
    rows[0].insert(rows[0].end(), section.columns().begin(), section.columns().end());
    for (const auto& row : section.rows()) {
      auto& cells = rows.emplace_back(std::vector{std::to_string(row.row())});
      for (const std::string& column : section.columns())
        cells.push_back(
            row.fields().contains(column) ? replace_all(row.fields().at(column), "\n", "\\n") : "");
    }
    print((i > 0 ? "\n" : "") + to_table(rows, rows[0].size()));
  }
  for (const v1::OpenFailure& failure : reply.failures()) say(runtime::describe_failure(failure));
  return Exit::kDone;
}

}  // namespace penstock::cli
