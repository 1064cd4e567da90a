#include "scheduler/scheduler.h"

#include <google/protobuf/util/message_differencer.h>

#include "base/identity.h"

namespace penstock::scheduler {
namespace {

using google::protobuf::util::MessageDifferencer;
using store::Store;

constexpr const char* kRestartHint = "--restart gives that run up and starts from the beginning";

v1::Plan plan_for(const std::string& run, int64_t time) {
  v1::Plan plan;
  plan.set_run(run);
  plan.set_time(time);
  return plan;
}

v1::RunRecord record_for(const v1::Plan& plan, const std::string& connection,
                         const mapping::Mapping& mapping) {
  v1::RunRecord record;
  v1::Run& run = *record.mutable_run();
  run.set_id(plan.run());
  run.set_connection(connection);
  *run.mutable_started() = runtime::now();
  run.add_sources();
  for (const auto& section : mapping.sections) run.add_sections()->set_name(section.name);
  runtime::show_checkpoint(record);
  return record;
}

}  // namespace

Scheduler::Scheduler(const runtime::Context& context)
    : context_(context),
      runs_(context.store),
      events_(context.bus.subscribe(
          bus::Topic::kEvent, [this](const v1::Envelope& envelope) { on_event(envelope); })) {}

Result<std::string> Scheduler::start(const config::ConnectionFile& file,
                                     const StartOptions& options) {
  mapping::Mapping mapping = TRY(runtime::check_connection(file));
  const std::string& name = file.connection.name();
  auto lock = context_.store.lock(name);
  if (!lock)
    return lock.error().kind() == Error::Kind::kConflict
               ? Error::conflict("the connection {} is already running", cite(name))
               : lock.error();
  auto unfinished = TRY(runs_.unfinished(name));
  if (unfinished && !options.restart)
    return resume(file, std::move(mapping), std::move(*unfinished), lock.take());
  if (unfinished) TRY(give_up(std::move(*unfinished)));
  return begin(file, std::move(mapping), lock.take());
}

Result<std::string> Scheduler::begin(const config::ConnectionFile& file, mapping::Mapping mapping,
                                     Store::Lock lock) {
  const v1::Plan plan = plan_for(runtime::Runs::new_id(), now_millis());
  v1::RunRecord record = record_for(plan, file.connection.name(), mapping);
  runtime::RunChanges changes(record);
  std::vector<std::string> warnings = mapping.warnings;
  const auto job = runtime::prepare(file, std::move(mapping), plan, context_.blobs, warnings);
  changes.log(v1::LogEntry::INFO, "started");
  for (std::string& warning : warnings) changes.log(v1::LogEntry::WARNING, std::move(warning));
  if (job) {
    changes.put_plan((*job)->plan);
    context_.jobs.put(*job);
    TRY(assign(record, changes, std::move(lock)));
    return plan.run();
  }
  TRY(context_.blobs.remove(runtime::blob_prefix(file.connection.name())));
  record.mutable_run()->set_error(job.error().describe());
  changes.log(v1::LogEntry::ERROR, job.error().describe());
  runtime::end_run(record, v1::Run::FAILED, false);
  TRY(runs_.commit(changes));
  return plan.run();
}

Result<std::string> Scheduler::resume(const config::ConnectionFile& file, mapping::Mapping mapping,
                                      v1::RunRecord record, Store::Lock lock) {
  const v1::Plan pinned = TRY(runs_.plan(record.run().id()));
  const std::string cannot =
      fmt::format("run {} did not finish, and cannot be resumed", pinned.run());
  std::vector<std::string> repeated_warnings;
  const auto job = runtime::prepare(file, std::move(mapping), plan_for(pinned.run(), pinned.time()),
                                    context_.blobs, repeated_warnings);
  if (!job) return Error::conflict("{}: {}", cannot, job.error().message()).hint(kRestartHint);
  if (!MessageDifferencer::Equals(pinned, (*job)->plan)) {
    const bool same_connection =
        MessageDifferencer::Equals(pinned.connection(), (*job)->plan.connection()) &&
        pinned.folder() == file.folder;
    return Error::conflict("{}: the {} has changed since", cannot,
                           same_connection ? "source" : "connection")
        .hint(kRestartHint);
  }
  context_.jobs.put(*job);
  runtime::RunChanges changes(record);
  TRY(assign(record, changes, std::move(lock)));
  return pinned.run();
}

Result<void> Scheduler::give_up(v1::RunRecord record) {
  const v1::Plan plan = TRY(runs_.plan(record.run().id()));
  const connectors::TargetConnector& target = connectors::target_of(plan.connection());
  target.discard(plan, record.epoch());
  if (target.stages()) record.mutable_checkpoint()->clear_failures();
  TRY(runs_.drop_failures_after(plan.run(),
                                target.stages() ? 0 : record.checkpoint().position().rows()));
  record.set_epoch(record.epoch() + 1);
  record.set_owner(random_number());
  runtime::end_run(record, v1::Run::CANCELLED, target.stages());
  runtime::RunChanges changes(record);
  changes.log(v1::LogEntry::WARNING, "given up for a fresh start");
  return runs_.commit(changes);
}

Result<void> Scheduler::assign(v1::RunRecord& record, runtime::RunChanges& changes,
                               Store::Lock lock) {
  record.set_epoch(record.epoch() + 1);
  record.set_owner(random_number());
  record.set_unfinished(true);
  record.mutable_run()->set_state(v1::Run::RUNNING);
  TRY(runs_.commit(changes));
  {
    const std::lock_guard guard(mutex_);
    active_[record.run().id()] = {.lock = std::move(lock), .epoch = record.epoch()};
  }
  v1::Envelope envelope = runtime::Epoch{record.run().id(), record.epoch()}.envelope();
  envelope.mutable_assignment()->set_owner(record.owner());
  context_.bus.publish(std::move(envelope));
  return {};
}

void Scheduler::on_event(const v1::Envelope& envelope) {
  const std::lock_guard guard(mutex_);
  const auto found = active_.find(envelope.run());
  if (found == active_.end() || found->second.epoch != envelope.epoch()) return;
  if (envelope.event().has_progress()) found->second.progress = envelope.event().progress();
  if (!envelope.event().has_ended()) return;
  found->second.ended = envelope.event().ended();
  found->second.lock.reset();
  context_.jobs.forget(envelope.run());
  ended_.notify_all();
}

Result<std::optional<v1::Run>> Scheduler::wait(const std::string& run,
                                               std::chrono::milliseconds time) {
  std::unique_lock guard(mutex_);
  if (active_.contains(run)) {
    if (!ended_.wait_for(guard, time, [&] { return active_.at(run).ended.has_value(); }))
      return std::nullopt;
    const v1::Fault fault = *active_.extract(run).mapped().ended;
    if (!fault.message().empty()) return runtime::error_of(fault);
  }
  guard.unlock();
  return TRY(find(run));
}

v1::Progress Scheduler::progress(const std::string& run) {
  const std::lock_guard guard(mutex_);
  return active_.contains(run) ? active_.at(run).progress : v1::Progress();
}

void Scheduler::stop(const std::string& run) {
  std::unique_lock guard(mutex_);
  if (!active_.contains(run)) return;
  v1::Envelope envelope = runtime::Epoch{run, active_.at(run).epoch}.envelope();
  guard.unlock();
  envelope.mutable_event()->set_stop(true);
  context_.bus.publish(std::move(envelope));
}

// A process that was killed could not say so.
Result<v1::Run> Scheduler::present(v1::RunRecord record) const {
  v1::Run& run = *record.mutable_run();
  if (run.state() == v1::Run::RUNNING && !TRY(context_.store.is_locked(run.connection())))
    run.set_state(v1::Run::INTERRUPTED);
  return std::move(run);
}

Result<v1::Run> Scheduler::find(const std::string& run) const {
  if (run != "last") return present(TRY(runs_.get(run)));
  const std::vector<v1::Run> newest = TRY(list("", 1));
  if (newest.empty()) return Error::invalid("there are no runs yet");
  return newest[0];
}

Result<std::vector<v1::Run>> Scheduler::list(const std::string& connection, size_t limit) const {
  std::vector<v1::Run> found;
  TRY(runs_.each_run([&](v1::RunRecord& record) -> Result<bool> {
    if (connection.empty() || record.run().connection() == connection)
      found.push_back(TRY(present(std::move(record))));
    return found.size() < limit;
  }));
  return found;
}

}  // namespace penstock::scheduler
