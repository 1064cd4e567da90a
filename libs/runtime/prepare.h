#pragma once

#include "runtime/job.h"

namespace penstock::runtime {

// Finds what is wrong with a connection without touching its source or target.
Result<mapping::Mapping> check_connection(const config::ConnectionFile& file);

// Where a connection's one current run keeps its blobs.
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
  // not. Nothing if the source cannot.
  Result<std::optional<v1::Plan>> check(v1::Plan plan);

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
