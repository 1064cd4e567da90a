#pragma once

#include "delivery/watchlist.h"
#include "penstock/v1/run.pb.h"
#include "runtime/items.h"

namespace penstock::runtime {

// The open failures, by run and row, and the watchlists of their keys. A run adds to both through
// RunChanges. A run's id here also covers its parts.
class FailureQueue {
 public:
  explicit FailureQueue(store::Store& store) : store_(store) {}

  // `number` tells apart the failures of one row.
  static std::string key_of(const std::string& run, int64_t row, int number);
  static std::string watch_key(const v1::Plan& plan, uint64_t key);

  // Failures; with no run, those of all runs.
  static store::Scan of(const std::string& run);
  // Those past that row, without the run's parts.
  static store::Scan after(const std::string& run, int64_t row);

  Result<void> each(const std::string& run, const Visit<v1::Failure>& visit) const;
  // The next few after the key, which is moved on; none at the end.
  Result<std::vector<v1::Failure>> page(const std::string& run, std::string& after) const;
  Result<bool> has_any(const std::string& run) const;
  // Changes the row's failures. False if it has none.
  Result<bool> amend(const std::string& run, int64_t row,
                     const std::function<Result<void>(v1::Failure&)>& change) const;

  Result<int64_t> close(const std::string& run,
                        const std::function<bool(const v1::Failure&)>& wanted) const;

  Result<delivery::Watchlist> watchlist(const v1::Plan& plan) const;
  Result<void> forget_watches_if_empty() const;

 private:
  store::Store& store_;
};

}  // namespace penstock::runtime
