#include "scheduler/history.h"

#include "api/paging.h"
#include "runtime/corrections.h"
#include "runtime/cursors.h"
#include "runtime/trial.h"
#include "scheduler/launcher.h"
#include "scheduler/queue.h"

namespace penstock::scheduler {
namespace {

v1::Count count_of(int64_t number) {
  v1::Count count;
  count.set_count(number);
  return count;
}

}  // namespace

Result<void> check_scope(const api::Call& call, const std::string& connection) {
  if (call.caller.role() != v1::STARTER || call.caller.connection() == connection) return {};
  return Error::of(Error::Kind::kDenied, "this token is only for the connection {}",
                   cite(call.caller.connection()));
}

void History::offer(api::Methods& methods) {
  methods.add<v1::GetRunRequest, v1::WatchRunRequest, v1::ListRunsRequest, v1::ListLogsRequest,
              v1::ListFailuresRequest, v1::ExportFailuresRequest, v1::DiscardFailuresRequest,
              v1::ListCursorsRequest, v1::ResetCursorsRequest>(*this);
}

Result<v1::RunRecord> History::find(const std::string& run) const {
  return runs_.get(run == "last" ? TRY(runs_.newest()) : run);
}

Result<v1::RunRecord> History::find_for(const api::Call& call, const std::string& run) const {
  v1::RunRecord record = TRY(find(run));
  TRY(check_scope(call, record.run().connection()));
  return record;
}

Result<v1::Run> History::present(v1::RunRecord record) const {
  // A command that was killed could not say so. One that has just let go has stored its last word.
  if (record.run().state() == v1::Run::RUNNING && !record.queued() &&
      !TRY(store_.is_locked(record.run().connection()))) {
    record = TRY(runs_.get(record.run().id()));
    if (record.run().state() == v1::Run::RUNNING)
      record.mutable_run()->set_state(v1::Run::INTERRUPTED);
  }
  const v1::Run::State state = record.run().state();
  if (record.parts() > 0 && record.unfinished() && !record.run().has_ended())
    TRY(gather_parts(runs_, record));
  record.mutable_run()->set_state(state);
  return record.run();
}

Result<v1::Run> History::watch(const std::string& run, const api::Call& call,
                               const api::Emit& emit) const {
  const auto pulse = pulses_.follow(run);
  std::string shown;
  for (uint64_t seen = 0;; pulse->wait(seen)) {
    const v1::RunRecord record = TRY(runs_.get(run));
    v1::Run now = TRY(present(record));
    // One that has been resumed is about to move.
    const bool is_at_rest = now.state() == v1::Run::PAUSED
                                ? TRY(Queue(store_).wish(run)) == v1::Run::PAUSED
                                : now.state() != v1::Run::RUNNING && now.state() != v1::Run::QUEUED;
    if (const auto progress = pulse->progress(record.parts()); progress && !is_at_rest)
      *now.mutable_progress() = *progress;
    const bool is_news = std::exchange(shown, now.SerializeAsString()) != now.SerializeAsString();
    if ((is_news && !emit(now)) || is_at_rest) return now;
    if (call.is_cancelled()) return Error::transient("the watch has ended before run {}", run);
  }
}

Result<v1::Run> History::answer(const v1::GetRunRequest& request, const api::Call& call) const {
  return present(TRY(find_for(call, request.run())));
}

Result<void> History::answer(const v1::WatchRunRequest& request, const api::Call& call,
                             const api::Emit& emit) const {
  TRY(watch(TRY(find_for(call, request.run())).run().id(), call, emit));
  return {};
}

Result<v1::ListRunsReply> History::answer(const v1::ListRunsRequest& request) const {
  return api::make_page<v1::ListRunsReply>(
      store_, runtime::Runs::index(request.connection()), request,
      [&](const store::Item& item, auto& reply) -> Result<void> {
        *reply.add_runs() = TRY(present(TRY(runs_.get(item.value))));
        return {};
      });
}

Result<v1::ListLogsReply> History::answer(const v1::ListLogsRequest& request) const {
  return api::list_stored(store_, runtime::Runs::log(TRY(find(request.run())).run().id()), request,
                          &v1::ListLogsReply::add_entries);
}

Result<v1::ListFailuresReply> History::answer(const v1::ListFailuresRequest& request) const {
  const std::string run = request.run().empty() ? "" : TRY(find(request.run())).run().id();
  v1::Plan plan;
  return api::make_page<v1::ListFailuresReply>(
      store_, runtime::FailureQueue::of(run), request,
      [&](const store::Item& item, auto& reply) -> Result<void> {
        const auto failure = TRY(runtime::decode<v1::Failure>(item));
        if (plan.run() != failure.run()) plan = TRY(runs_.plan(failure.run()));
        *reply.add_failures() = runtime::present(failure, plan);
        return {};
      });
}

Result<void> History::answer(const v1::ExportFailuresRequest& request, const api::Call& /*call*/,
                             const api::Emit& emit) const {
  constexpr size_t kPieceBytes = 256 << 10;
  v1::ExportPiece piece;
  piece.set_records(-1);  // The header is none.
  TRY(runtime::export_failures(
      runs_, TRY(find(request.run())).run().id(), [&](const std::string& row) -> Result<void> {
        if (piece.text().size() > kPieceBytes && !emit(std::exchange(piece, {})))
          return Error::transient("the export was cut off");
        piece.mutable_text()->append(row);
        piece.set_records(piece.records() + 1);
        return {};
      }));
  emit(piece);
  return {};
}

Result<v1::Count> History::answer(const v1::DiscardFailuresRequest& request) const {
  const std::string run = TRY(find(request.run())).run().id();
  const int64_t count = TRY(runs_.failures().close(run, [&](const v1::Failure& failure) {
    return !request.has_row() || failure.row() == request.row();
  }));
  if (count == 0 && request.has_row())
    return Error::of(Error::Kind::kNotFound, "run {} has no open failure in row {}", run,
                     request.row());
  return count_of(count);
}

Result<v1::ListCursorsReply> History::answer(const v1::ListCursorsRequest& request) const {
  return api::make_page<v1::ListCursorsReply>(
      store_, runtime::Cursors::of(request.connection()), request,
      [](const store::Item& item, auto& reply) -> Result<void> {
        const auto cursor = TRY(runtime::decode<v1::Cursor>(item));
        v1::ListCursorsReply::Entry& entry = *reply.add_cursors();
        entry.set_connection(cursor.connection());
        entry.set_source(cursor.source());
        if (cursor.has_high()) entry.set_high(cursor.high());
        if (cursor.has_low()) entry.set_low(cursor.low());
        return {};
      });
}

Result<v1::Count> History::answer(const v1::ResetCursorsRequest& request) const {
  if (request.connection().empty()) return Error::invalid("name a connection");
  const auto lock = TRY(lock_connection(store_, request.connection()));
  if (const auto open = TRY(runs_.unfinished(request.connection())))
    return Error::conflict("run {} is unfinished, and would move the cursor again",
                           open->run().id())
        .hint("resume it first");
  const int64_t count = TRY(runtime::Cursors(store_).reset(request.connection()));
  if (count == 0)
    return Error::of(Error::Kind::kNotFound, "the connection {} has no cursor",
                     cite(request.connection()))
        .hint("`penstock cursor show` lists them");
  return count_of(count);
}

}  // namespace penstock::scheduler
