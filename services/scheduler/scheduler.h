#pragma once

#include "runtime/cursors.h"
#include "runtime/prepare.h"
#include "scheduler/dispatcher.h"

namespace penstock::scheduler {

struct StartOptions {
  bool restart = false;  // Gives up an unfinished run of the connection instead of resuming it.
  std::string rerun_of;
  bool only_failures = false;
  std::string corrections;  // The path of a corrected export of those failures.
};

// Starts runs and answers questions about them. This is the API that the command line calls.
class Scheduler {
 public:
  explicit Scheduler(const runtime::Context& context)
      : context_(context), runs_(context.store), dispatcher_(context) {}

  // Starts or resumes the connection's run, and gives its id. A source or target that turns out
  // wrong makes a run that has already failed; an error means that there is no run.
  Result<std::string> start(const config::ConnectionFile& file, const StartOptions& options);

  // Gives the run once it has ended or been interrupted, and nothing if the time is up before.
  Result<std::optional<v1::Run>> wait(const std::string& run, std::chrono::milliseconds time);
  v1::Progress progress(const std::string& run) { return dispatcher_.progress(run); }
  void stop(const std::string& run) { dispatcher_.stop(run); }

  // Takes an id, or "last".
  Result<v1::Run> find(const std::string& run) const;
  // Newest first; with no connection, those of all.
  Result<std::vector<v1::Run>> list(const std::string& connection, size_t limit) const;
  const runtime::Runs& history() const { return runs_; }
  runtime::Cursors cursors() const { return runtime::Cursors(context_.store); }
  // Says how many it removed.
  Result<int64_t> reset_cursors(const std::string& connection) const;

 private:
  struct Request {
    const config::ConnectionFile& file;
    const mapping::Mapping& mapping;
    const StartOptions& options;
    store::Store::Lock lock;
  };

  Result<store::Store::Lock> lock(const std::string& connection) const;
  Result<v1::Plan> seed_plan(const Request& request, const std::string& run, int64_t time) const;
  Result<std::shared_ptr<const runtime::Job>> prepare(const Request& request,
                                                      runtime::Preparer& preparer,
                                                      v1::Plan plan) const;
  Result<std::string> begin(const Request& request);
  Result<std::string> resume(const Request& request, v1::RunRecord record);
  Result<void> give_up(v1::RunRecord record);
  Result<v1::Run> present(v1::RunRecord record) const;

  const runtime::Context& context_;
  const runtime::Runs runs_;
  Dispatcher dispatcher_;
};

}  // namespace penstock::scheduler
