#include "penstock/follow.h"

#include <unistd.h>

#include "runtime/accounts.h"

namespace penstock::cli {
namespace {

constexpr int kShownFailures = 5;
constexpr int kShownEntries = 20;

void draw_progress(const v1::Progress& progress) {
  constexpr int kWidth = 30;
  const double share = std::clamp(progress.share_read(), 0.0, 1.0);
  const std::string bar =
      fmt::format("[{:<{}}] {:3.0f}%  ", std::string(static_cast<size_t>(share * kWidth), '='),
                  kWidth, share * 100);
  fmt::print(stderr, "\r{}{} records\x1B[K", share > 0 ? bar : "", progress.rows());
}

std::string counters_table(const v1::Run& run) {
  const google::protobuf::Descriptor& counters = *v1::Counters::descriptor();
  std::vector<std::vector<std::string>> rows{{"section"}};
  for (int i = 0; i < counters.field_count(); ++i) rows[0].push_back(counters.field(i)->name());
  for (const v1::SectionCount& section : run.sections()) {
    auto& row = rows.emplace_back(std::vector{section.name()});
    for (int i = 0; i < counters.field_count(); ++i)
      row.push_back(std::to_string(
          v1::Counters::GetReflection()->GetInt64(section.counters(), counters.field(i))));
  }
  return to_table(rows, 1);
}

Result<void> say_log(api::Channel& api, const v1::Run& run) {
  int shown = 0;
  auto request = about_run<v1::ListLogsRequest>(run.id());
  request.set_page_size(1000);
  TRY(api.each(request, &v1::ListLogsReply::entries, [&](const v1::LogEntry& entry) {
    if (entry.level() == v1::LogEntry::WARNING) say("warning: " + entry.message());
    if (entry.level() == v1::LogEntry::INFO && entry.row() > 0 && ++shown <= kShownEntries)
      say(fmt::format("row {}: {}", entry.row(), entry.message()));
    return true;
  }));
  if (shown > kShownEntries) say(fmt::format("`penstock logs {}` has more messages.", run.id()));
  return {};
}

Result<std::vector<v1::OpenFailure>> first_failures(api::Channel& api, const std::string& run) {
  auto request = about_run<v1::ListFailuresRequest>(run);
  request.set_page_size(kShownFailures);
  const auto page = TRY(api.ask<v1::ListFailuresReply>(request));
  return std::vector(page.failures().begin(), page.failures().end());
}

Result<void> say_details(api::Channel& api, const v1::Run& run, const Options& options) {
  TRY(say_log(api, run));
  if (run.state() == v1::Run::FINISHED_WITH_ERRORS) {
    for (const v1::OpenFailure& failure : TRY(first_failures(api, run.id())))
      say(runtime::describe_failure(failure));
  }
  if (options.only_failures && runtime::has_finished(run) &&
      !TRY(first_failures(api, run.rerun_of())).empty())
    say(
        fmt::format("warning: run {} keeps failures that were not run again: rows left out of the "
                    "corrections, malformed rows, rows "
                    "already written without a key, or those of a section that is gone",
                    run.rerun_of()));
  return {};
}

}  // namespace

Result<v1::Run> follow(api::Channel& api, const std::string& run) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  bool drawn = false;
  v1::Run latest;
  const Result<void> watched =
      api.call(about_run<v1::WatchRunRequest>(run), [&](const api::Message& reply) {
        latest.CopyFrom(reply);
        if (on_terminal && latest.has_progress()) draw_progress(latest.progress());
        drawn |= on_terminal && latest.has_progress();
        return true;
      });
  if (drawn) fmt::print(stderr, "\r\x1B[K");
  if (!watched)
    return watched.error().hint(watched.error().kind() == Error::Kind::kTransient
                                    ? fmt::format("`penstock watch {}` follows the run again", run)
                                    : "");
  return latest;
}

Result<Exit> report(api::Channel& api, const v1::Run& run, const Options& options) {
  // A token that may only start the run sees no records.
  if (const Result<void> said = say_details(api, run, options);
      !said && said.error().kind() != Error::Kind::kDenied)
    return said.error();
  if (runtime::records_read(run) > 0 || run.error().empty()) say(counters_table(run));
  say(fmt::format("Run {} {}", run.id(), runtime::summarize(run)));
  if (run.state() == v1::Run::FINISHED_WITH_ERRORS && run.failures() > 0)
    say(fmt::format("`penstock failures list {}` shows them with their records.", run.id()));
  if (!run.error().empty()) say("error: " + run.error());
  if (options.json) print(config::to_json(run));
  return run.state() == v1::Run::FINISHED               ? Exit::kDone
         : run.state() == v1::Run::FINISHED_WITH_ERRORS ? Exit::kSomeFailed
                                                        : Exit::kFailed;
}

}  // namespace penstock::cli
