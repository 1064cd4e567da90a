#pragma once

#include "scheduler/pulses.h"

namespace penstock::scheduler {

// A scheduler's charge of one run.
struct Duty {
  std::string run;
  std::shared_ptr<store::Lock> lock;
  bool is_fresh = false;                    // Its epochs are stored, but no loader has been told.
  std::shared_ptr<const runtime::Job> job;  // Kept for the services of this process.
  std::atomic<bool> stopping = false;       // The run is to be interrupted.
  std::atomic<bool> leaving = false;        // The run goes on, for another scheduler to take up.
};

// Sees a run to its end or to a pause: gives each part to a loader, and a new epoch after a passing
// fault, a silence or a wish. It needs nothing but the store, so after a kTransient error any
// scheduler may call it again. Any other error means that the record does not say how the run
// ended.
Result<void> dispatch(const runtime::Context& context, Duty& duty, Pulse& pulse);

void open_epoch(v1::RunRecord& record);
// Shows in a parallel run what its parts have done.
Result<void> gather_parts(const runtime::Runs& runs, v1::RunRecord& whole);
void announce_change(const runtime::Context& context, const std::string& run);

}  // namespace penstock::scheduler
