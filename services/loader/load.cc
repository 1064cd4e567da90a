#include "loader/load.h"

#include "loader/failures.h"
#include "runtime/replay.h"
#include "telemetry/metrics.h"

namespace penstock::loader {
namespace {

using runtime::Clock;
using Halt = Inbox::Halt;

// On a broker, each signal costs a request from every process.
constexpr int64_t kChunksPerSignal = 8;
constexpr size_t kLargeBatchBytes = 2 << 20;  // Fewer of these fill the window.
constexpr size_t kMostHeldFailureBytes = 4 << 20;
constexpr const char* kStall = "no extractor or transformer has had the next chunk";
constexpr const char* kStallHint =
    "see that both run, and that all services share the --blobs folder";

class Load {
 public:
  Load(const runtime::Context& context, runtime::Epoch epoch, const runtime::Job& job,
       v1::RunRecord record)
      : context_(context),
        epoch_(std::move(epoch)),
        job_(job),
        plan_(job.plan),
        runs_(context.store),
        record_(std::move(record)),
        changes_(record_),
        stages_(job.target().stages()),
        progress_(record_.checkpoint()) {}

  Result<v1::Fault> run(Inbox& inbox, const v1::Assignment& assignment) {
    if (assignment.has_halt()) {
      TRY(halt(assignment.halt()));
      return v1::Fault();
    }
    const Result<std::optional<Halt>> halted = apply_all(inbox);
    if (halted && *halted == Halt::kStalled && assignment.last_try()) {
      TRY(fail(Error::fatal("for a long time, {}", kStall).hint(kStallHint)));
      return v1::Fault();
    }
    if (halted && *halted && *halted != Halt::kStopped) return hand_back(**halted);
    TRY(!halted   ? retry_or_fail(halted.error(), assignment.last_try())
        : *halted ? interrupt()
                  : finish());
    return v1::Fault();
  }

 private:
  // Nothing if the run is complete.
  Result<std::optional<Halt>> apply_all(Inbox& inbox) {
    TRY(take_over());
    v1::Envelope task = epoch_.envelope(context_.bus.address());
    *task.mutable_task()->mutable_from() = progress_.position();
    if (!progress_.complete()) context_.bus.publish(std::move(task));
    for (auto due = Clock::now() + context_.tuning.checkpoint_interval; !progress_.complete();) {
      auto next = inbox.next(may_checkpoint_);
      if (const Halt* halt = std::get_if<Halt>(&next)) return *halt;
      auto& batch = std::get<v1::Batch>(next);
      if (batch.chunk().fault().blameless()) return Halt::kAsked;
      TRY(apply(batch));
      if (batch.chunk().last()) break;
      const v1::Applied applied = inbox.note_applied(batch.chunk());
      if (!context_.bus.is_shared() || applied.chunks() % kChunksPerSignal == 0 ||
          batch.ByteSizeLong() > kLargeBatchBytes)
        context_.signal(epoch_, [&](v1::Event& event) { *event.mutable_applied() = applied; });
      if (changes_.bytes() > kMostHeldFailureBytes) TRY(runs_.save_failures(changes_));
      if (Clock::now() < due || !may_checkpoint_) continue;
      TRY(save_checkpoint());
      due = Clock::now() + context_.tuning.checkpoint_interval;
    }
    if (!progress_.complete()) TRY(complete());
    TRY(target_->publish());
    return std::nullopt;
  }

  Result<void> open_target() {
    if (!stages_) watchlist_ = TRY(runs_.failures().watchlist(plan_));
    target_ = TRY(job_.target().open(plan_, epoch_.number, record_.owner(), watchlist_));
    progress_ = TRY(target_->open(record_.checkpoint()));
    while (progress_.counters_size() < plan_.outputs_size()) progress_.add_counters();
    return {};
  }

