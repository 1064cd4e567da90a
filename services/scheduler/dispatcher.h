#pragma once

#include <condition_variable>
#include <list>

#include "runtime/context.h"

namespace penstock::scheduler {

// Sees the runs in progress to their end: gives each part to a loader, gives it a new epoch after a
// passing fault, and closes the run when its last part has ended.
class Dispatcher {
 public:
  explicit Dispatcher(const runtime::Context& context);

  // `parts` are the records of the run itself, or of its parts, with what to commit beside them.
  struct Part {
    v1::RunRecord record;
    runtime::RunChanges changes{record};
  };
  void start(const std::string& run, std::list<Part>& parts, store::Store::Lock lock);

  // False if the time is up before the run has ended or been interrupted.
  Result<bool> wait(const std::string& run, std::chrono::milliseconds time);
  v1::Progress progress(const std::string& run);
  void stop(const std::string& run);

 private:
  struct Attempt {
    int epoch = 0;
    int fruitless_tries = 0;
    int64_t saved_rows = 0;
    v1::Progress progress;
    bool ended = false;
  };
  struct Active {
    store::Store::Lock lock;
    std::map<std::string, Attempt> parts;
    bool stopping = false;
    std::optional<Result<void>> outcome;
    Result<void> first_fault;
  };

  Result<void> assign(v1::RunRecord& record, runtime::RunChanges& changes);
  void on_event(const v1::Envelope& envelope);
  void on_end(const std::string& part, const v1::Fault& fault);
  Result<void> retry(const std::string& part);
  Result<void> close(const std::string& run);

  const runtime::Context& context_;
  const runtime::Runs runs_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Active> active_;
  Workers workers_;
  bus::Bus::Subscription events_;
};

// Shows in a parallel run what its parts have done.
Result<void> gather_parts(const runtime::Runs& runs, v1::RunRecord& whole);

}  // namespace penstock::scheduler
