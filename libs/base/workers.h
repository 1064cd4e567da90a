#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace penstock {

// Runs jobs in order of arrival. A thread is started only when all are busy, and is then kept.
// The destructor runs what is queued and waits for it.
class Workers {
 public:
  explicit Workers(size_t most_threads = SIZE_MAX) : most_threads_(most_threads) {}
  ~Workers();

  void run(std::function<void()> job);
  // How many jobs may run at once.
  void set_limit(size_t most_threads);
  size_t limit() const;

 private:
  void work();

  void grow();

  size_t most_threads_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  size_t busy_ = 0;
  bool closing_ = false;
};

// How many cores this process may use.
size_t usable_cores();

}  // namespace penstock
