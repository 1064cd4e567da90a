#include "telemetry/log.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>

#include "base/identity.h"
#include "base/text.h"

namespace penstock::telemetry {
namespace {

constexpr std::array<std::string_view, 4> kNames{"debug", "info", "warning", "error"};

std::string service_name;
std::atomic<Level> lowest = Level::kInfo;

std::string timestamp() {
  const int64_t millis = now_millis();
  const time_t seconds = millis / 1000;
  std::tm parts{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &parts));
  return fmt::format("{}.{:03}Z", text.data(), millis % 1000);
}

}  // namespace

void start_log(std::string service) { service_name = std::move(service); }

Result<void> set_log_level(std::string_view name) {
  const auto* found = std::ranges::find(kNames, ascii_lower(name));
  if (found == kNames.end())
    return Error::invalid("the log level must be debug, info, warning or error, not {}",
                          cite(name));
  lowest = static_cast<Level>(found - kNames.begin());
  return {};
}

std::string log_level() { return std::string(kNames.at(static_cast<size_t>(lowest.load()))); }

void log(Level level, std::string_view message, const Fields& fields) {
  if (service_name.empty() || level < lowest) return;
  std::string line = fmt::format(R"({{"time":"{}","level":"{}","service":"{}","message":{})",
                                 timestamp(), kNames.at(static_cast<size_t>(level)), service_name,
                                 json_string(valid_utf8(message)));
  for (const auto& [key, value] : fields)
    line += fmt::format(R"(,"{}":{})", key, json_string(valid_utf8(value)));
  line += "}\n";
  std::fwrite(line.data(), 1, line.size(), stderr);
}

void warn_if_failed(const Result<void>& outcome, const Fields& fields) {
  if (!outcome) log(Level::kWarning, outcome.error().describe(), fields);
}

}  // namespace penstock::telemetry
