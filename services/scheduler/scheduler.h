#pragma once

#include <condition_variable>

#include "runtime/context.h"

namespace penstock::scheduler {

struct StartOptions {
  bool restart = false;  // Gives up an unfinished run of the connection instead of resuming it.
};

// Starts runs and answers questions about them. This is the API that the command line calls.
class Scheduler {
 public:
  explicit Scheduler(const runtime::Context& context);

  // Starts or resumes the connection's run, and gives its id. A source or target that turns out
  // wrong makes a run that has already failed; an error means that there is no run.
  Result<std::string> start(const config::ConnectionFile& file, const StartOptions& options);

  // Gives the run once it has ended or been interrupted, and nothing if the time is up before.
  Result<std::optional<v1::Run>> wait(const std::string& run, std::chrono::milliseconds time);
  v1::Progress progress(const std::string& run);
  void stop(const std::string& run);

  // Takes an id, or "last".
  Result<v1::Run> find(const std::string& run) const;
  // Newest first; with no connection, those of all.
  Result<std::vector<v1::Run>> list(const std::string& connection, size_t limit) const;
  const runtime::Runs& history() const { return runs_; }

 private:
  struct Active {
    store::Store::Lock lock;
    int epoch = 0;
    v1::Progress progress;
    std::optional<v1::Fault> ended;
  };

  void on_event(const v1::Envelope& envelope);
  Result<std::string> begin(const config::ConnectionFile& file, mapping::Mapping mapping,
                            store::Store::Lock lock);
  Result<std::string> resume(const config::ConnectionFile& file, mapping::Mapping mapping,
                             v1::RunRecord record, store::Store::Lock lock);
  Result<void> give_up(v1::RunRecord record);
  Result<void> assign(v1::RunRecord& record, runtime::RunChanges& changes, store::Store::Lock lock);
  Result<v1::Run> present(v1::RunRecord record) const;

  const runtime::Context& context_;
  const runtime::Runs runs_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<std::string, Active> active_;
  bus::Bus::Subscription events_;
};

}  // namespace penstock::scheduler
