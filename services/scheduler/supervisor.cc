#include "scheduler/supervisor.h"

#include "scheduler/launcher.h"
#include "telemetry/log.h"

namespace penstock::scheduler {
namespace {

constexpr std::chrono::milliseconds kSweepTime(250);

}  // namespace

Supervisor::Supervisor(const runtime::Context& context, Pulses& pulses)
    : context_(context), runs_(context.store), queue_(context.store), pulses_(pulses) {
  if (context.is_server) start_ticker();
}

void Supervisor::start_ticker() {
  ticker_ = std::make_unique<Ticker>(kSweepTime, [this] { telemetry::warn_if_failed(sweep()); });
}

void Supervisor::poke(const std::string& connection) {
  const std::lock_guard lock(mutex_);
  if (leaving_) return;
  poked_.insert(connection);
  if (!context_.is_server) known_.insert(connection);
  if (!ticker_) start_ticker();
  ticker_->poke();
}

void Supervisor::leave() {
  const std::lock_guard lock(mutex_);
  leaving_ = true;
  for (const auto& [run, duty] : duties_) duty->leaving = true;
}

size_t Supervisor::count() const {
  const std::lock_guard lock(mutex_);
  return duties_.size();
}

Result<void> Supervisor::sweep() {
  std::unique_lock lock(mutex_);
  if (leaving_) return {};
  std::set<std::string> connections = std::exchange(poked_, {});
  const bool is_due = runtime::Clock::now() - swept_ >= kSweepTime;
  if (is_due) connections.insert(known_.begin(), known_.end());
  lock.unlock();
  if (is_due) swept_ = runtime::Clock::now();
  if (is_due && context_.is_server) connections.merge(TRY(queue_.connections()));
  for (const std::string& connection : connections) {
    // A conflict means that another scheduler was quicker.
    if (const Result<void> tended = tend(connection);
        !tended && tended.error().kind() != Error::Kind::kConflict)
      telemetry::warn_if_failed(tended, {{"connection", connection}});
  }
  return {};
}

Result<void> Supervisor::tend(const std::string& connection) {
  std::set<int> taken;
  for (const store::Item& slot : TRY(queue_.slots(connection))) {
    const auto ticket = TRY(runtime::decode<v1::Ticket>(slot));
    taken.insert(ticket.slot());
    TRY(take(ticket, nullptr));
  }
  while (true) {
    const store::Item waiting = TRY(queue_.first_waiting(connection));
    auto ticket = TRY(runtime::decode<v1::Ticket>(waiting));
    if (std::ssize(taken) >= ticket.concurrency()) return {};
    while (!taken.insert(ticket.slot()).second) ticket.set_slot(ticket.slot() + 1);
    if (!TRY(take(ticket, &waiting))) return {};
  }
}

Result<bool> Supervisor::take(const v1::Ticket& ticket, const store::Item* waiting) {
  std::unique_lock guard(mutex_);
  if (leaving_ || duties_.size() >= limit_ || duties_.contains(ticket.run())) return false;
  guard.unlock();
  if (waiting == nullptr && TRY(queue_.wish(ticket.run())) == v1::Run::PAUSED) {
    const v1::Run::State state = TRY(runs_.get(ticket.run())).run().state();
    if (state == v1::Run::PAUSED) return false;
  }
  auto lock = context_.store.lock(Queue::lock_of(ticket));
  if (!lock && lock.error().kind() == Error::Kind::kConflict) return false;
  const auto duty = std::make_shared<Duty>();
  duty->run = ticket.run();
  duty->lock = TRY(std::move(lock));
  if (waiting != nullptr) TRY(queue_.admit(*waiting, ticket));
  guard.lock();
  duty->leaving = leaving_;
  duties_[ticket.run()] = duty;
  workers_.run([this, ticket, duty] {
    const Result<void> outcome = attend(ticket, *duty);
    if (!duty->leaving) telemetry::warn_if_failed(outcome, {{"run", ticket.run()}});
    duty->lock.reset();
    {
      const std::lock_guard done(mutex_);
      duties_.erase(ticket.run());
    }
    if (outcome) poke(ticket.connection());
  });
  return true;
}

Result<void> Supervisor::attend(const v1::Ticket& ticket, Duty& duty) {
  const auto pulse = pulses_.follow(duty.run);
  if (v1::RunRecord record = TRY(runs_.get(duty.run)); record.run().state() == v1::Run::QUEUED) {
    // It may have left this slot since that was read, and been queued again.
    if (TRY(context_.store.get(Queue::key_of_waiting(record.run()))).version != 0)
      return queue_.release(ticket);
    TRY(TRY(queue_.wish(duty.run)) == v1::Run::CANCELLED
            ? give_up(runs_, std::move(record), "cancelled")
            : Launcher(context_, duty).launch_queued(std::move(record)));
    announce_change(context_, duty.run);
  }
  TRY(dispatch(context_, duty, *pulse));
  if (!TRY(runs_.get(duty.run)).run().has_ended()) return {};
  if (context_.bus.is_shared()) TRY(context_.blobs.remove(bus::blob_prefix(duty.run)));
  return queue_.release(ticket);
}

}  // namespace penstock::scheduler
