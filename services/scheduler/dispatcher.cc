#include "scheduler/dispatcher.h"

#include <future>

#include "scheduler/queue.h"
#include "telemetry/metrics.h"

namespace penstock::scheduler {
namespace {

using runtime::Clock;
using runtime::Epoch;
using std::chrono::milliseconds;

// The pauses between them add up to about a minute.
constexpr int kMostFruitlessTries = 10;
constexpr milliseconds kFirstPause(50);
// With the usual stall time, about ten minutes.
constexpr int kMostFruitlessHandovers = 150;
// How long a loader gets to save a checkpoint before a wish overrules it.
constexpr milliseconds kGrace(2000);

// The epochs of a whole run, or of one part.
class Attempts {
 public:
  Attempts(const runtime::Context& context, Duty& duty, Pulse& pulse, v1::RunRecord record)
      : context_(context),
        runs_(context.store),
        duty_(duty),
        pulse_(pulse),
        record_(std::move(record)) {}

  Result<void> run() {
    if (duty_.is_fresh && state() == v1::Run::RUNNING) tell_loader();
    // Without a shared bus, an epoch dies with its process.
    for (bool is_live = duty_.is_fresh || context_.bus.is_shared();;) {
      const v1::Fault fault = is_live && state() == v1::Run::RUNNING
                                  ? TRY(await_end())
                                  : runtime::handover("it has no loader");
      record_ = TRY(runs_.get(record_.run().id()));
      halt_ = TRY(wish());
      if (state() != v1::Run::RUNNING && (state() != v1::Run::PAUSED || halt_ == v1::Run::PAUSED))
        return {};
      if (!fault.transient() && !fault.message().empty()) return fail(runtime::error_of(fault));
      if (const int64_t saved = record_.checkpoint().position().rows();
          std::exchange(saved_rows_, saved) != saved)
        fruitless_tries_ = fruitless_handovers_ = 0;
      if (fault.blameless() && pulse_.of(Epoch::of(record_)).ended) ++fruitless_handovers_;
      if (fault.transient() && !fault.blameless()) TRY(back_off());
      if (state() == v1::Run::RUNNING && !halt_)
        telemetry::record(telemetry::Metric::kRetries, 1,
                          {fault.blameless() ? "handover" : "fault"});
      is_live = TRY(assign());
    }
  }

 private:
  v1::Run::State state() const { return record_.run().state(); }
  Result<Queue::Wish> wish() const {
    return record_.queued() ? Queue(context_.store).wish(duty_.run) : Queue::Wish();
  }
  void ask_back() const {
    context_.signal(Epoch::of(record_), [](v1::Event& event) { event.set_hand_back(true); });
  }

  Result<void> check_in_charge() const {
    if (!duty_.leaving && duty_.lock->is_held()) return {};
    return Error::transient("the run is left to the next scheduler");
  }

  Result<v1::Fault> await_end() {
    const Clock::time_point began = Clock::now();
    Clock::time_point wish_read = began;
    std::optional<Clock::time_point> grace_ends;
    for (bool changed = false;; changed = pulse_.wait(seen_)) {
      const Pulse::Part part = pulse_.of(Epoch::of(record_));
      if (part.ended) return *part.ended;
      TRY(check_in_charge());
      const Clock::time_point now = Clock::now();
      if (duty_.stopping)
        context_.signal(Epoch::of(record_), [](v1::Event& event) { event.set_stop(true); });
      if (!grace_ends && (changed || now - wish_read > milliseconds(500))) {
        wish_read = now;
        if (TRY(wish()) != halt_) grace_ends = now + kGrace;
      }
      if (grace_ends) ask_back();
      if ((grace_ends && now > *grace_ends) ||
          (context_.bus.is_shared() && now - std::max(began, part.heard) > context_.tuning.stall))
        return runtime::handover("its loader is silent");
    }
  }

  Result<void> back_off() {
    ++fruitless_tries_;
    const milliseconds pause =
        kFirstPause * (1 << std::min(fruitless_tries_ - 1, kMostFruitlessTries));
    // Parts that deadlocked each other must not meet again.
    const auto end = Clock::now() + pause + milliseconds(random_number() % pause.count()) / 2;
    while (Clock::now() < end && !halt_) {
      if (duty_.stopping)
        return Error::fatal(
            "stopped while waiting to try again; the next run of this connection resumes");
      TRY(check_in_charge());
      pulse_.wait(seen_);
      halt_ = TRY(wish());
    }
    return {};
  }

  // False if the old epoch has just stored something, which calls for another look.
  Result<bool> assign() {
    TRY(check_in_charge());
    ask_back();
    runtime::RunChanges changes(record_);
    open_epoch(record_);
    const Result<void> stored = runs_.commit(changes);
    if (!stored && stored.error().kind() != Error::Kind::kConflict) return stored.error();
    if (stored) tell_loader();
    return static_cast<bool>(stored);
  }

