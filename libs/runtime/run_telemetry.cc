#include "runtime/run_telemetry.h"

#include "base/text.h"
#include "runtime/accounts.h"
#include "runtime/runs.h"
#include "telemetry/log.h"
#include "telemetry/metrics.h"

namespace penstock::runtime {
namespace {

using telemetry::Metric;

v1::Counters total_of(const v1::Run& run) {
  v1::Counters total;
  for (const v1::SectionCount& section : run.sections()) add_counters(total, section.counters());
  return total;
}

void count_records(const v1::Run& before, const v1::Run& after) {
  const v1::Counters old = total_of(before);
  const v1::Counters now = total_of(after);
  for (const auto& [outcome, count] : {std::pair{"inserted", &v1::Counters::inserted},
                                       {"updated", &v1::Counters::updated},
                                       {"deleted", &v1::Counters::deleted},
                                       {"unchanged", &v1::Counters::unchanged},
                                       {"merged", &v1::Counters::merged},
                                       {"skipped", &v1::Counters::skipped},
                                       {"rejected", &v1::Counters::rejected}}) {
    if (const int64_t more = (now.*count)() - (old.*count)(); more > 0)
      telemetry::record(Metric::kRecords, static_cast<double>(more), {after.connection(), outcome});
  }
}

}  // namespace

void report_change(const v1::RunRecord& before, const v1::RunRecord& after,
                   std::span<const v1::LogEntry> remarks) {
  const v1::Run& run = after.run();
  for (const v1::LogEntry& entry : remarks) {
    const auto level = entry.level() == v1::LogEntry::ERROR     ? telemetry::Level::kError
                       : entry.level() == v1::LogEntry::WARNING ? telemetry::Level::kWarning
                                                                : telemetry::Level::kInfo;
    telemetry::log(level, entry.message(), {{"run", run.id()}, {"connection", run.connection()}});
  }
  if (after.parts() == 0) count_records(before.run(), run);
  if (run.id() != whole_id(run.id()) || !run.has_ended() || before.run().has_ended()) return;
  telemetry::record(Metric::kRuns, 1,
                    {run.connection(), ascii_lower(v1::Run::State_Name(run.state()))});
  telemetry::record(Metric::kRunSeconds,
                    static_cast<double>(millis_of(run.ended()) - millis_of(run.started())) / 1000);
  if (has_finished(run))
    telemetry::record(Metric::kLastSuccess, static_cast<double>(run.ended().seconds()),
                      {run.connection()});
}

}  // namespace penstock::runtime
