#pragma once

#include <fmt/core.h>

#include <string>
#include <unordered_map>
#include <vector>

namespace penstock::delivery {

inline std::string origin_of(const std::string& run, int64_t row) {
  return fmt::format("{}/{:015}", run, row);
}

// The keys of open failures, each with the latest record that has been written under it since.
// It is what lets a rerun leave newer work alone. A stamp is a Failure's `origin`, and sorts by
// time.
class Watchlist {
 public:
  void restore(uint64_t key, std::string stamp) { stamps_[key] = std::move(stamp); }

  void watch(uint64_t key) {
    stamps_.try_emplace(key);
    changed_.push_back(key);
  }
  bool watches(uint64_t key) const { return stamps_.contains(key); }
  bool empty() const { return stamps_.empty(); }

  // The key must be watched.
  void note_write(uint64_t key, const std::string& stamp) {
    stamps_.at(key) = std::max(stamps_.at(key), stamp);
    changed_.push_back(key);
  }
  bool written_after(uint64_t key, const std::string& stamp) const {
    return watches(key) && stamps_.at(key) > stamp;
  }

  // Calls `save` with each key and stamp that has changed since the last call.
  void save_changes(const auto& save) {
    for (const uint64_t key : changed_) save(key, stamps_.at(key));
    changed_.clear();
  }

 private:
  std::unordered_map<uint64_t, std::string> stamps_;
  std::vector<uint64_t> changed_;
};

}  // namespace penstock::delivery
