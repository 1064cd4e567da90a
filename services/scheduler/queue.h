#pragma once

#include <set>

#include "penstock/v1/run.pb.h"
#include "penstock/v1/state.pb.h"
#include "runtime/items.h"

namespace penstock::scheduler {

// Whose turn it is. A run waits in its connection's queue, then holds one of that connection's
// slots until it has ended. Both are stored, so the order holds whichever scheduler dies or
// freezes.
class Queue {
 public:
  explicit Queue(store::Store& store) : store_(store) {}

  static std::string key_of_waiting(const v1::Run& run);
  static store::Change join(const v1::Run& run, int concurrency);
  // The lock of the first slot is also the one that `penstock run` takes.
  static std::string lock_of(const v1::Ticket& ticket);

  // Those with a run that waits or holds a slot.
  Result<std::set<std::string>> connections() const;
  // These give items whose values are Tickets.
  Result<std::vector<store::Item>> slots(const std::string& connection) const;
  Result<store::Item> first_waiting(const std::string& connection) const;
  // A kConflict if the run has left the queue, or the ticket's slot is taken.
  Result<void> admit(const store::Item& waiting, const v1::Ticket& ticket) const;
  Result<void> release(const v1::Ticket& ticket) const;

  // PAUSED or CANCELLED, if someone has asked for that.
  using Wish = std::optional<v1::Run::State>;
  static store::Change set_wish(const std::string& run, Wish wish);
  Result<Wish> wish(const std::string& run) const;

 private:
  store::Store& store_;
};

}  // namespace penstock::scheduler
