#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "penstock/commands.h"
#include "penstock/engine.h"
#include "penstock/output.h"

namespace penstock::cli {
namespace {

using scheduler::Scheduler;

constexpr int kShownFailures = 5;
constexpr int kShownEntries = 20;

std::atomic<bool> interrupted = false;

// A second signal ends the process at once, which is as safe as any other kill.
void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (struct sigaction old{}; sigaction(signal, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
      sigaction(signal, &action, nullptr);
  }
}

void draw_progress(const v1::Progress& progress) {
  constexpr int kWidth = 30;
  const double share = std::clamp(progress.share_read(), 0.0, 1.0);
  const std::string bar =
      fmt::format("[{:<{}}] {:3.0f}%  ", std::string(static_cast<size_t>(share * kWidth), '='),
                  kWidth, share * 100);
  fmt::print(stderr, "\r{}{} records\x1B[K", share > 0 ? bar : "", progress.rows());
}

Result<v1::Run> follow(Scheduler& api, const std::string& id) {
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  for (bool drawn = false;; drawn = on_terminal) {
    const auto run = api.wait(id, std::chrono::milliseconds(100));
    if (!run || *run) {
      if (drawn) fmt::print(stderr, "\r\x1B[K");
      return *TRY(Result(run));
    }
    if (interrupted) api.stop(id);
    if (on_terminal) draw_progress(api.progress(id));
  }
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

Result<void> report(const Scheduler& api, const v1::Run& run) {
  int shown = 0;
  TRY(api.history().each_log_entry(run.id(), [&](const v1::LogEntry& entry) -> Result<bool> {
    if (entry.level() == v1::LogEntry::WARNING) say("warning: " + entry.message());
    if (entry.level() == v1::LogEntry::INFO && entry.row() > 0 && ++shown <= kShownEntries)
      say(fmt::format("row {}: {}", entry.row(), entry.message()));
    return true;
  }));
  if (shown > kShownEntries) say(fmt::format("`penstock logs {}` has more messages.", run.id()));
  if (run.state() == v1::Run::FINISHED_WITH_ERRORS) {
    shown = 0;
    TRY(api.history().each_failure(run.id(), [&](const v1::Failure& failure) -> Result<bool> {
      say(runtime::describe(failure));
      return ++shown < kShownFailures;
    }));
  }
  if (run.sections(0).counters().processed() > 0 || run.error().empty()) say(counters_table(run));
  say(fmt::format("Run {} {}", run.id(), runtime::summarize(run)));
  if (run.state() == v1::Run::FINISHED_WITH_ERRORS)
    say(fmt::format("`penstock failures list {}` shows them with their records.", run.id()));
  if (!run.error().empty()) say("error: " + run.error());
  return {};
}

runtime::Tuning tuning_of(const Options& options) {
  runtime::Tuning tuning;
  if (options.threads > 0) tuning.threads = options.threads;
  if (options.chunk_bytes > 0) tuning.chunk_bytes = options.chunk_bytes;
  if (options.checkpoint_millis >= 0)
    tuning.checkpoint_interval = std::chrono::milliseconds(options.checkpoint_millis);
  return tuning;
}

}  // namespace

Result<Exit> run(const Options& options) {
  config::ConnectionFile file = TRY(config::load_connection(options.file));
  if (!options.input.empty()) {
    if (!file.connection.source().has_file())
      return Error::invalid("--input needs a connection whose source is a file");
    file.connection.mutable_source()->mutable_file()->set_path(
        options.input == "-" ? "-" : std::filesystem::absolute(options.input).string());
  }
  if (options.json && file.connection.target().file().path() == "-")
    return Error::invalid("--json and the target cannot share standard output");
  const auto engine = TRY(Engine::open(options.state, tuning_of(options)));
  const std::string id = TRY(engine->api().start(file, {.restart = options.restart}));
  catch_interruptions();
  const v1::Run run = TRY(follow(engine->api(), id));
  TRY(report(engine->api(), run));
  if (options.json) print(to_json(run));
  return run.state() == v1::Run::FINISHED               ? Exit::kDone
         : run.state() == v1::Run::FINISHED_WITH_ERRORS ? Exit::kSomeFailed
                                                        : Exit::kFailed;
}

}  // namespace penstock::cli
