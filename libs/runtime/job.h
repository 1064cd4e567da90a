#pragma once

#include <mutex>

#include "config/yaml.h"
#include "connectors/connector.h"
#include "mapping/binding.h"
#include "store/store.h"

namespace penstock::runtime {

// A run's plan, compiled. It is immutable, so threads may share it.
struct Job {
  v1::Plan plan;
  mapping::Mapping mapping;
  std::vector<connectors::Encoding> encodings;  // By section.

  Result<mapping::Binding> bind(int input) const;
  const connectors::SourceConnector& source() const {
    return connectors::source_of(plan.connection());
  }
  const connectors::TargetConnector& target() const {
    return connectors::target_of(plan.connection());
  }
};

// Finds what is wrong with a connection without touching its source or target.
Result<mapping::Mapping> check_connection(const config::ConnectionFile& file);

// Pins what a run depends on: the connection, the paths, and the source's fields and fingerprint.
// `plan` has the run and its time. Adds what the log should say to `notes`.
Result<std::shared_ptr<const Job>> prepare(const config::ConnectionFile& file,
                                           mapping::Mapping mapping, v1::Plan plan,
                                           blobs::Blobs& blobs, std::vector<std::string>& notes);

// The two halves of prepare(), for a check. A source that can be read only once is left alone.
Result<v1::Plan> look_at_source(const config::ConnectionFile& file, const mapping::Mapping& mapping,
                                std::vector<std::string>& notes);
Result<std::shared_ptr<const Job>> make_job(v1::Plan plan, mapping::Mapping mapping,
                                            std::vector<std::string>& notes);

// Where a connection's one current run keeps its blobs.
std::string blob_prefix(const std::string& connection);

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
