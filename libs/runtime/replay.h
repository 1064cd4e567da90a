#pragma once

#include "connectors/connector.h"
#include "runtime/failure_queue.h"

// Running a run's failures again.
namespace penstock::runtime {

// Whether the plan takes the failure up. The others stay in the queue: a row that is still
// malformed, one whose section is gone, and one that was written and would be inserted twice.
bool is_replayed(const v1::Plan& plan, const v1::Failure& failure);

// Gives each failed record once, with the sections that failed. It cannot start in the middle.
std::unique_ptr<connectors::Source> open_replay(const v1::Plan& plan, const v1::Position& from,
                                                FailureQueue queue);

}  // namespace penstock::runtime
