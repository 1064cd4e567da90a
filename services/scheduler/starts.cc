#include "scheduler/starts.h"

#include "config/json.h"
#include "runtime/corrections.h"
#include "scheduler/launcher.h"

namespace penstock::scheduler {
namespace {

constexpr int64_t kDaysToKnowKey = 7;

Result<v1::Trigger> parse_trigger(std::string_view message) {
  v1::Trigger trigger;
  consume(message, "\xEF\xBB\xBF");
  // In protobuf, a name of 123 bytes also starts with a line feed and a {.
  const bool looks_like_json = trim(message).starts_with('{');
  const Result<void> json = looks_like_json
                                ? config::from_json(message, trigger)
                                : Error::invalid("it is a Trigger neither in JSON nor in protobuf");
  if (!json && (!trigger.ParseFromArray(message.data(), static_cast<int>(message.size())) ||
                trigger.connection().empty()))
    return json.error();
  return trigger;
}

Error wrong_state(const v1::Run& run, const char* verb) {
  return Error::conflict("run {} cannot be {}, as it is {}", run.id(), verb,
                         runtime::describe(run.state()));
}

}  // namespace

Result<v1::Plan> plan_to_repeat(const runtime::Runs& runs, const v1::RunRecord& record) {
  if (record.queued() && !record.run().has_ended()) return wrong_state(record.run(), "repeated");
  auto plan = runs.plan(runtime::whole_id(record.run().id()));
  if (!plan && plan.error().kind() == Error::Kind::kNotFound)
    return Error::invalid("run {} failed before it had read anything", record.run().id())
        .hint("use `penstock run`");
  return plan;
}

Result<v1::Run> Starts::spread_news(const v1::Run& run) const {
  announce_change(context_, run.id());
  supervisor_.poke(run.connection());
  return run;
}

Result<v1::Run> Starts::enqueue(Order order) const {
  auto& [file, plan, revision, started_by, restart, others] = order;
  plan.set_time(now_millis());
  *plan.mutable_connection() = file.connection;
  plan.mutable_systems()->Assign(file.systems.begin(), file.systems.end());
  plan.set_folder(file.folder);
  v1::RunRecord record = new_record(plan, file.connection);
  record.set_queued(true);
  record.set_restarts(restart);
  record.set_keeps_payload(!plan.payload().empty());
  record.set_independent(!plan.payload().empty() || file.connection.concurrency() > 1);
  record.mutable_run()->set_state(v1::Run::QUEUED);
  record.mutable_run()->set_revision(revision);
  record.mutable_run()->set_started_by(started_by);
  runtime::RunChanges changes(record);
  changes.put_plan(plan);
  // Two reruns at once could both apply one failure.
  changes.add(
      Queue::join(record.run(), plan.rerun_of().empty() ? file.connection.concurrency() : 1));
  for (store::Change& change : others) changes.add(std::move(change));
  TRY(runs_.commit(changes));
  return spread_news(record.run());
}

Result<v1::Run> Starts::start(const v1::StartRunRequest& request,
                              const std::string& started_by) const {
  const std::string name = TRY(catalog_.name_for(request.connection()));
  const std::string key =
      fmt::format("started/{}/{}", fingerprint(name), sha256(request.idempotency_key()));
  const auto earlier_run = [&]() -> Result<std::string> {
    return request.idempotency_key().empty() ? "" : TRY(context_.store.get(key)).value;
  };
  if (const std::string run = TRY(earlier_run()); !run.empty()) return TRY(runs_.get(run)).run();

  const v1::StoredConnection stored = TRY(catalog_.connection(name));
  Order order{TRY(catalog_.assemble(stored.connection(), stored.folder())),
              {},
              stored.revision(),
              started_by,
              request.restart()};
  if (stored.connection().source().has_message() && !request.has_payload())
    return Error::invalid("the connection {} needs a message", cite(request.connection()));
  const std::string id = new_id();
  order.seed.set_run(id);
  if (!request.idempotency_key().empty())
    order.others.push_back({key, id, 0, now_millis() + kDaysToKnowKey * kMillisPerDay});
  if (request.has_payload()) {
    if (!connectors::reads_document(stored.connection().source()))
      return Error::invalid("a payload needs a connection whose source is a file or a message");
    order.seed.set_payload(runtime::payload_of(id));
    order.seed.set_payload_name(valid_utf8(request.payload_name().substr(0, 255)));
    const Result<void> kept = context_.blobs.put(order.seed.payload(), request.payload());
    if (!kept) return kept.error().as(Error::Kind::kTransient);
  }
  Result<v1::Run> run = enqueue(std::move(order));
  if (run) return run;
  if (const auto stored_run = runs_.get(id);
      request.has_payload() && !stored_run && stored_run.error().kind() == Error::Kind::kNotFound)
    TRY(context_.blobs.remove(runtime::payload_of(id)));
  // After a conflict, another start has had the same key, or by rare chance the same id.
  return run.error().kind() == Error::Kind::kConflict ? start(request, started_by) : run;
}

Result<v1::Run> Starts::answer(const v1::StartRunRequest& request, const api::Call& call) const {
  TRY(check_scope(call, TRY(catalog_.name_for(request.connection()))));
  if (request.restart() && call.caller.role() < v1::OPERATOR)
    return Error::of(Error::Kind::kDenied, "a restart needs the role operator");

  const v1::Run run = TRY(start(request, api::describe(call.caller)));
  return request.wait()
             ? history_.watch(run.id(), call, [](const api::Message& /*change*/) { return true; })
             : run;
}

Result<void> Starts::trigger(std::string_view message, const std::string& name) const {
  const v1::Trigger trigger = TRY(parse_trigger(message));
  v1::StartRunRequest request;
  request.set_connection(trigger.connection());
  request.set_idempotency_key(trigger.id().empty() ? "\nmessage " + name : trigger.id());
  if (trigger.content_case() != v1::Trigger::CONTENT_NOT_SET)
    request.set_payload(trigger.has_payload() ? trigger.payload() : trigger.binary_payload());
  request.set_payload_name(trigger.payload_name());
  TRY(start(request, "a trigger"));
  return {};
}

Result<v1::RunRecord> Starts::find_whole(const std::string& run) const {
  return history_.find(runtime::whole_id(run));
}

Result<v1::Run> Starts::answer(const v1::RerunRequest& request, const api::Call& call) const {
  const v1::RunRecord old = TRY(find_whole(request.run()));
  const v1::Plan plan = TRY(plan_to_repeat(runs_, old));
  Order order{runtime::pinned_in(plan),
              {},
              old.run().revision(),
              api::describe(call.caller),
              request.restart()};
  if (request.latest_revision()) {
    const v1::StoredConnection stored = TRY(catalog_.connection(old.run().connection()));
    order.file = TRY(catalog_.assemble(stored.connection(), stored.folder()));
    order.revision = stored.revision();
  }
  order.seed.set_run(new_id());
  order.seed.set_rerun_of(old.run().id());
  // Repeating a rerun of failures must not load the whole source.
  order.seed.set_only_failures(request.only_failures() || plan.only_failures());
  if (order.seed.only_failures() && plan.inputs().empty())
    return Error::invalid("run {} read nothing, so it has no failures", old.run().id());
  if (request.has_corrections()) {
    if (!request.only_failures()) return Error::invalid("corrections are for a rerun of failures");
    const std::string blob = runtime::payload_of(order.seed.run());
    TRY(context_.blobs.put(blob, request.corrections()));
    const Result<void> imported =
        runtime::import_corrections(runs_, old.run().id(), blob, order.seed.run(), &context_.blobs);
    order.seed.set_only_corrected(true);
    TRY(context_.blobs.remove(blob));
    if (!imported)
      return imported.error().kind() == Error::Kind::kFatal
                 ? imported.error().as(Error::Kind::kInvalid)
                 : imported.error();
  }
  return enqueue(std::move(order));
}

Result<v1::Run> Starts::wish(const v1::RunRecord& record, Queue::Wish wish) const {
  const store::Item before = TRY(context_.store.get(Queue::set_wish(record.run().id(), wish).key));
  if (before.value == v1::Run::State_Name(v1::Run::CANCELLED) && wish != v1::Run::CANCELLED)
    return Error::conflict("run {} is being cancelled", record.run().id());
  TRY(context_.store.commit(
      std::array{store::Change::check(before), Queue::set_wish(record.run().id(), wish)}));
  return spread_news(record.run());
}

Result<v1::Run> Starts::answer(const v1::PauseRunRequest& request) const {
  const v1::RunRecord record = TRY(find_whole(request.run()));
  if (record.run().has_ended()) return wrong_state(record.run(), "paused");
  if (!record.queued())
    return Error::conflict("run {} belongs to `penstock run`", record.run().id())
        .hint("Ctrl-C interrupts it, and the same command resumes it");
  return wish(record, v1::Run::PAUSED);
}

Result<v1::Run> Starts::answer(const v1::ResumeRunRequest& request) const {
  v1::RunRecord record = TRY(find_whole(request.run()));
  if (record.queued() && !record.run().has_ended()) return wish(record, std::nullopt);
  if (!record.unfinished()) return wrong_state(record.run(), "resumed");
  if (record.checkpoint().aborted())
    return Error::conflict("run {} cannot be resumed, as it was aborted", record.run().id())
        .hint("run its failure again, or cancel it");
  const auto lock =
      record.queued() ? nullptr : TRY(lock_connection(context_.store, record.run().connection()));
  record.set_queued(true);
  record.mutable_run()->set_state(v1::Run::QUEUED);
  record.mutable_run()->clear_ended();
  runtime::RunChanges changes(record);
  changes.add(Queue::join(
      record.run(),
      record.independent() ? TRY(runs_.plan(record.run().id())).connection().concurrency() : 1));
  changes.add(Queue::set_wish(record.run().id(), std::nullopt));
  TRY(runs_.commit(changes));
  return spread_news(record.run());
}

Result<v1::Run> Starts::answer(const v1::CancelRunRequest& request) const {
  const v1::RunRecord record = TRY(find_whole(request.run()));
  const std::string& id = record.run().id();
  if (record.queued() && !record.run().has_ended()) {
    const store::Item waiting = TRY(context_.store.get(Queue::key_of_waiting(record.run())));
    // Otherwise its turn has come.
    if (waiting.version == 0 ||
        !give_up(runs_, record, "cancelled", {{waiting.key, std::nullopt, waiting.version}}))
      return wish(record, v1::Run::CANCELLED);
  } else if (record.unfinished() ||
             (record.run().state() == v1::Run::FAILED && record.keeps_payload())) {
    const auto lock =
        record.queued() ? nullptr : TRY(lock_connection(context_.store, record.run().connection()));
    TRY(give_up(runs_, record, "cancelled"));
  } else if (record.run().state() != v1::Run::CANCELLED) {
    return wrong_state(record.run(), "cancelled");
  }
  announce_change(context_, id);
  return TRY(runs_.get(id)).run();
}

}  // namespace penstock::scheduler
