#include "scheduler/dispatcher.h"

#include "base/identity.h"
#include "runtime/prepare.h"

namespace penstock::scheduler {
namespace {

// The pauses between them add up to about a minute.
constexpr int kMostFruitlessTries = 10;
constexpr std::chrono::milliseconds kFirstPause(50);
constexpr int64_t kMillisPerDay = 86'400'000;

}  // namespace

Dispatcher::Dispatcher(const runtime::Context& context)
    : context_(context),
      runs_(context.store),
      events_(context.bus.subscribe(
          bus::Topic::kEvent, [this](const v1::Envelope& envelope) { on_event(envelope); })) {}

void Dispatcher::start(const std::string& run, std::list<Part>& parts, store::Store::Lock lock) {
  {
    const std::lock_guard guard(mutex_);
    Active& active = active_[run] = {.lock = std::move(lock)};
    for (const Part& part : parts) active.parts[part.record.run().id()];
  }
  for (Part& part : parts) {
    if (const Result<void> assigned = assign(part.record, part.changes); !assigned)
      on_end(part.record.run().id(), runtime::fault_of(assigned.error()));
  }
  if (parts.empty()) on_end(run, {});
}

Result<void> Dispatcher::assign(v1::RunRecord& record, runtime::RunChanges& changes) {
  const std::string id = record.run().id();
  record.set_epoch(record.epoch() + 1);
  record.set_owner(random_number());
  record.set_unfinished(true);
  record.mutable_run()->set_state(v1::Run::RUNNING);
  record.mutable_run()->clear_error();
  record.mutable_run()->clear_ended();
  TRY(runs_.commit(changes));
  v1::Envelope envelope = runtime::Epoch{id, record.epoch()}.envelope();
  envelope.mutable_assignment()->set_owner(record.owner());
  {
    const std::lock_guard guard(mutex_);
    Attempt& attempt = active_.at(runtime::whole_id(id)).parts.at(id);
    attempt.epoch = record.epoch();
    const int64_t saved = record.checkpoint().position().rows();
    attempt.fruitless_tries =
        std::exchange(attempt.saved_rows, saved) == saved ? attempt.fruitless_tries + 1 : 1;
    envelope.mutable_assignment()->set_last_try(attempt.fruitless_tries > kMostFruitlessTries);
  }
  context_.bus.publish(std::move(envelope));
  return {};
}

void Dispatcher::on_event(const v1::Envelope& envelope) {
  const std::lock_guard guard(mutex_);
  const auto active = active_.find(runtime::whole_id(envelope.run()));
  if (active == active_.end()) return;
  const auto part = active->second.parts.find(envelope.run());
  if (part == active->second.parts.end() || part->second.epoch != envelope.epoch()) return;
  if (envelope.event().has_progress()) part->second.progress = envelope.event().progress();
  if (envelope.event().has_ended())
    workers_.run(
        [this, id = envelope.run(), fault = envelope.event().ended()] { on_end(id, fault); });
}

Result<void> Dispatcher::retry(const std::string& part) {
  {
    std::unique_lock guard(mutex_);
    const Active& active = active_.at(runtime::whole_id(part));
    const auto pause = kFirstPause * (1 << std::clamp(active.parts.at(part).fruitless_tries - 1, 0,
                                                      kMostFruitlessTries));
    // Parts that deadlocked each other must not meet again.
    if (changed_.wait_for(guard,
                          pause + std::chrono::milliseconds(random_number() % pause.count()) / 2,
                          [&] { return active.stopping; })) {
      return Error::fatal(
          "stopped while waiting to try again; the next run of this connection resumes");
    }
  }
  v1::RunRecord record = TRY(runs_.get(part));
  runtime::RunChanges changes(record);
  return assign(record, changes);
}

void Dispatcher::on_end(const std::string& part, const v1::Fault& fault) {
  const Result<void> outcome = fault.transient()         ? retry(part)
                               : fault.message().empty() ? Result<void>()
                                                         : runtime::error_of(fault);
  if (fault.transient() && outcome) return;
  const std::string run = runtime::whole_id(part);
  std::unique_lock guard(mutex_);
  Active& active = active_.at(run);
  active.parts[part].ended = true;
  if (active.first_fault) active.first_fault = outcome;
  if (!std::ranges::all_of(active.parts, [](const auto& each) { return each.second.ended; }))
    return;
  for (const auto& [id, attempt] : active.parts) context_.jobs.forget(id);
  guard.unlock();
  const Result<void> closed = active.first_fault ? close(run) : active.first_fault;
  guard.lock();
  active.lock.reset();
  active.outcome = closed;
  changed_.notify_all();
}

Result<void> Dispatcher::close(const std::string& run) {
  v1::RunRecord record = TRY(runs_.get(run));
  if (record.parts() > 0) {
    TRY(gather_parts(runs_, record));
    if (record.run().state() != v1::Run::INTERRUPTED)
      *record.mutable_run()->mutable_ended() = runtime::now();
    runtime::RunChanges changes(record);
    TRY(runs_.commit(changes));
  }
  TRY(context_.blobs.remove(runtime::blob_prefix(record.run().connection())));
  // Never this run, which the caller is about to read.
  TRY(runs_.drop_older(std::min(now_millis() - context_.tuning.keep_days * kMillisPerDay,
                                runtime::millis_of(record.run().started()))));
  return runs_.failures().forget_watches_if_empty();
}

Result<bool> Dispatcher::wait(const std::string& run, std::chrono::milliseconds time) {
  std::unique_lock guard(mutex_);
  if (!active_.contains(run)) return true;
  if (!changed_.wait_for(guard, time, [&] { return active_.at(run).outcome.has_value(); }))
    return false;
  TRY(Result(*active_.extract(run).mapped().outcome));
  return true;
}

v1::Progress Dispatcher::progress(const std::string& run) {
  const std::lock_guard guard(mutex_);
  v1::Progress total;
  if (!active_.contains(run)) return total;
  const auto& parts = active_.at(run).parts;
  for (const auto& [id, attempt] : parts) {
    total.set_rows(total.rows() + attempt.progress.rows());
    total.set_share_read(total.share_read() +
                         attempt.progress.share_read() / static_cast<double>(parts.size()));
  }
  return total;
}

void Dispatcher::stop(const std::string& run) {
  std::unique_lock guard(mutex_);
  if (!active_.contains(run)) return;
  active_.at(run).stopping = true;
  const auto parts = active_.at(run).parts;
  changed_.notify_all();
  guard.unlock();
  for (const auto& [id, attempt] : parts) {
    v1::Envelope envelope = runtime::Epoch{id, attempt.epoch}.envelope();
    envelope.mutable_event()->set_stop(true);
    context_.bus.publish(std::move(envelope));
  }
}

Result<void> gather_parts(const runtime::Runs& runs, v1::RunRecord& whole) {
  // The run is in the first of these states that any part is in.
  static constexpr std::array kStates{v1::Run::RUNNING,
                                      v1::Run::FAILED,
                                      v1::Run::INTERRUPTED,
                                      v1::Run::CANCELLED,
                                      v1::Run::FINISHED_WITH_ERRORS,
                                      v1::Run::FINISHED};
  v1::Checkpoint total;
  const auto* state = kStates.end() - 1;
  whole.mutable_run()->clear_error();
  for (int number = whole.parts(); number > 0; --number) {
    const v1::Run part = TRY(runs.get(runtime::part_id(whole.run().id(), number))).run();
    while (total.counters_size() < part.sections_size()) total.add_counters();
    for (int i = 0; i < part.sections_size(); ++i)
      runtime::add_counters(*total.mutable_counters(i), part.sections(i).counters());
    for (const v1::SourceCount& source : part.sources())
      runtime::add_source(*total.mutable_sources(), source);
    total.set_failures(total.failures() + part.failures());
    state = std::min(state, std::ranges::find(kStates, part.state()));
    if (!part.error().empty()) whole.mutable_run()->set_error(part.error());
  }
  *whole.mutable_checkpoint() = total;
  runtime::show_checkpoint(whole);
  whole.mutable_run()->set_state(*state == v1::Run::CANCELLED ? v1::Run::INTERRUPTED : *state);
  // The parts that did finish must not be loaded again.
  whole.set_unfinished(state < kStates.end() - 2 &&
                       (*state != v1::Run::FAILED || runtime::records_read(whole.run()) > 0));
  return {};
}

}  // namespace penstock::scheduler