  Result<void> take_over() {
    constexpr int kMostLoggedEpochs = 1000;
    TRY(open_target());
    if (epoch_.number == 1 || (stages_ && progress_.complete())) return {};
    if (epoch_.number <= kMostLoggedEpochs)
      changes_.log(v1::LogEntry::INFO,
                   fmt::format("resumed after {} records", progress_.position().rows()));
    TRY(save_checkpoint());
    if (progress_.aborted()) return Error::fatal("the run had been aborted");
    TRY(runs_.drop_failures_after(record_, progress_.position().rows()));
    job_.target().discard(plan_, epoch_.number - 1);
    return {};
  }

  static Result<void> count_call(Result<void> outcome) {
    telemetry::record(telemetry::Metric::kTargetCalls, 1, {outcome ? "ok" : "error"});
    return outcome;
  }

  Result<void> apply(v1::Batch& batch) {
    const v1::Chunk& chunk = batch.chunk();
    const auto began = Clock::now();
    TRY(count_call(target_->write(batch)));
    size_t bytes = 0;
    for (const v1::SectionRows& rows : batch.sections()) bytes += rows.data().size();
    telemetry::record_chunk("loader", bytes, began);
    TRY(complete_failures(plan_, batch));
    account_for(batch);
    may_checkpoint_ = !chunk.unrepeatable() && target_->allows_checkpoints();
    if (plan_.connection().on_error() == v1::Connection::ABORT && !batch.failures().empty()) {
      progress_.set_aborted(true);
      if (!stages_) TRY(save_checkpoint());
      return Error::fatal("{}: {}", plan_.inputs(chunk.start().input()).name(),
                          runtime::describe_failure(batch.failures(0)));
    }
    if (chunk.has_fault()) return runtime::error_of(chunk.fault());
    *progress_.mutable_position() = chunk.end();
    if (chunk.has_cursor()) *progress_.add_cursors() = chunk.cursor();
    return {};
  }

  void account_for(v1::Batch& batch) {
    for (int i = 0; i < batch.sections_size(); ++i)
      runtime::add_counters(*progress_.mutable_counters(i), batch.sections(i).counters());
    for (const v1::Failure& failure : batch.failures()) changes_.put_failure(failure);
    watchlist_.save_changes(
        [&](uint64_t key, const std::string& stamp) { changes_.put_watch(plan_, key, stamp); });
    progress_.set_failures(progress_.failures() + batch.failures_size());
    keep_log(batch);
    if (!batch.has_chunk() || batch.chunk().start().input() >= plan_.inputs_size()) return;
    v1::SourceCount source;
    source.set_system(plan_.inputs(batch.chunk().start().input()).system());
    source.set_read(batch.read());
    if (!batch.chunk().input_error().empty()) source.set_error(batch.chunk().input_error());
    runtime::add_source(*progress_.mutable_sources(), source);
    if (!source.error().empty())
      changes_.log(v1::LogEntry::WARNING, "passed over " + source.error());
  }

  // An epoch that had to start afresh does not repeat what an earlier one has logged.
  void keep_log(v1::Batch& batch) {
    int64_t messages = progress_.messages();
    int64_t events = progress_.events();
    for (v1::LogEntry& entry : *batch.mutable_log()) {
      const bool fits = entry.level() == v1::LogEntry::EVENT ? ++events <= runtime::kKeptEvents
                                                             : ++messages <= runtime::kKeptMessages;
      if (entry.row() == 0 || (fits && entry.row() > record_.logged_rows()))
        changes_.log(std::move(entry));
    }
    progress_.set_messages(progress_.messages() + batch.messages());
    progress_.set_events(progress_.events() + batch.events());
  }

  int systems_passed_over() const {
    return static_cast<int>(std::ranges::count_if(
        progress_.sources(),
        [](const v1::SourceCount& source) { return !source.error().empty(); }));
  }

