#include <csignal>
#include <filesystem>

#include "penstock/engine.h"
#include "penstock/follow.h"
#include "runtime/corrections.h"

// The commands that start and steer runs.
namespace penstock::cli {
namespace {

constexpr size_t kMostInputBytes = 1 << 30;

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

Result<Exit> run_here(Engine& engine, scheduler::Launcher::Command command, Options options) {
  if (options.json && command.file.connection.target().file().path() == "-")
    return Error::invalid("--json and the target cannot share standard output");
  options.only_failures = command.seed.only_failures();
  const std::string id = TRY(engine.scheduler().run_now(std::move(command)));
  catch_interruptions();
  engine.is_cancelled = [&] {
    if (interrupted) engine.scheduler().interrupt();
    return false;
  };
  const Result<v1::Run> run = follow(engine, id);
  if (!run) engine.scheduler().interrupt();
  TRY(engine.scheduler().join());
  return report(engine, TRY(Result(run)), options);
}

v1::Plan rerun_seed(const std::string& run, bool only_failures) {
  v1::Plan seed;
  seed.set_rerun_of(run);
  seed.set_only_failures(only_failures);
  return seed;
}

std::string absolute(const std::string& path) {
  return path.empty() || path == "-" ? path : std::filesystem::absolute(path).string();
}

// Without a server, the run needs this process.
Result<Exit> go_on_with(api::Channel& api, const v1::Run& run, const Options& options, bool waits) {
  if (waits || options.server.empty()) return report(api, TRY(follow(api, run.id())), options);
  print(options.json ? config::to_json(run) : run.id());
  return Exit::kDone;
}

template <class Request>
Result<Exit> ask_to_stop(const Options& options, bool needs_process) {
  const auto api = TRY(open_api(options));
  v1::Run run = TRY(api->ask<v1::Run>(about_run<Request>(options.run)));
  if (options.wait || (needs_process && options.server.empty())) run = TRY(follow(*api, run.id()));
  const bool is_pending = run.state() == v1::Run::RUNNING || run.state() == v1::Run::QUEUED;
  say(fmt::format("Run {} {}", run.id(),
                  is_pending ? "has been asked to stop." : runtime::summarize(run)));
  if (run.state() == v1::Run::FAILED) say("It has been given up, so later runs start afresh.");
  if (options.json) print(config::to_json(run));
  return Exit::kDone;
}

Result<Exit> rerun_from_queue(const Options& options) {
  if (!options.file.empty())
    return Error::invalid("a server runs only what has been applied")
        .hint("apply the file, then use --latest");
  const auto api = TRY(open_api(options));
  auto request = about_run<v1::RerunRequest>(options.run);
  request.set_only_failures(options.only_failures);
  request.set_latest_revision(options.latest);
  request.set_restart(options.restart);
  if (!options.input.empty())
    request.set_corrections(TRY(read_file(options.input, kMostInputBytes)));
  return go_on_with(*api, TRY(api->ask<v1::Run>(request)), options, true);
}

}  // namespace

Result<Exit> run(const Options& options) {
  config::ConnectionFile file = TRY(config::load_connection(options.file));
  scheduler::Launcher::Command command{.file = file, .restart = options.restart};
  if (const auto exported =
          options.input.empty() ? std::nullopt : runtime::exported_from(absolute(options.input))) {
    command.seed = rerun_seed(*exported, true);
    command.corrections = absolute(options.input);
  } else if (!options.input.empty()) {
    v1::SourceSettings& source = *file.connection.mutable_source();
    if (!connectors::reads_document(source))
      return Error::invalid("--input needs a connection whose source is a file or a message");
    source.has_file() ? source.mutable_file()->set_path(absolute(options.input))
                      : source.mutable_message()->set_sample(absolute(options.input));
  }
  return run_here(*TRY(Engine::open(options.settings)), command, options);
}

Result<Exit> rerun(const Options& options) {
  if (!options.input.empty() && !options.only_failures)
    return Error::invalid("--input needs --failed");
  if (!options.server.empty() || options.latest) return rerun_from_queue(options);
  TRY(check_state_exists(options));
  const auto engine = TRY(Engine::open(options.settings));
  const v1::Plan plan = TRY(engine->scheduler().plan_to_repeat(options.run));
  const config::ConnectionFile file =
      options.file.empty() ? runtime::pinned_in(plan) : TRY(config::load_connection(options.file));
  // Repeating a rerun of failures must not load the whole source.
  return run_here(*engine,
                  {file, rerun_seed(plan.run(), options.only_failures || plan.only_failures()),
                   options.restart, absolute(options.input)},
                  options);
}

Result<Exit> start(const Options& options) {
  const auto api = TRY(open_api(options));
  v1::StartRunRequest request;
  request.set_connection(options.connection);
  request.set_idempotency_key(options.key);
  request.set_restart(options.restart);
  if (!options.input.empty()) request.set_payload(TRY(read_file(options.input, kMostInputBytes)));
  if (options.input != "-")
    request.set_payload_name(valid_utf8(std::filesystem::path(options.input).filename().string()));
  return go_on_with(*api, TRY(api->ask<v1::Run>(request)), options, options.wait);
}

Result<Exit> watch(const Options& options) {
  const auto api = TRY(open_api(options));
  return report(*api, TRY(follow(*api, options.run)), options);
}

Result<Exit> resume(const Options& options) {
  const auto api = TRY(open_api(options));
  return go_on_with(*api, TRY(api->ask<v1::Run>(about_run<v1::ResumeRunRequest>(options.run))),
                    options, options.wait);
}

Result<Exit> pause(const Options& options) {
  return ask_to_stop<v1::PauseRunRequest>(options, false);
}
Result<Exit> cancel(const Options& options) {
  return ask_to_stop<v1::CancelRunRequest>(options, true);
}

}  // namespace penstock::cli
