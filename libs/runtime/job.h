#pragma once

#include <mutex>

#include "connectors/connector.h"
#include "mapping/binding.h"
#include "store/store.h"

namespace penstock::runtime {

// A run's plan, compiled. It is immutable, so threads may share it.
struct Job {
  // Its plan must be complete.
  static Result<std::shared_ptr<const Job>> compile(v1::Plan plan, mapping::Mapping mapping);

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

// The jobs of the runs in progress, so that each is compiled once in a process.
class Jobs {
 public:
  explicit Jobs(store::Store& store) : store_(store) {}

  Result<std::shared_ptr<const Job>> get(const std::string& run);
  void put(const std::shared_ptr<const Job>& job);
  void forget(const std::string& run);

 private:
  store::Store& store_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Job>> jobs_;
};

}  // namespace penstock::runtime
