#pragma once

#include <string>
#include <vector>

#include "base/result.h"

// A server's own log: JSON lines on standard error. It is silent until start_log().
namespace penstock::telemetry {

enum class Level { kDebug, kInfo, kWarning, kError };
using Fields = std::vector<std::pair<std::string_view, std::string_view>>;

// Before any other thread starts.
void start_log(std::string service);
Result<void> set_log_level(std::string_view name);
std::string log_level();

void log(Level level, std::string_view message, const Fields& fields = {});
// For work that will be tried again, and that has nobody to tell.
void warn_if_failed(const Result<void>& outcome, const Fields& fields = {});

}  // namespace penstock::telemetry
