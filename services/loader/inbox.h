#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <variant>

#include "runtime/context.h"

namespace penstock::loader {

// Puts an epoch's batches, which arrive in any order and perhaps twice, back in source order.
// Invariant: next() yields each sequence number once, with no gap, and at most one window is held,
// because the extractor never runs further ahead. One thread calls next(); any may call the rest.
class Inbox {
 public:
  // In rising order of urgency.
  enum class Halt {
    kDraining,  // Only where the epoch's work can be kept.
    kStalled,
    kAsked,    // To make way for another epoch.
    kStopped,  // To interrupt the run.
  };

  // It stalls when nobody has owned up to the next chunk for that long.
  explicit Inbox(std::optional<runtime::Clock::duration> patience)
      : patience_(patience.value_or(std::chrono::years(10))) {}

  void add(v1::Batch batch) {
    const std::lock_guard lock(mutex_);
    const int64_t sequence = batch.chunk().sequence();
    if (sequence >= next_) waiting_.emplace(sequence, std::move(batch));
    if (sequence == next_) changed_.notify_one();
  }

  void hear(const v1::Held& held) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(held.sequences(), next_) > 0)
      deadline_ = runtime::Clock::now() + patience_;
  }

  void halt(Halt why) {
    const std::lock_guard lock(mutex_);
    halt_ = std::max(halt_, std::optional(why));
    changed_.notify_one();
  }

  std::variant<v1::Batch, Halt> next(bool may_checkpoint) {
    std::unique_lock lock(mutex_);
    for (deadline_ = runtime::Clock::now() + patience_;;
         changed_.wait_until(lock, runtime::Clock::time_point(deadline_))) {
      if (halt_ && (may_checkpoint || halt_ != Halt::kDraining)) return *halt_;
      if (waiting_.contains(next_)) return std::move(waiting_.extract(next_++).mapped());
      if (runtime::Clock::now() >= deadline_) return Halt::kStalled;
    }
  }

  v1::Applied note_applied(const v1::Chunk& chunk) {
    const std::lock_guard lock(mutex_);
    applied_.set_chunks(chunk.sequence() + 1);
    applied_.mutable_progress()->set_rows(chunk.end().rows());
    applied_.mutable_progress()->set_share_read(chunk.share_read());
    return applied_;
  }
  v1::Applied applied() {
    const std::lock_guard lock(mutex_);
    return applied_;
  }

 private:
  const runtime::Clock::duration patience_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, v1::Batch> waiting_;
  int64_t next_ = 0;
  runtime::Clock::time_point deadline_;
  std::optional<Halt> halt_;
  v1::Applied applied_;
};

}  // namespace penstock::loader