  Result<void> complete() {
    if (systems_passed_over() == plan_.inputs_size())
      return Error::fatal("every system failed; the first: {}", progress_.sources(0).error());
    v1::Batch closing;
    TRY(target_->finish(closing, systems_passed_over() == 0));
    account_for(closing);
    progress_.set_complete(true);
    // A file must not be made again once failures have been closed, nor be cancelled once
    // published.
    if (stages_ && (plan_.only_failures() || record_.queued())) return save_checkpoint();
    TRY(commit_target());
    // Any epoch after this test removes the staged files, so they cannot replace newer ones.
    if (stages_) TRY(runs_.check_unchanged(record_));
    return {};
  }

  // A target that shows rows at its commit must not get ahead of the failures among them.
  Result<void> commit_target() {
    if (!stages_) TRY(runs_.save_failures(changes_));
    may_have_written_ = true;
    return count_call(target_->commit(progress_));
  }

  Result<void> save_checkpoint() {
    TRY(commit_target());
    *record_.mutable_checkpoint() = progress_;
    runtime::show_checkpoint(record_);
    return commit_record();
  }

  Result<void> commit_record() {
    record_.set_logged_rows(
        std::max(record_.logged_rows(), record_.checkpoint().position().rows()));
    TRY(runs_.commit(changes_));
    if (std::exchange(announced_events_, progress_.events()) == progress_.events()) return {};
    context_.signal(epoch_, [](v1::Event& event) { event.set_outbox(true); });
    return {};
  }

  // Forgets what came after the last checkpoint. Stored failures stay, as a commit that seemed to
  // fail may have worked; whoever takes over learns which it was.
  void fall_back() {
    target_.reset();
    changes_.clear();
    progress_ = record_.checkpoint();
  }

  Result<void> finish() {
    if (plan_.only_failures())
      TRY(runs_.failures().close(plan_.rerun_of(), [&](const v1::Failure& failure) {
        return runtime::is_replayed(plan_, failure);
      }));
    // A repeat of an old run must not take a cursor back.
    for (const v1::Cursor& cursor : progress_.cursors()) {
      if (plan_.rerun_of().empty()) changes_.put_cursor(cursor);
    }
    progress_.clear_cursors();
    return end(progress_.failures() > 0 || systems_passed_over() > 0 ? v1::Run::FINISHED_WITH_ERRORS
                                                                     : v1::Run::FINISHED);
  }

  Result<void> interrupt() {
    // A short run is not worth resuming.
    const bool has_saved = record_.checkpoint().position().rows() > 0;
    if (!has_saved || !may_checkpoint_) fall_back();
    if (!has_saved) {
      TRY(runs_.drop_failures_after(record_, 0));
      return end(v1::Run::CANCELLED);
    }
    record_.mutable_run()->set_state(v1::Run::INTERRUPTED);
    changes_.log(v1::LogEntry::WARNING,
                 "interrupted; the next run of this connection resumes here");
    return may_checkpoint_ ? save_checkpoint() : commit_record();
  }

  Result<v1::Fault> hand_back(Halt why) {
    const bool has_advanced =
        may_checkpoint_ && progress_.position().rows() > record_.checkpoint().position().rows();
    if (!has_advanced) fall_back();
    if (why == Halt::kStalled)
      changes_.log(v1::LogEntry::WARNING,
                   fmt::format("trying again, as {}; {}", kStall, kStallHint));
    if (has_advanced || why == Halt::kStalled)
      TRY(has_advanced ? save_checkpoint() : commit_record());
    return runtime::handover(why == Halt::kStalled ? kStall : "it was handed back");
  }

  // Only a database can say how far an earlier epoch got, and keep it from getting further.
  Result<void> halt(v1::Run::State state) {
    Result<void> opened = stages_ && !progress_.complete() ? Result<void>() : open_target();
    if (!opened && opened.error().kind() == Error::Kind::kConflict) return opened;
    if (!opened)
      changes_.log(v1::LogEntry::WARNING,
                   "the counters may lag behind the target: " + opened.error().message());
    if (opened && progress_.complete()) {
      const Result<void> published = target_->publish();
      return published ? finish() : fail(published.error());
    }
    if (state == v1::Run::CANCELLED && stages_) progress_.clear_failures();
    if (opened)
      TRY(runs_.drop_failures_after(
          record_, state == v1::Run::CANCELLED && stages_ ? 0 : progress_.position().rows()));
    if (state == v1::Run::CANCELLED) return end(state);
    *record_.mutable_checkpoint() = progress_;
    runtime::show_checkpoint(record_);
    record_.mutable_run()->set_state(state);
    changes_.log(v1::LogEntry::INFO, "paused");
    return commit_record();
  }

