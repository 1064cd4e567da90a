#include "loader/load.h"

namespace penstock::loader {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMostHeldFailureBytes = 4 << 20;

class Load {
 public:
  Load(const runtime::Context& context, runtime::Epoch epoch, const runtime::Job& job,
       v1::RunRecord record)
      : context_(context),
        epoch_(std::move(epoch)),
        job_(job),
        runs_(context.store),
        record_(std::move(record)),
        changes_(record_) {}

  Result<void> run(Inbox& inbox) {
    const Result<bool> complete = apply_all(inbox);
    if (!complete && complete.error().kind() == Error::Kind::kConflict) return complete.error();
    if (!complete) return fail(complete.error());
    if (*complete)
      return end(progress_.failures() > 0 ? v1::Run::FINISHED_WITH_ERRORS : v1::Run::FINISHED);
    // A short run is not worth leaving staged files behind for.
    if (job_.target().stages() && record_.checkpoint().position().rows() == 0)
      return end(v1::Run::CANCELLED);
    record_.mutable_run()->set_state(v1::Run::INTERRUPTED);
    changes_.log(v1::LogEntry::WARNING,
                 "interrupted; the next run of this connection resumes here");
    return save_checkpoint();
  }

 private:
  // False if it was stopped.
  Result<bool> apply_all(Inbox& inbox) {
    TRY(take_over());
    for (auto due = Clock::now() + context_.tuning.checkpoint_interval;
         auto batch = inbox.next();) {
      TRY(apply(*batch));
      const v1::Chunk& chunk = batch->chunk();
      if (chunk.has_fault()) return runtime::error_of(chunk.fault());
      if (chunk.last()) {
        TRY(commit_target());
        TRY(target_->publish());
        return true;
      }
      report(chunk);
      if (changes_.bytes() > kMostHeldFailureBytes) TRY(runs_.save_failures(changes_));
      if (Clock::now() < due) continue;
      TRY(save_checkpoint());
      due = Clock::now() + context_.tuning.checkpoint_interval;
    }
    return false;
  }

  Result<void> take_over() {
    progress_ = record_.checkpoint();
    target_ = TRY(job_.target().open(job_.plan, epoch_.number, record_.owner()));
    progress_ = TRY(target_->open(record_.checkpoint()));
    while (progress_.counters_size() < job_.plan.outputs_size()) progress_.add_counters();
    if (epoch_.number > 1) {
      changes_.log(v1::LogEntry::INFO,
                   fmt::format("resumed after {} records", progress_.position().rows()));
      TRY(runs_.drop_failures_after(epoch_.run, progress_.position().rows()));
      TRY(save_checkpoint());
      job_.target().discard(job_.plan, epoch_.number - 1);
    }
    v1::Envelope task = epoch_.envelope();
    *task.mutable_task()->mutable_from() = progress_.position();
    context_.bus.publish(std::move(task));
    return {};
  }

  Result<void> apply(v1::Batch& batch) {
    TRY(target_->write(batch));
    for (int i = 0; i < batch.sections_size(); ++i)
      runtime::add_counters(*progress_.mutable_counters(i), batch.sections(i).counters());
    for (const v1::Failure& failure : batch.failures()) changes_.put_failure(failure);
    progress_.set_failures(progress_.failures() + batch.failures_size());
    keep_log(batch);
    *progress_.mutable_position() = batch.chunk().end();
    return {};
  }

  // An epoch that had to start afresh does not repeat what an earlier one has logged.
  void keep_log(v1::Batch& batch) {
    int64_t messages = progress_.messages();
    int64_t events = progress_.events();
    for (v1::LogEntry& entry : *batch.mutable_log()) {
      const bool fits = entry.level() == v1::LogEntry::EVENT ? ++events <= runtime::kKeptEvents
                                                             : ++messages <= runtime::kKeptMessages;
      if (fits && entry.row() > record_.logged_rows()) changes_.log(std::move(entry));
    }
    progress_.set_messages(progress_.messages() + batch.messages());
    progress_.set_events(progress_.events() + batch.events());
  }

  void report(const v1::Chunk& chunk) const {
    v1::Envelope envelope = epoch_.envelope();
    v1::Progress& progress = *envelope.mutable_event()->mutable_progress();
    progress.set_chunks(chunk.sequence() + 1);
    progress.set_rows(chunk.end().rows());
    progress.set_share_read(chunk.share_read());
    context_.bus.publish(std::move(envelope));
  }

  // A target that shows rows at its commit must not get ahead of the failures among them.
  Result<void> commit_target() {
    if (!job_.target().stages()) TRY(runs_.save_failures(changes_));
    return target_->commit(progress_);
  }

  Result<void> save_checkpoint() {
    TRY(commit_target());
    *record_.mutable_checkpoint() = progress_;
    runtime::show_checkpoint(record_);
    return commit_record();
  }

  Result<void> commit_record() {
    record_.set_logged_rows(std::max(record_.logged_rows(), progress_.position().rows()));
    TRY(runs_.commit(changes_));
    if (std::exchange(announced_events_, progress_.events()) == progress_.events()) return {};
    v1::Envelope envelope = epoch_.envelope();
    envelope.mutable_event()->set_outbox(true);
    context_.bus.publish(std::move(envelope));
    return {};
  }

  Result<void> fail(const Error& error) {
    record_.mutable_run()->set_error(error.describe());
    changes_.log(v1::LogEntry::ERROR, error.describe());
    const Result<void> recorded = end(v1::Run::FAILED);
    return recorded ? recorded : error;
  }

  Result<void> end(v1::Run::State state) {
    const bool published = state == v1::Run::FINISHED || state == v1::Run::FINISHED_WITH_ERRORS;
    target_.reset();
    // First, as a full disk may be the reason, and the record needs room.
    job_.target().discard(job_.plan, epoch_.number);
    for (const auto& [count, kept, what] :
         {std::tuple{progress_.messages(), runtime::kKeptMessages, "messages"},
          {progress_.events(), runtime::kKeptEvents, "events"}}) {
      if (count > kept)
        changes_.log(
            v1::LogEntry::WARNING,
            fmt::format("scripts gave {} {}; only the first {} are kept", count, what, kept));
    }
    if (state == v1::Run::CANCELLED) progress_.clear_failures();
    *record_.mutable_checkpoint() = progress_;
    runtime::end_run(record_, state, !published && job_.target().stages());
    changes_.log(v1::LogEntry::INFO, runtime::summarize(record_.run()));
    TRY(commit_record());
    if (state == v1::Run::CANCELLED) TRY(runs_.drop_failures_after(epoch_.run, 0));
    return context_.blobs.remove(runtime::blob_prefix(record_.run().connection()));
  }

  const runtime::Context& context_;
  const runtime::Epoch epoch_;
  const runtime::Job& job_;
  const runtime::Runs runs_;
  v1::RunRecord record_;
  runtime::RunChanges changes_;
  std::unique_ptr<connectors::Target> target_;
  v1::Checkpoint progress_;  // What the next checkpoint will say.
  int64_t announced_events_ = 0;
};

}  // namespace

Result<void> load(const runtime::Context& context, const runtime::Epoch& epoch, uint64_t owner,
                  Inbox& inbox) {
  const auto job = TRY(context.jobs.get(epoch.run));
  v1::RunRecord record = TRY(runtime::Runs(context.store).get(epoch.run));
  if (record.owner() != owner || !record.unfinished())
    return Error::conflict("run {} was taken over by another process", epoch.run);
  return Load(context, epoch, *job, std::move(record)).run(inbox);
}

}  // namespace penstock::loader
