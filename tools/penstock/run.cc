#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "penstock/commands.h"
#include "penstock/engine.h"
#include "penstock/output.h"
#include "runtime/corrections.h"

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
    TRY(api.history().failures().each(run.id(), [&](const v1::Failure& failure) -> Result<bool> {
      say(runtime::describe(failure));
      return ++shown < kShownFailures;
    }));
  }
  if (runtime::records_read(run) > 0 || run.error().empty()) say(counters_table(run));
  say(fmt::format("Run {} {}", run.id(), runtime::summarize(run)));
  if (run.state() == v1::Run::FINISHED_WITH_ERRORS && run.failures() > 0)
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
  tuning.keep_days = options.keep_days.value_or(tuning.keep_days);
  return tuning;
}

Result<Exit> run_to_end(Engine& engine, const config::ConnectionFile& file,
                        const scheduler::StartOptions& start, const Options& options) {
  if (options.json && file.connection.target().file().path() == "-")
    return Error::invalid("--json and the target cannot share standard output");
  const std::string id = TRY(engine.api().start(file, start));
  catch_interruptions();
  const v1::Run run = TRY(follow(engine.api(), id));
  TRY(report(engine.api(), run));
  if (start.only_failures && run.error().empty() &&
      TRY(engine.api().history().failures().has_any(start.rerun_of))) {
    say(
        fmt::format("warning: run {} keeps failures that cannot be run again: malformed rows, rows "
                    "already written without a key, or those of a section that is gone",
                    start.rerun_of));
  }
  if (options.json) print(to_json(run));
  return run.state() == v1::Run::FINISHED               ? Exit::kDone
         : run.state() == v1::Run::FINISHED_WITH_ERRORS ? Exit::kSomeFailed
                                                        : Exit::kFailed;
}

std::string absolute(const std::string& path) {
  return path.empty() || path == "-" ? path : std::filesystem::absolute(path).string();
}

}  // namespace

Result<Exit> run(const Options& options) {
  config::ConnectionFile file = TRY(config::load_connection(options.file));
  scheduler::StartOptions start{.restart = options.restart};
  if (const auto exported =
          options.input.empty() ? std::nullopt : runtime::exported_from(absolute(options.input))) {
    start = {options.restart, *exported, true, absolute(options.input)};
  } else if (!options.input.empty()) {
    if (!file.connection.source().has_file())
      return Error::invalid("--input needs a connection whose source is a file");
    file.connection.mutable_source()->mutable_file()->set_path(absolute(options.input));
  }
  return run_to_end(*TRY(Engine::open(options.state, tuning_of(options))), file, start, options);
}

Result<Exit> rerun(const Options& options) {
  if (!options.input.empty() && !options.only_failures)
    return Error::invalid("--input needs --failed");
  const auto engine = TRY(Engine::open_existing(options.state, tuning_of(options)));
  const std::string id = runtime::whole_id(TRY(engine->api().find(options.run)).id());
  const auto plan = engine->api().history().plan(id);
  if (!plan)
    return Error::invalid("run {} failed before it had read anything", id)
        .hint("use `penstock run`");
  const config::ConnectionFile pinned{
      plan->connection(), {plan->systems().begin(), plan->systems().end()}, {}, plan->folder()};
  // Repeating a rerun of failures must not load the whole source.
  const bool only_failures = options.only_failures || plan->only_failures();
  return run_to_end(*engine,
                    options.file.empty() ? pinned : TRY(config::load_connection(options.file)),
                    {options.restart, id, only_failures, absolute(options.input)}, options);
}

}  // namespace penstock::cli
