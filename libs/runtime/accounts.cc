#include "runtime/accounts.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "base/identity.h"
#include "base/text.h"

namespace penstock::runtime {

google::protobuf::Timestamp now() {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(now_millis());
}

void show_checkpoint(v1::RunRecord& record) {
  v1::Run& run = *record.mutable_run();
  const v1::Checkpoint& checkpoint = record.checkpoint();
  for (int i = 0; i < run.sections_size(); ++i) {
    *run.mutable_sections(i)->mutable_counters() =
        i < checkpoint.counters_size() ? checkpoint.counters(i) : v1::Counters();
  }
  run.mutable_sources(0)->set_read(run.sections(0).counters().processed());
  run.set_failures(checkpoint.failures());
}

void end_run(v1::RunRecord& record, v1::Run::State state, bool unwritten) {
  show_checkpoint(record);
  record.set_unfinished(false);
  record.mutable_run()->set_state(state);
  *record.mutable_run()->mutable_ended() = now();
  for (int i = 0; unwritten && i < record.run().sections_size(); ++i) {
    v1::Counters& counters = *record.mutable_run()->mutable_sections(i)->mutable_counters();
    counters.set_skipped(counters.skipped() + counters.inserted());
    counters.clear_inserted();
  }
}

void add_counters(v1::Counters& total, const v1::Counters& more) {
  total.set_processed(total.processed() + more.processed());
  total.set_inserted(total.inserted() + more.inserted());
  total.set_updated(total.updated() + more.updated());
  total.set_deleted(total.deleted() + more.deleted());
  total.set_unchanged(total.unchanged() + more.unchanged());
  total.set_merged(total.merged() + more.merged());
  total.set_skipped(total.skipped() + more.skipped());
  total.set_rejected(total.rejected() + more.rejected());
}

std::string describe(v1::Run::State state) {
  return replace_all(ascii_lower(v1::Run::State_Name(state)), "_", " ");
}

std::string describe(const v1::Failure& failure) {
  return fmt::format("row {}{}: {}{}: {}", failure.row(),
                     failure.line() > 0 ? fmt::format(" (line {})", failure.line()) : "",
                     failure.section(), failure.field().empty() ? "" : "." + failure.field(),
                     failure.reason());
}

std::string summarize(const v1::Run& run) {
  int64_t read = 0;
  for (const v1::SourceCount& source : run.sources()) read += source.read();
  const std::string failures = run.failures() == 0 ? ""
                                                   : fmt::format(", {} failure{}", run.failures(),
                                                                 run.failures() == 1 ? "" : "s");
  return fmt::format("{}: {} record{} read{}", describe(run.state()), read, read == 1 ? "" : "s",
                     failures);
}

}  // namespace penstock::runtime
