#pragma once

#include <chrono>
#include <initializer_list>
#include <string>

// The process's Prometheus metrics. Nothing is kept until start_metrics().
namespace penstock::telemetry {

// metrics.cc gives each its name, kind and labels.
enum class Metric {
  kRecords,
  kBytes,
  kChunks,
  kStageSeconds,
  kBacklog,
  kRetries,
  kTargetCalls,
  kRuns,
  kRunSeconds,
  kLastSuccess,
  kSetAside,
  kApiCalls,
};

// Before any other thread starts.
void start_metrics();
// Adds to a counter, sets a gauge, or gives a histogram an observation.
void record(Metric metric, double value, std::initializer_list<std::string_view> labels = {});
// One chunk's passage through a stage, which began then.
void record_chunk(std::string_view stage, size_t bytes,
                  std::chrono::steady_clock::time_point began);
std::string render_metrics();

}  // namespace penstock::telemetry
