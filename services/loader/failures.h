#pragma once

#include "runtime/context.h"

namespace penstock::loader {

// Puts the batch's failures in row order, and gives each its run, its origin and, if the target
// added it, its record.
Result<void> complete_failures(const v1::Plan& plan, v1::Batch& batch);

}  // namespace penstock::loader
