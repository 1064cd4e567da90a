#pragma once

#include <future>

#include "api/access.h"
#include "scheduler/launcher.h"
#include "scheduler/starts.h"

namespace penstock::scheduler {

// The catalog, the queue and the public API.
class Scheduler final : public runtime::Service {
 public:
  Scheduler(const runtime::Context& context, const runtime::Vault& vault);
  ~Scheduler() override { duty_.leaving = true; }

  void offer(api::Methods& methods);

  // For `penstock run`, whose connection is in no catalog and waits in no queue: starts or resumes
  // its run and gives the id, by which the API then knows it. Once in a process.
  Result<std::string> run_now(Launcher::Command command);
  void interrupt() { duty_.stopping = true; }
  // Waits for that run. An error means that its record does not say how it ended.
  Result<void> join() { return outcome_.get(); }
  Result<v1::Plan> plan_to_repeat(const std::string& run) const;

  const char* name() const override { return "scheduler"; }
  size_t backlog() const override { return supervisor_.count(); }
  size_t concurrency() const override { return supervisor_.limit(); }
  void set_concurrency(size_t runs) override { supervisor_.set_limit(runs); }
  void drain() override;

 private:
  Result<void> see_through(const std::string& connection);
  // Never a run that ended after `millis`.
  Result<void> tidy(int64_t millis) const;

  const runtime::Context& context_;
  api::Access access_;
  Catalog catalog_;
  Pulses pulses_;
  History history_;
  Supervisor supervisor_;
  Starts starts_;
  Duty duty_;
  std::future<Result<void>> outcome_;
  std::unique_ptr<Ticker> tidier_;
  bus::Bus::Subscription triggers_;
};

}  // namespace penstock::scheduler