  void tell_loader() const {
    v1::Envelope envelope = Epoch::of(record_).envelope();
    envelope.mutable_assignment()->set_last_try(fruitless_tries_ >= kMostFruitlessTries ||
                                                fruitless_handovers_ >= kMostFruitlessHandovers);
    if (halt_) envelope.mutable_assignment()->set_halt(*halt_);
    context_.bus.publish(std::move(envelope));
  }

  // The loader could not even say so, as when it lacks a secret. A command reports that itself.
  Result<void> fail(const Error& error) {
    if (!record_.queued()) return error;
    const v1::Plan plan = TRY(runs_.plan(record_.run().id()));
    const connectors::TargetConnector& target = connectors::target_of(plan.connection());
    runtime::RunChanges changes(record_);
    record_.mutable_run()->set_error(error.describe());
    changes.log(v1::LogEntry::ERROR, error.describe());
    runtime::end_run(record_, v1::Run::FAILED, target.stages());
    record_.set_unfinished(!target.stages() && record_.epoch() > 1);
    TRY(runs_.commit(changes));
    target.discard(plan, record_.epoch());
    return {};
  }

  const runtime::Context& context_;
  const runtime::Runs runs_;
  Duty& duty_;
  Pulse& pulse_;
  v1::RunRecord record_;
  Queue::Wish halt_;  // What the present epoch was told.
  uint64_t seen_ = 0;
  int fruitless_tries_ = 0;
  int fruitless_handovers_ = 0;
  int64_t saved_rows_ = -1;
};

Result<void> dispatch_parts(const runtime::Context& context, Duty& duty, Pulse& pulse,
                            v1::RunRecord& whole) {
  const runtime::Runs runs(context.store);
  runtime::RunChanges changes(whole);
  if (whole.run().state() == v1::Run::PAUSED) {
    whole.mutable_run()->set_state(v1::Run::RUNNING);
    TRY(runs.commit(changes));
  }
  const auto see_through = [&](int number) -> Result<void> {
    return Attempts(context, duty, pulse, TRY(runs.get(runtime::part_id(duty.run, number)))).run();
  };
  std::vector<std::future<Result<void>>> outcomes;
  for (int number = 1; number <= whole.parts(); ++number) {
    outcomes.push_back(std::async(std::launch::async, [&, number] {
      Result<void> outcome = see_through(number);
      // Otherwise this part would have to wait for the others' end.
      if (!outcome && whole.queued()) duty.leaving = true;
      return outcome;
    }));
  }
  for (auto& outcome : outcomes) TRY(outcome.get());
  TRY(gather_parts(runs, whole));
  if (whole.run().state() != v1::Run::INTERRUPTED && whole.run().state() != v1::Run::PAUSED)
    *whole.mutable_run()->mutable_ended() = runtime::now();
  TRY(runs.commit(changes));
  announce_change(context, duty.run);
  return {};
}

}  // namespace

Result<void> dispatch(const runtime::Context& context, Duty& duty, Pulse& pulse) {
  v1::RunRecord record = TRY(runtime::Runs(context.store).get(duty.run));
  if (record.run().has_ended()) return {};
  return record.parts() > 0 ? dispatch_parts(context, duty, pulse, record)
                            : Attempts(context, duty, pulse, std::move(record)).run();
}

void open_epoch(v1::RunRecord& record) {
  record.set_epoch(record.epoch() + 1);
  record.set_owner(random_number());
  record.set_unfinished(true);
  record.mutable_run()->set_state(v1::Run::RUNNING);
  record.mutable_run()->clear_error();
  record.mutable_run()->clear_ended();
}

void announce_change(const runtime::Context& context, const std::string& run) {
  context.signal({run}, [](v1::Event& event) { event.set_changed(true); });
}

Result<void> gather_parts(const runtime::Runs& runs, v1::RunRecord& whole) {
  // The run is in the first of these states that any part is in.
  static constexpr std::array kStates{v1::Run::RUNNING,   v1::Run::PAUSED,
                                      v1::Run::FAILED,    v1::Run::INTERRUPTED,
                                      v1::Run::CANCELLED, v1::Run::FINISHED_WITH_ERRORS,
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
  const bool was_stopped = *state == v1::Run::CANCELLED && !whole.queued();
  whole.mutable_run()->set_state(was_stopped ? v1::Run::INTERRUPTED : *state);
  // The parts that did finish must not be loaded again.
  whole.set_unfinished((was_stopped || state < kStates.end() - 3) &&
                       (*state != v1::Run::FAILED || runtime::records_read(whole.run()) > 0));
  return {};
}

}  // namespace penstock::scheduler
