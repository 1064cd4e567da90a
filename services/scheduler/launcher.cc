#include "scheduler/launcher.h"

#include <google/protobuf/util/message_differencer.h>

#include <list>

#include "runtime/corrections.h"

namespace penstock::scheduler {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr const char* kRestartHint = "--restart gives that run up and starts from the beginning";
constexpr const char* kRestartWarning =
    "--restart gives that run up and starts from the beginning; the rows that it has written stay";
constexpr std::chrono::milliseconds kFirstPause(250);
constexpr std::chrono::milliseconds kLongestPause(4000);
constexpr const char* kGivenUp = "given up for a fresh start";

// What was asked for, without anything that has been found out since.
v1::Plan seed_of(const v1::Plan& plan) {
  v1::Plan seed;
  seed.set_run(plan.run());
  seed.set_time(plan.time());
  seed.set_rerun_of(plan.rerun_of());
  seed.set_only_failures(plan.only_failures());
  seed.set_only_corrected(plan.only_corrected());
  seed.set_payload(plan.payload());
  seed.set_payload_name(plan.payload_name());
  return seed;
}

// An aborted run has nothing left to resume, and its failure may be run again.
bool may_leave(const v1::RunRecord& unfinished, const v1::Plan& seed) {
  return unfinished.checkpoint().aborted() && seed.only_failures();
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

v1::RunRecord new_record(const v1::Plan& seed, const v1::Connection& connection) {
  v1::RunRecord record;
  v1::Run& run = *record.mutable_run();
  run.set_id(seed.run());
  run.set_connection(connection.name());
  run.set_rerun_of(seed.rerun_of());
  *run.mutable_started() = runtime::now();
  for (const std::string& system : connection.source().systems())
    run.add_sources()->set_system(system);
  if (run.sources().empty()) run.add_sources()->set_system(connection.source().system());
  for (const v1::Section& section : connection.sections())
    run.add_sections()->set_name(section.name());
  if (run.sections().empty()) run.add_sections()->set_name(mapping::kOnlySection);
  runtime::show_checkpoint(record);
  return record;
}

Result<std::shared_ptr<store::Lock>> lock_connection(store::Store& store,
                                                     const std::string& connection) {
  auto lock = store.lock(connection);
  if (!lock && lock.error().kind() == Error::Kind::kConflict)
    return Error::conflict("the connection {} is already running", cite(connection));
  return lock;
}

Result<void> Launcher::launch(Command command) {
  auto& [file, seed, restart, corrections] = command;
  const std::string& name = file.connection.name();
  const mapping::Mapping mapping = TRY(runtime::check_connection(file));
  duty_.lock = TRY(lock_connection(context_.store, name));
  if (!seed.rerun_of().empty() && TRY(runs_.get(seed.rerun_of())).run().connection() != name)
    return file.place.error("run {} belongs to another connection than {}", seed.rerun_of(),
                            cite(name));
  auto unfinished = TRY(runs_.unfinished(name));
  if (unfinished && unfinished->queued() && !unfinished->run().has_ended())
    return Error::conflict("a server has not finished run {} of this connection",
                           unfinished->run().id())
        .hint("`penstock resume RUN` or `penstock cancel RUN` ends it");
  if (unfinished && !restart && !may_leave(*unfinished, seed)) {
    duty_.run = unfinished->run().id();
    unfinished->clear_queued();
    return resume(file, mapping, seed, *unfinished);
  }
  if (unfinished) TRY(give_up(runs_, *unfinished, kGivenUp));
  seed.set_run(duty_.run = new_id());
  seed.set_only_corrected(!corrections.empty());
  if (!corrections.empty())
    TRY(runtime::import_corrections(runs_, seed.rerun_of(), corrections, seed.run()));
  seed.set_time(now_millis());
  v1::RunRecord record = new_record(seed, file.connection);
  return begin(file, mapping, seed, record);
}

Result<void> Launcher::clear_way(const v1::RunRecord& record, const v1::Plan& seed) const {
  const auto unfinished =
      record.independent() ? std::nullopt : TRY(runs_.unfinished(record.run().connection()));
  if (!unfinished || unfinished->run().id() == record.run().id()) return {};
  if (record.restarts() || may_leave(*unfinished, seed))
    return give_up(runs_, *unfinished, kGivenUp);
  return Error::fatal("run {} did not finish, and a fresh run could insert its rows again",
                      unfinished->run().id())
      .hint(fmt::format("{} that run, or start with --restart",
                        unfinished->checkpoint().aborted() ? "cancel" : "resume or cancel"));
}

Result<void> Launcher::launch_queued(v1::RunRecord record) {
  const v1::Plan pinned = TRY(runs_.plan(duty_.run));
  const config::ConnectionFile file = runtime::pinned_in(pinned);
  const auto attempt = [&]() -> Result<void> {
    const mapping::Mapping mapping = TRY(runtime::check_connection(file));
    TRY(clear_way(record, pinned));
    if (record.unfinished()) return resume(file, mapping, seed_of(pinned), record);
    *record.mutable_run()->mutable_started() = runtime::now();
    return begin(file, mapping, seed_of(pinned), record);
  };
  const int64_t commits = record.commits();
  const v1::RunRecord queued = record;
  Result<void> outcome = attempt();
  // A database's restart must not fail the whole queue, run after run.
  for (auto pause = kFirstPause;
       !outcome && outcome.error().kind() == Error::Kind::kTransient && pause <= kLongestPause;
       pause *= 2) {
    std::this_thread::sleep_for(pause);
    if (duty_.leaving || !duty_.lock->is_held()) return outcome;
    record = queued;
    outcome = attempt();
  }
  if (outcome || duty_.leaving || !duty_.lock->is_held()) return outcome;
  record = TRY(runs_.get(duty_.run));
  if (record.commits() != commits) return outcome;
  runtime::RunChanges changes(record);
  return fail(record, changes, outcome.error());
}

Result<void> Launcher::fail(v1::RunRecord& record, runtime::RunChanges& changes,
                            const Error& error) const {
  record.mutable_run()->set_error(error.describe());
  changes.log(v1::LogEntry::ERROR, error.describe());
  const bool unfinished = record.unfinished();
  runtime::end_run(record, v1::Run::FAILED, false);
  record.set_unfinished(unfinished);
  return runs_.commit(changes);
}

Result<void> Launcher::complete_seed(v1::Plan& seed, const v1::Connection& connection) const {
  if (seed.rerun_of().empty()) return {};
  const v1::Plan old = TRY(runs_.plan(seed.rerun_of()));
  seed.set_time(old.time());
  seed.set_payload(old.payload());
  seed.set_payload_name(old.payload_name());
  if (!seed.only_failures()) return {};
  *seed.mutable_inputs() = old.inputs();
  for (v1::Input& input : *seed.mutable_inputs()) {
    input.clear_csv();
    input.clear_json();
  }
  return runtime::each_page(context_.store, runtime::Runs::index(connection.name()),
                            [&](std::vector<store::Item>& items) -> Result<bool> {
                              for (const store::Item& item : items) {
                                const v1::Run run = TRY(runs_.get(item.value)).run();
                                if (!run.rerun_of().empty() || runtime::records_read(run) == 0)
                                  continue;
                                seed.set_newest_run(run.id());
                                return false;
                              }
                              return true;
                            });
}

Result<std::shared_ptr<const runtime::Job>> Launcher::prepare(
    runtime::Preparer& preparer, v1::Plan plan, const v1::Connection& connection) const {
  TRY(preparer.locate(plan));
  // A repeat reads from where the first run did.
  if (!plan.rerun_of().empty() && connection.source().has_incremental()) {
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

Result<void> Launcher::store_epochs(runtime::RunChanges& whole, v1::RunRecord& record,
                                    std::vector<std::pair<v1::RunRecord, v1::Plan>> parts,
                                    const std::shared_ptr<const runtime::Job>& job) {
  open_epoch(record);
  whole.put_plan(job->plan);
  std::list<runtime::RunChanges> of_parts;
  std::vector<runtime::RunChanges*> all{&whole};
  for (auto& [part, plan] : parts) {
    open_epoch(part);
    part.set_queued(record.queued());
    all.push_back(&of_parts.emplace_back(part));
    all.back()->put_plan(plan);
  }
  TRY(runs_.commit(all));
  duty_.is_fresh = true;
  if (record.parts() == 0 && !context_.bus.is_shared())
    context_.jobs.put(runtime::Epoch::of(record), duty_.job = job);
  return {};
}

Result<void> Launcher::begin(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                             const v1::Plan& seed, v1::RunRecord& record) {
  v1::Plan plan = seed;
  TRY(complete_seed(plan, file.connection));
  runtime::Preparer preparer(file, mapping, &context_.blobs, &context_.store);
  preparer.notes = mapping.warnings;
  const auto job = prepare(preparer, std::move(plan), file.connection);
  const auto part_plans = job ? runtime::cut_into_parts((*job)->plan) : job.error();
  if (!part_plans && record.queued() && part_plans.error().kind() == Error::Kind::kTransient)
    return part_plans.error();
  runtime::RunChanges changes(record);
  changes.log(v1::LogEntry::INFO, "started");
  for (std::string& note : preparer.notes) changes.log(v1::LogEntry::WARNING, std::move(note));
  if (!part_plans) return fail(record, changes, part_plans.error());
  std::vector<std::pair<v1::RunRecord, v1::Plan>> parts;
  for (const v1::Plan& part_plan : *part_plans)
    parts.emplace_back(new_record(part_plan, file.connection), part_plan);
  record.set_parts(static_cast<int>(parts.size()));
  return store_epochs(changes, record, std::move(parts), *job);
}

Result<void> Launcher::resume(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                              v1::Plan seed, v1::RunRecord& record) {
  const v1::Plan pinned = TRY(runs_.plan(record.run().id()));
  const auto refuse = [&](const std::string& reason) {
    return Error::conflict("run {} did not finish, and cannot be resumed: {}", pinned.run(), reason)
        .hint(pinned.connection().target().has_file() ? kRestartHint : kRestartWarning);
  };
  if (record.checkpoint().aborted()) return refuse("it was aborted");
  runtime::Preparer preparer(file, mapping, &context_.blobs, &context_.store);
  seed.set_run(pinned.run());
  seed.set_time(pinned.time());
  seed.set_only_corrected(pinned.only_corrected());
  TRY(complete_seed(seed, file.connection));
  const auto refuse_for = [&](const Error& error) {
    return record.queued() && error.kind() == Error::Kind::kTransient ? error
                                                                      : refuse(error.message());
  };
  if (const auto located = preparer.locate(seed); !located) return refuse_for(located.error());
  if (const char* changed = what_changed(pinned, seed))
    return refuse(fmt::format("the {} has changed since", changed));
  // The target's tables may have been mended, so they are described afresh.
  *seed.mutable_inputs() = pinned.inputs();
  const auto job = preparer.complete(std::move(seed));
  if (!job) return refuse_for(job.error());

  std::vector<std::pair<v1::RunRecord, v1::Plan>> parts;
  for (int number = 1; number <= record.parts(); ++number) {
    const v1::RunRecord part = TRY(runs_.get(runtime::part_id(pinned.run(), number)));
    if (runtime::has_finished(part.run())) continue;
    parts.emplace_back(part, TRY(runs_.plan(part.run().id())));
    *parts.back().second.mutable_outputs() = (*job)->plan.outputs();
  }
  runtime::RunChanges changes(record);
  return store_epochs(changes, record, std::move(parts), *job);
}

Result<void> give_up(const runtime::Runs& runs, v1::RunRecord record, const char* remark,
                     const std::vector<store::Change>& others) {
  const v1::Plan plan = TRY(runs.plan(record.run().id()));
  const connectors::TargetConnector& target = connectors::target_of(plan.connection());
  target.discard(plan, record.epoch());
  // What a database has committed stays, and so do the failures among it.
  if (target.stages()) {
    record.mutable_checkpoint()->clear_failures();
    TRY(runs.drop_failures_after(record, 0));
  }
  const v1::Run::State state =
      record.run().state() == v1::Run::FAILED ? v1::Run::FAILED : v1::Run::CANCELLED;
  if (record.parts() > 0) TRY(gather_parts(runs, record));
  runtime::end_run(record, state, target.stages());
  record.clear_keeps_payload();
  runtime::RunChanges changes(record);
  changes.log(v1::LogEntry::WARNING, remark);
  for (const store::Change& change : others) changes.add(change);
  return runs.commit(changes);
}

}  // namespace penstock::scheduler
