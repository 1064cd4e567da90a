#pragma once

#include "runtime/job.h"

namespace penstock::runtime {

constexpr int kMostConcurrency = 256;

// Finds what is wrong with a connection without touching its source or target.
Result<mapping::Mapping> check_connection(const config::ConnectionFile& file);

// The settings that the plan has pinned.
inline config::ConnectionFile pinned_in(const v1::Plan& plan) {
  return {plan.connection(), {plan.systems().begin(), plan.systems().end()}, {}, plan.folder()};
}

// Where a connection's run keeps a copy of a stream.
std::string blob_prefix(const std::string& connection);

// Pins what a run depends on before data moves. With no blobs and no store, as for a check, nothing
// is used up or created.
class Preparer {
 public:
  Preparer(const config::ConnectionFile& file, const mapping::Mapping& mapping,
           blobs::Blobs* blobs = nullptr, store::Store* store = nullptr);

  // Adds the connection, where its target is, and unless the plan has them, its inputs.
  Result<void> locate(v1::Plan& plan);
  // Then matches the mapping to the inputs and the target.
  Result<std::shared_ptr<const Job>> complete(v1::Plan plan);

  // Both steps, as far as the source and the target can be reached now; `notes` says what could
  // not.
  Result<void> check(v1::Plan plan);
  // Both steps, for the source alone.
  Result<void> examine_source(v1::Plan& plan);

  std::vector<std::string> notes;  // For the run's log.

 private:
  void pin_settings(v1::Plan& plan) const;
  Result<void> locate_source(v1::Plan& plan);
  Result<void> match_source(v1::Plan& plan);

  const config::ConnectionFile& file_;
  const mapping::Mapping& mapping_;
  connectors::Preparation preparation_;
};

// The plans of a parallel run's parts; none if it stays whole.
Result<std::vector<v1::Plan>> cut_into_parts(const v1::Plan& plan);

}  // namespace penstock::runtime
