#pragma once

#include "loader/inbox.h"
#include "runtime/context.h"

namespace penstock::loader {

// Sees one epoch through: opens the target, applies the batches in order, takes checkpoints and
// records how it ended. An error means that the run's record could not be made to say so.
Result<void> load(const runtime::Context& context, const runtime::Epoch& epoch, uint64_t owner,
                  Inbox& inbox);

}  // namespace penstock::loader
