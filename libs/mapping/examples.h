#pragma once

#include "mapping/mapping.h"

namespace penstock::mapping {

// Runs the connection's `tests`, and gives an error for each that fails.
std::vector<Error> run_examples(const v1::Connection& connection, const Mapping& mapping,
                                const config::Place& place);

}  // namespace penstock::mapping
