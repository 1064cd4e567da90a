#pragma once

#include "runtime/context.h"

namespace penstock::runtime {

// A service's state for each epoch that it holds. Any thread may call it.
template <class State>
class ByEpoch {
 public:
  // Null if the epoch is already held, as when the bus repeats itself.
  template <class... Args>
  std::shared_ptr<State> add(const Epoch& epoch, Args&&... args) {
    const std::lock_guard lock(mutex_);
    const auto [entry, added] =
        states_.emplace(epoch, std::make_shared<State>(std::forward<Args>(args)...));
    return added ? entry->second : nullptr;
  }
  std::shared_ptr<State> find(const Epoch& epoch) const {
    const std::lock_guard lock(mutex_);
    const auto found = states_.find(epoch);
    return found == states_.end() ? nullptr : found->second;
  }
  void remove(const Epoch& epoch) {
    const std::lock_guard lock(mutex_);
    states_.erase(epoch);
  }
  void for_each(const auto& visit) const {
    std::unique_lock lock(mutex_);
    const auto states = states_;
    lock.unlock();
    for (const auto& [epoch, state] : states) visit(epoch, *state);
  }
  size_t size() const {
    const std::lock_guard lock(mutex_);
    return states_.size();
  }

 private:
  mutable std::mutex mutex_;
  std::map<Epoch, std::shared_ptr<State>> states_;
};

}  // namespace penstock::runtime
