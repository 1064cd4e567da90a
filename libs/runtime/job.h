#pragma once

#include <mutex>

#include "connectors/connector.h"
#include "mapping/binding.h"
#include "runtime/epoch.h"
#include "store/store.h"

namespace penstock::runtime {

// A run's plan, compiled. It is immutable, so threads may share it.
struct Job {
  // Its plan must be complete, unless the rows are not `for_target`.
  static Result<std::shared_ptr<const Job>> compile(v1::Plan plan, mapping::Mapping mapping,
                                                    bool for_target = true);

  Result<mapping::Binding> bind(int input) const;
  const connectors::TargetConnector& target() const {
    return connectors::target_of(plan.connection());
  }

  v1::Plan plan;
  mapping::Mapping mapping;
  std::vector<connectors::Encoding> encodings;  // By section.
};

Result<mapping::Binding> bind_input(const v1::Plan& plan, const mapping::Mapping& mapping,
                                    int input);

// Lets the services of a process share an epoch's job for as long as any of them holds it.
class Jobs {
 public:
  explicit Jobs(store::Store& store) : store_(store) {}

  // A kConflict if it would have to be compiled for an epoch that is over.
  Result<std::shared_ptr<const Job>> get(const Epoch& epoch);
  void put(const Epoch& epoch, const std::shared_ptr<const Job>& job);

 private:
  struct Entry {
    std::mutex compiling;
    std::weak_ptr<const Job> job;
  };
  std::shared_ptr<Entry> entry_for(const Epoch& epoch);

  store::Store& store_;
  std::mutex mutex_;
  std::map<Epoch, std::shared_ptr<Entry>> entries_;
};

}  // namespace penstock::runtime
