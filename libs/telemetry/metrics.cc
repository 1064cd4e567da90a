#include "telemetry/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <functional>
#include <set>

namespace penstock::telemetry {
namespace {

// Labels must stay bounded, so any further connection is counted as "other".
constexpr size_t kMostConnections = 1000;

class Metrics {
 public:
  Metrics() {
    counter(Metric::kRecords, "records_total", {"connection", "outcome"},
            "Rows, as of their checkpoint.");
    counter(Metric::kBytes, "bytes_total", {"stage"},
            "Bytes that a stage has read, mapped or applied.");
    counter(Metric::kChunks, "chunks_total", {"stage"}, "Chunks that a stage has handled.");
    histogram(Metric::kStageSeconds, "stage_seconds", {"stage"},
              "The time that a stage spends on a chunk.",
              {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30});
    gauge(Metric::kBacklog, "backlog", {"service"},
          "Runs, or for a transformer chunks, that are waiting or under way.");
    counter(Metric::kRetries, "retries_total", {"cause"},
            "New epochs after a fault or a handover.");
    counter(Metric::kTargetCalls, "target_calls_total", {"result"},
            "Batches and commits sent to targets.");
    counter(Metric::kRuns, "runs_total", {"connection", "state"}, "Runs that have ended.");
    histogram(Metric::kRunSeconds, "run_seconds", {}, "The time from a run's start to its end.",
              {0.01, 0.1, 1, 10, 60, 600, 3600, 21600});
    gauge(Metric::kLastSuccess, "last_success_timestamp_seconds", {"connection"},
          "When a run last finished.");
    counter(Metric::kSetAside, "messages_set_aside_total", {"topic"},
            "Malformed or refused Kafka messages.");
    counter(Metric::kApiCalls, "api_calls_total", {"method", "code"},
            "API calls, by their outcome.");
  }

  void record(Metric metric, double value, std::initializer_list<std::string_view> values) {
    const Entry& entry = entries_.at(metric);
    prometheus::Labels labels;
    for (size_t i = 0; const std::string_view label : values) {
      const std::string& name = entry.labels.at(i++);
      labels[name] = name == "connection" ? bounded(std::string(label)) : label;
    }
    entry.apply(labels, value);
  }

  std::string render() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  using Names = std::vector<std::string>;
  struct Entry {
    Names labels;
    std::function<void(const prometheus::Labels&, double)> apply;
  };

  auto& family(auto builder, const char* name, const char* help) {
    return builder.Name(std::string("penstock_") + name).Help(help).Register(registry_);
  }
  void counter(Metric metric, const char* name, Names labels, const char* help) {
    entries_[metric] = {std::move(labels),
                        [&all = family(prometheus::BuildCounter(), name, help)](
                            const auto& which, double value) { all.Add(which).Increment(value); }};
  }
  void gauge(Metric metric, const char* name, Names labels, const char* help) {
    entries_[metric] = {std::move(labels),
                        [&all = family(prometheus::BuildGauge(), name, help)](
                            const auto& which, double value) { all.Add(which).Set(value); }};
  }
  void histogram(Metric metric, const char* name, Names labels, const char* help,
                 const std::vector<double>& bounds) {
    entries_[metric] = {std::move(labels), [&all = family(prometheus::BuildHistogram(), name, help),
                                            bounds](const auto& which, double value) {
                          all.Add(which, bounds).Observe(value);
                        }};
  }

  std::string bounded(const std::string& connection) {
    const std::lock_guard lock(mutex_);
    if (connections_.size() < kMostConnections) connections_.insert(connection);
    return connections_.contains(connection) ? connection : "other";
  }

  prometheus::Registry registry_;
  std::map<Metric, Entry> entries_;
  std::mutex mutex_;
  std::set<std::string> connections_;
};

std::unique_ptr<Metrics> metrics;

}  // namespace

void start_metrics() { metrics = std::make_unique<Metrics>(); }

void record(Metric metric, double value, std::initializer_list<std::string_view> labels) {
  if (metrics) metrics->record(metric, value, labels);
}

void record_chunk(std::string_view stage, size_t bytes,
                  std::chrono::steady_clock::time_point began) {
  record(Metric::kChunks, 1, {stage});
  record(Metric::kBytes, static_cast<double>(bytes), {stage});
  record(Metric::kStageSeconds,
         std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count(), {stage});
}

std::string render_metrics() { return metrics ? metrics->render() : ""; }

}  // namespace penstock::telemetry
