#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>

#include "penstock/v1/topics.pb.h"

namespace penstock::loader {

// Puts an epoch's batches, which arrive in any order and perhaps twice, back in source order.
// Invariant: next() yields each sequence number once, with no gap, and at most one window is held,
// because the extractor never runs further ahead. One thread calls next(); any may call the rest.
class Inbox {
 public:
  void add(v1::Batch batch) {
    const std::lock_guard lock(mutex_);
    const int64_t sequence = batch.chunk().sequence();
    if (sequence >= next_) waiting_.emplace(sequence, std::move(batch));
    if (sequence == next_) changed_.notify_one();
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_one();
  }

  // Waits for the next batch. Nothing once stopped.
  std::optional<v1::Batch> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return stopped_ || waiting_.contains(next_); });
    if (stopped_) return std::nullopt;
    return std::move(waiting_.extract(next_++).mapped());
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<int64_t, v1::Batch> waiting_;
  int64_t next_ = 0;
  bool stopped_ = false;
};

}  // namespace penstock::loader
