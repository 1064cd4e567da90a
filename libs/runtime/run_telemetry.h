#pragma once

#include <span>

#include "penstock/v1/run.pb.h"

namespace penstock::runtime {

// Shows a stored change of a run in the process's log and metrics.
void report_change(const v1::RunRecord& before, const v1::RunRecord& after,
                   std::span<const v1::LogEntry> remarks);

}  // namespace penstock::runtime
