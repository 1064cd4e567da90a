#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "runtime/context.h"

namespace penstock::extractor {

// The chunks that have been sent and not yet applied. It bounds a run's memory, and keeps a huge
// run from starving a small one.
class Window {
 public:
  explicit Window(size_t most_chunks) : most_chunks_(most_chunks) {}

  // False once the window is closed.
  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock,
                  [&] { return closed_ || (sizes_.size() < most_chunks_ && bytes_ < kMostBytes); });
    return !closed_;
  }

  void add(size_t bytes) {
    const std::lock_guard lock(mutex_);
    sizes_.push_back(bytes);
    bytes_ += bytes;
  }

  // `chunks` counts from the epoch's start.
  void confirm(int64_t chunks) {
    const std::lock_guard lock(mutex_);
    heard_ = runtime::Clock::now();
    for (; confirmed_ < chunks && !sizes_.empty(); ++confirmed_, sizes_.pop_front())
      bytes_ -= sizes_.front();
    changed_.notify_one();
  }

  // The number of the chunk that is being read, or that waits for room.
  int64_t next_sequence() {
    const std::lock_guard lock(mutex_);
    return confirmed_ + std::ssize(sizes_);
  }
  runtime::Clock::duration silence() {
    const std::lock_guard lock(mutex_);
    return runtime::Clock::now() - heard_;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

 private:
  static constexpr size_t kMostBytes = 32 << 20;

  const size_t most_chunks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<size_t> sizes_;
  size_t bytes_ = 0;
  int64_t confirmed_ = 0;
  runtime::Clock::time_point heard_ = runtime::Clock::now();
  bool closed_ = false;
};

}  // namespace penstock::extractor
