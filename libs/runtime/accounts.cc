#include "runtime/accounts.h"

#include <fmt/core.h>
#include <google/protobuf/util/time_util.h>

#include "base/identity.h"
#include "record/packed.h"

namespace penstock::runtime {

google::protobuf::Timestamp now() {
  return google::protobuf::util::TimeUtil::MillisecondsToTimestamp(now_millis());
}

void attach_record(v1::Failure& failure, formats::Decoder& decoder, const formats::Slice& slice,
                   uint32_t position) {
  failure.set_line(decoder.line_of(position));
  const auto malformed =
      std::ranges::lower_bound(slice.malformed, position, {}, &formats::Slice::Malformed::position);
  if (malformed != slice.malformed.end() && malformed->position == position) {
    failure.set_text(std::string(malformed->text));
  } else {
    failure.set_cells(record::pack_all(decoder.cells_of(position)));
  }
}

v1::Failure failure_of(const mapping::Mapped::Failure& found, const v1::Plan& plan,
                       int64_t rows_before, formats::Decoder& decoder,
                       const formats::Slice& slice) {
  v1::Failure failure;
  failure.set_section(plan.outputs(static_cast<int>(found.section)).section());
  failure.set_row(rows_before + found.position + 1);
  failure.set_field(found.field);
  failure.set_reason(found.reason);
  failure.set_written(found.written);
  attach_record(failure, decoder, slice, found.position);
  return failure;
}

void add_source(google::protobuf::RepeatedPtrField<v1::SourceCount>& total,
                const v1::SourceCount& more) {
  const auto found = std::ranges::find_if(total, [&](const v1::SourceCount& each) {
    return each.system() == more.system() && each.entity() == more.entity();
  });
  if (found == total.end()) return total.Add(v1::SourceCount(more));
  found->set_read(found->read() + more.read());
  if (!more.error().empty()) found->set_error(more.error());
}

int64_t records_read(const v1::Run& run) {
  int64_t read = 0;
  for (const v1::SourceCount& source : run.sources()) read += source.read();
  return read;
}

void show_checkpoint(v1::RunRecord& record) {
  v1::Run& run = *record.mutable_run();
  const v1::Checkpoint& checkpoint = record.checkpoint();
  for (int i = 0; i < run.sections_size(); ++i) {
    *run.mutable_sections(i)->mutable_counters() =
        i < checkpoint.counters_size() ? checkpoint.counters(i) : v1::Counters();
  }
  for (v1::SourceCount& source : *run.mutable_sources()) {
    source.clear_read();
    source.clear_error();
  }
  for (const v1::SourceCount& source : checkpoint.sources())
    add_source(*run.mutable_sources(), source);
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

std::string summarize(const v1::Run& run) {
  const int64_t read = records_read(run);
  const std::string failures = run.failures() == 0 ? ""
                                                   : fmt::format(", {} failure{}", run.failures(),
                                                                 run.failures() == 1 ? "" : "s");
  return fmt::format("{}: {} record{} read{}", describe(run.state()), read, read == 1 ? "" : "s",
                     failures);
}

}  // namespace penstock::runtime
