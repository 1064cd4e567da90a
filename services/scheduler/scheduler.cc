#include "scheduler/scheduler.h"

#include <google/protobuf/util/message_differencer.h>

#include "base/identity.h"
#include "runtime/corrections.h"

namespace penstock::scheduler {
namespace {

using google::protobuf::util::MessageDifferencer;
using store::Store;

constexpr const char* kRestartHint = "--restart gives that run up and starts from the beginning";
constexpr const char* kRestartWarning =
    "--restart gives that run up and starts from the beginning; the rows that it has written stay";

v1::RunRecord record_for(const std::string& id, const config::ConnectionFile& file,
                         const mapping::Mapping& mapping, const StartOptions& options) {
  v1::RunRecord record;
  v1::Run& run = *record.mutable_run();
  run.set_id(id);
  run.set_connection(file.connection.name());
  run.set_rerun_of(options.rerun_of);
  *run.mutable_started() = runtime::now();
  for (const std::string& system : file.connection.source().systems())
    run.add_sources()->set_system(system);
  if (run.sources().empty()) run.add_sources()->set_system(file.connection.source().system());
  for (const auto& section : mapping.sections) run.add_sections()->set_name(section.name);
  runtime::show_checkpoint(record);
  return record;
}

// Null if nothing has that the run depends on.
const char* what_changed(const v1::Plan& pinned, const v1::Plan& now) {
  if (pinned.rerun_of() != now.rerun_of() || pinned.only_failures() != now.only_failures())
    return "command";
  if (!MessageDifferencer::Equals(pinned.connection(), now.connection()) ||
      pinned.folder() != now.folder())
    return "connection";
  if (pinned.target_identity() != now.target_identity()) return "target";
  const auto is_same = [](const v1::Input& a, const v1::Input& b) {
    const bool comparable = a.error().empty() && b.error().empty();
    return a.path() == b.path() && (!comparable || (a.fingerprint() == b.fingerprint() &&
                                                    std::ranges::equal(a.columns(), b.columns())));
  };
  return std::ranges::equal(pinned.inputs(), now.inputs(), is_same) ? nullptr : "source";
}

}  // namespace

Result<Store::Lock> Scheduler::lock(const std::string& connection) const {
  auto lock = context_.store.lock(connection);
  if (!lock && lock.error().kind() == Error::Kind::kConflict)
    return Error::conflict("the connection {} is already running", cite(connection));
  return lock;
}

Result<std::string> Scheduler::start(const config::ConnectionFile& file,
                                     const StartOptions& options) {
  const mapping::Mapping mapping = TRY(runtime::check_connection(file));
  const Store::Lock held = TRY(lock(file.connection.name()));
  if (!options.rerun_of.empty() &&
      TRY(runs_.get(options.rerun_of)).run().connection() != file.connection.name()) {
    return file.place.error("run {} belongs to another connection than {}", options.rerun_of,
                            cite(file.connection.name()));
  }
  const Request request{file, mapping, options, held};
  auto unfinished = TRY(runs_.unfinished(file.connection.name()));
  // An aborted run has nothing left to resume, and its failure may be run again.
  const bool may_leave = unfinished && unfinished->checkpoint().aborted() && options.only_failures;
  if (unfinished && !options.restart && !may_leave) return resume(request, std::move(*unfinished));
  if (unfinished) TRY(give_up(std::move(*unfinished)));
  if (!options.corrections.empty())
    TRY(runtime::import_corrections(runs_, options.rerun_of, options.corrections));
  return begin(request);
}

Result<v1::Plan> Scheduler::seed_plan(const Request& request, const std::string& run,
                                      int64_t time) const {
  v1::Plan plan;
  plan.set_run(run);
  plan.set_time(time);
  if (request.options.rerun_of.empty()) return plan;
  plan.set_rerun_of(request.options.rerun_of);
  plan.set_only_failures(request.options.only_failures);
  const v1::Plan old = TRY(runs_.plan(plan.rerun_of()));
  plan.set_time(old.time());
  if (!plan.only_failures()) return plan;
  *plan.mutable_inputs() = old.inputs();
  for (v1::Input& input : *plan.mutable_inputs()) input.clear_csv();
  TRY(runs_.each_run([&](const v1::RunRecord& record) -> Result<bool> {
    const bool counts = record.run().connection() == request.file.connection.name() &&
                        record.run().rerun_of().empty() && runtime::records_read(record.run()) > 0;
    if (counts) plan.set_newest_run(record.run().id());
    return !counts;
  }));
  return plan;
}

Result<std::shared_ptr<const runtime::Job>> Scheduler::prepare(const Request& request,
                                                               runtime::Preparer& preparer,
                                                               v1::Plan plan) const {
  TRY(preparer.locate(plan));
  // A repeat reads from where the first run did.
  if (!plan.rerun_of().empty() && request.file.connection.source().has_incremental()) {
    const v1::Plan old = TRY(runs_.plan(plan.rerun_of()));
    for (v1::Input& input : *plan.mutable_inputs()) {
      for (const v1::Input& before : old.inputs()) {
        if (before.cursor().key() == input.cursor().key())
          *input.mutable_cursor() = before.cursor();
      }
    }
  }
  return preparer.complete(std::move(plan));
}

Result<std::string> Scheduler::begin(const Request& request) {
  const std::string id = runtime::Runs::new_id();
  v1::Plan plan = TRY(seed_plan(request, id, now_millis()));
  std::list<Dispatcher::Part> parts(1);
  auto& [record, changes] = parts.front();
  record = record_for(id, request.file, request.mapping, request.options);
  runtime::Preparer preparer(request.file, request.mapping, &context_.blobs, &context_.store);
  preparer.notes = request.mapping.warnings;
  const auto job = prepare(request, preparer, std::move(plan));
  const auto part_plans = job ? runtime::cut_into_parts((*job)->plan) : job.error();
  changes.log(v1::LogEntry::INFO, "started");
  for (std::string& note : preparer.notes) changes.log(v1::LogEntry::WARNING, std::move(note));
  if (!part_plans) {
    TRY(context_.blobs.remove(runtime::blob_prefix(request.file.connection.name())));
    record.mutable_run()->set_error(part_plans.error().describe());
    changes.log(v1::LogEntry::ERROR, part_plans.error().describe());
    runtime::end_run(record, v1::Run::FAILED, false);
    TRY(runs_.commit(changes));
    return id;
  }
  changes.put_plan((*job)->plan);
  if (part_plans->empty()) {
    context_.jobs.put(*job);
  } else {
    for (const v1::Plan& part_plan : *part_plans) {
      Dispatcher::Part& part = parts.emplace_back();
      part.record = record_for(part_plan.run(), request.file, request.mapping, request.options);
      part.changes.put_plan(part_plan);
      TRY(runs_.commit(part.changes));
    }
    record.set_parts(static_cast<int>(part_plans->size()));
    record.set_unfinished(true);
    TRY(runs_.commit(changes));
    parts.pop_front();
  }
  dispatcher_.start(id, parts, request.lock);
  return id;
}

Result<std::string> Scheduler::resume(const Request& request, v1::RunRecord record) {
  const v1::Plan pinned = TRY(runs_.plan(record.run().id()));
  const auto refuse = [&](const std::string& reason) {
    return Error::conflict("run {} did not finish, and cannot be resumed: {}", pinned.run(), reason)
        .hint(pinned.connection().target().has_file() ? kRestartHint : kRestartWarning);
  };
  if (record.checkpoint().aborted()) return refuse("it was aborted");
  runtime::Preparer preparer(request.file, request.mapping, &context_.blobs, &context_.store);
  v1::Plan plan = TRY(seed_plan(request, pinned.run(), pinned.time()));
  if (const auto located = preparer.locate(plan); !located)
    return refuse(located.error().message());
  if (const char* changed = what_changed(pinned, plan))
    return refuse(fmt::format("the {} has changed since", changed));
  // The target's tables may have been mended, so they are described afresh.
  *plan.mutable_inputs() = pinned.inputs();
  const auto job = preparer.complete(std::move(plan));
  if (!job) return refuse(job.error().message());

  std::list<Dispatcher::Part> parts;
  if (record.parts() == 0) {
    context_.jobs.put(*job);
    parts.emplace_back().record = record;
  }
  for (int number = 1; number <= record.parts(); ++number) {
    v1::RunRecord part = TRY(runs_.get(runtime::part_id(pinned.run(), number)));
    if (part.run().state() == v1::Run::FINISHED ||
        part.run().state() == v1::Run::FINISHED_WITH_ERRORS)
      continue;
    v1::Plan part_plan = TRY(runs_.plan(part.run().id()));
    *part_plan.mutable_outputs() = (*job)->plan.outputs();
    parts.emplace_back().record = std::move(part);
    parts.back().changes.put_plan(part_plan);
  }
  dispatcher_.start(pinned.run(), parts, request.lock);
  return pinned.run();
}

Result<void> Scheduler::give_up(v1::RunRecord record) {
  const v1::Plan plan = TRY(runs_.plan(record.run().id()));
  const connectors::TargetConnector& target = connectors::target_of(plan.connection());
  target.discard(plan, record.epoch());
  // What a database has committed stays, and so do the failures among it.
  if (target.stages()) {
    record.mutable_checkpoint()->clear_failures();
    TRY(runs_.failures().drop_after(plan.run(), 0));
  }
  const v1::Run::State state =
      record.run().state() == v1::Run::FAILED ? v1::Run::FAILED : v1::Run::CANCELLED;
  if (record.parts() > 0) TRY(gather_parts(runs_, record));
  record.set_epoch(record.epoch() + 1);
  record.set_owner(random_number());
  runtime::end_run(record, state, target.stages());
  runtime::RunChanges changes(record);
  changes.log(v1::LogEntry::WARNING, "given up for a fresh start");
  return runs_.commit(changes);
}

Result<std::optional<v1::Run>> Scheduler::wait(const std::string& run,
                                               std::chrono::milliseconds time) {
  if (!TRY(dispatcher_.wait(run, time))) return std::nullopt;
  return TRY(find(run));
}

Result<v1::Run> Scheduler::present(v1::RunRecord record) const {
  if (record.parts() > 0 && record.unfinished()) TRY(gather_parts(runs_, record));
  v1::Run& run = *record.mutable_run();
  // A process that was killed could not say so.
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

Result<int64_t> Scheduler::reset_cursors(const std::string& connection) const {
  if (connection.empty()) return Error::invalid("name a connection");
  const Store::Lock held = TRY(lock(connection));
  if (const auto open = TRY(runs_.unfinished(connection)))
    return Error::conflict("run {} is unfinished, and would move the cursor again",
                           open->run().id())
        .hint("resume it first");
  return cursors().reset(connection);
}

}  // namespace penstock::scheduler
