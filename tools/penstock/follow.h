#pragma once

#include "penstock/client.h"

namespace penstock::cli {

// Draws the run's progress until it has come to rest, and gives it as it is then.
Result<v1::Run> follow(api::Channel& api, const std::string& run);
// Prints its warnings, first failures and counters.
Result<Exit> report(api::Channel& api, const v1::Run& run, const Options& options);

}  // namespace penstock::cli
