#pragma once

#include "connectors/connector.h"
#include "connectors/sql/session.h"

namespace penstock::connectors {

Result<void> check_lookups(const config::ConnectionFile& file);

// Whether it asks the target itself. The loader does that, as only it sees what the run has
// written.
bool asks_target(const v1::Connection& connection, const v1::Lookup& lookup);

// Reads the file, or connects to the system, now. Threads may share the step.
Result<mapping::StepPointer> make_lookup(const v1::Plan& plan, const v1::Lookup& lookup);
// Asks on the given session, which must outlive the step.
Result<mapping::StepPointer> make_lookup(sql::Session& session, const v1::Lookup& lookup,
                                         bool caches);

}  // namespace penstock::connectors
