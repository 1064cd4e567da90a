#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace penstock {

// Calls a function on a thread of its own: after each pause, and at once when poked.
class Ticker {
 public:
  Ticker(std::chrono::milliseconds pause, std::function<void()> tick)
      : thread_([this, pause, tick = std::move(tick)](const std::stop_token& stop) {
          while (wait(pause, stop)) tick();
        }) {}

  void poke() {
    const std::lock_guard lock(mutex_);
    poked_ = true;
    wake_.notify_one();
  }

 private:
  bool wait(std::chrono::milliseconds pause, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, stop, pause, [&] { return poked_; });
    poked_ = false;
    return !stop.stop_requested();
  }

  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool poked_ = false;
  std::jthread thread_;
};

}  // namespace penstock