  Result<void> retry_or_fail(const Error& error, bool last_try) {
    if (error.kind() == Error::Kind::kConflict) return error;
    if (error.kind() != Error::Kind::kTransient || last_try) return fail(error);
    fall_back();
    changes_.log(v1::LogEntry::WARNING, "trying again after: " + error.message());
    TRY(commit_record());
    return error;
  }

  Result<void> fail(const Error& error) {
    const bool aborted = progress_.aborted();
    if (!stages_) fall_back();
    // Starting afresh would insert the committed rows again, so the user has to ask for that.
    const auto may_repeat = [](const v1::Section& section) {
      return connectors::only_inserts(section) || section.blank_key() == "insert";
    };
    const auto has_rows = [](const v1::Counters& counters) { return counters.inserted() > 0; };
    const bool has_written = aborted ? std::ranges::any_of(progress_.counters(), has_rows)
                                     : may_have_written_ || epoch_.number > 1;
    const bool unfinished =
        !stages_ && has_written && std::ranges::any_of(plan_.connection().sections(), may_repeat);
    if (!stages_ && !aborted && !unfinished)
      TRY(runs_.drop_failures_after(record_, progress_.position().rows()));
    record_.mutable_run()->set_error(error.describe());
    changes_.log(v1::LogEntry::ERROR, error.describe());
    const Result<void> recorded = end(v1::Run::FAILED, unfinished);
    return recorded || recorded.error().kind() != Error::Kind::kFatal
               ? recorded
               : error.as(Error::Kind::kFatal);
  }

  Result<void> end(v1::Run::State state, bool unfinished = false) {
    const bool published = state == v1::Run::FINISHED || state == v1::Run::FINISHED_WITH_ERRORS;
    target_.reset();
    TRY(runs_.check_unchanged(record_));
    // First, as a full disk may be the reason, and the record needs room.
    job_.target().discard(plan_, epoch_.number);
    for (const auto& [count, kept, what] :
         {std::tuple{progress_.messages(), runtime::kKeptMessages, "messages"},
          {progress_.events(), runtime::kKeptEvents, "events"}}) {
      if (count > kept)
        changes_.log(
            v1::LogEntry::WARNING,
            fmt::format("scripts gave {} {}; only the first {} are kept", count, what, kept));
    }
    *record_.mutable_checkpoint() = progress_;
    runtime::end_run(record_, state, !published && stages_);
    record_.set_unfinished(unfinished);
    changes_.log(v1::LogEntry::INFO, runtime::summarize(record_.run()));
    return commit_record();
  }

  const runtime::Context& context_;
  const runtime::Epoch epoch_;
  const runtime::Job& job_;
  const v1::Plan& plan_;
  const runtime::Runs runs_;
  v1::RunRecord record_;
  runtime::RunChanges changes_;
  const bool stages_;
  delivery::Watchlist watchlist_;
  std::unique_ptr<connectors::Target> target_;
  v1::Checkpoint progress_;  // What the next checkpoint will say.
  bool may_checkpoint_ = true;
  bool may_have_written_ = false;
  int64_t announced_events_ = 0;
};

}  // namespace

Result<v1::Fault> load(const runtime::Context& context, const runtime::Epoch& epoch,
                       const v1::Assignment& assignment, Inbox& inbox) {
  const auto job = TRY(context.jobs.get(epoch));
  return Load(context, epoch, *job, TRY(runtime::Runs(context.store).get(epoch)))
      .run(inbox, assignment);
}

}  // namespace penstock::loader
