#pragma once

#include "scheduler/dispatcher.h"
#include "scheduler/queue.h"

namespace penstock::scheduler {

// Gives queued runs their turn, and takes charge of those that have a slot but no scheduler. Any
// number of supervisors may share a store. A server's looks at every connection; a command's only
// at those that it is poked about.
class Supervisor {
 public:
  Supervisor(const runtime::Context& context, Pulses& pulses);
  ~Supervisor() { leave(); }

  void poke(const std::string& connection);
  // Takes no more runs, and leaves those that it has to other schedulers.
  void leave();

  size_t count() const;
  size_t limit() const { return limit_; }
  void set_limit(size_t runs) { limit_ = runs; }

 private:
  void start_ticker();
  Result<void> sweep();
  Result<void> tend(const std::string& connection);
  // False if it is not this scheduler's to take. With `waiting`, the run first gets its slot.
  Result<bool> take(const v1::Ticket& ticket, const store::Item* waiting);
  Result<void> attend(const v1::Ticket& ticket, Duty& duty);

  const runtime::Context& context_;
  const runtime::Runs runs_;
  const Queue queue_;
  Pulses& pulses_;
  std::atomic<size_t> limit_ = runtime::kUsualRunsAtOnce;
  runtime::Clock::time_point swept_;  // Only the ticker uses it.
  mutable std::mutex mutex_;
  std::set<std::string> poked_;
  std::set<std::string> known_;
  std::map<std::string, std::shared_ptr<Duty>> duties_;
  bool leaving_ = false;
  Workers workers_;
  std::unique_ptr<Ticker> ticker_;
};

}  // namespace penstock::scheduler
