#pragma once

#include "loader/inbox.h"
#include "runtime/context.h"

namespace penstock::loader {

// Sees one epoch through: opens the target, applies the batches in order, takes checkpoints and
// records how it ended. A transient fault or error asks for another epoch; any other error means
// that the run's record could not be made to say how it ended.
Result<v1::Fault> load(const runtime::Context& context, const runtime::Epoch& epoch,
                       const v1::Assignment& assignment, Inbox& inbox);

}  // namespace penstock::loader
