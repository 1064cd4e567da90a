#pragma once

#include "connectors/connector.h"

namespace penstock::connectors::file {

// Gives each of the plan's inputs, which have their names and paths, its layout and its columns.
Result<void> describe_inputs(v1::Plan& plan, const v1::FileSettings& settings,
                             const Preparation& preparation);

}  // namespace penstock::connectors::file
