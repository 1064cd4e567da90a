#include "base/workers.h"

#include <pthread.h>
#include <sched.h>

#include <utility>

namespace penstock {
namespace {

// Scripts count on this much stack, whatever the shell's limit is.
void widen_stacks() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 8 << 20);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::run(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  grow();
  lock.unlock();
  wake_.notify_one();
}

void Workers::grow() {
  while (jobs_.size() > threads_.size() - busy_ && threads_.size() < most_threads_ && !closing_) {
    widen_stacks();
    threads_.emplace_back([this] { work(); });
  }
}

void Workers::set_limit(size_t most_threads) {
  const std::lock_guard lock(mutex_);
  most_threads_ = most_threads;
  grow();
  wake_.notify_all();
}

size_t Workers::limit() const {
  const std::lock_guard lock(mutex_);
  return most_threads_;
}

void Workers::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return closing_ || (!jobs_.empty() && busy_ < most_threads_); });
    if (jobs_.empty()) return;
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    ++busy_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    --busy_;
  }
}

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace penstock
