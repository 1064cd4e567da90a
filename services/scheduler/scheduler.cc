#include "scheduler/scheduler.h"

#include "telemetry/log.h"

namespace penstock::scheduler {

Scheduler::Scheduler(const runtime::Context& context, const runtime::Vault& vault)
    : context_(context),
      access_(context.store),
      catalog_(context.store, vault),
      pulses_(context.bus),
      history_(context, pulses_),
      supervisor_(context, pulses_),
      starts_(context, catalog_, history_, supervisor_) {
  if (!context.is_server) return;
  tidier_ = std::make_unique<Ticker>(
      std::chrono::minutes(10), [this] { telemetry::warn_if_failed(tidy(now_millis() - 60'000)); });
  tidier_->poke();
  triggers_ =
      context.bus.subscribe_triggers([this](std::string_view message, const std::string& name) {
        return starts_.trigger(message, name);
      });
}

void Scheduler::offer(api::Methods& methods) {
  access_.offer(methods);
  catalog_.offer(methods);
  history_.offer(methods);
  starts_.offer(methods);
}

void Scheduler::drain() {
  supervisor_.leave();
  triggers_.reset();
}

Result<std::string> Scheduler::run_now(Launcher::Command command) {
  const std::string connection = command.file.connection.name();
  TRY(Launcher(context_, duty_).launch(std::move(command)));
  outcome_ = std::async(std::launch::async, [this, connection] {
    Result<void> outcome = see_through(connection);
    duty_.lock.reset();
    announce_change(context_, duty_.run);
    return outcome;
  });
  return duty_.run;
}

Result<void> Scheduler::see_through(const std::string& connection) {
  TRY(dispatch(context_, duty_, *pulses_.follow(duty_.run)));
  TRY(context_.blobs.remove(runtime::blob_prefix(connection)));
  return tidy(runtime::millis_of(TRY(history_.find(duty_.run)).run().started()));
}

Result<void> Scheduler::tidy(int64_t millis) const {
  const runtime::Runs runs(context_.store);
  TRY(runs.drop_older(std::min(millis, now_millis() - context_.tuning.keep_days * kMillisPerDay),
                      context_.blobs));
  return runs.failures().forget_watches_if_empty();
}

Result<v1::Plan> Scheduler::plan_to_repeat(const std::string& run) const {
  return scheduler::plan_to_repeat(runtime::Runs(context_.store), TRY(history_.find(run)));
}

}  // namespace penstock::scheduler
