#pragma once

#include "mapping/mapper.h"
#include "penstock/v1/run.pb.h"

// How a run accounts for its records.
namespace penstock::runtime {

google::protobuf::Timestamp now();
inline int64_t millis_of(const google::protobuf::Timestamp& time) {
  return time.seconds() * 1000 + time.nanos() / 1'000'000;
}

// Gives a failure the record at that position of the decoder's latest slice.
void attach_record(v1::Failure& failure, formats::Decoder& decoder, const formats::Slice& slice,
                   uint32_t position);

// `rows_before` counts the records before the decoder's latest slice, in which it was found.
v1::Failure failure_of(const mapping::Mapped::Failure& found, const v1::Plan& plan,
                       int64_t rows_before, formats::Decoder& decoder, const formats::Slice& slice);

// Shows the checkpoint's counters in the run.
void show_checkpoint(v1::RunRecord& record);
// Records the end. With `unwritten`, the rows that were staged are counted as skipped.
void end_run(v1::RunRecord& record, v1::Run::State state, bool unwritten);
void add_counters(v1::Counters& total, const v1::Counters& more);
void add_source(google::protobuf::RepeatedPtrField<v1::SourceCount>& total,
                const v1::SourceCount& more);
int64_t records_read(const v1::Run& run);
inline bool has_finished(const v1::Run& run) {
  return run.state() == v1::Run::FINISHED || run.state() == v1::Run::FINISHED_WITH_ERRORS;
}

// Such as "finished with errors".
std::string describe(v1::Run::State state);
// The place of a Failure or an OpenFailure, then its reason.
template <class Failure>
std::string describe_failure(const Failure& failure) {
  return fmt::format("row {}{}: {}{}: {}", failure.row(),
                     failure.line() > 0 ? fmt::format(" (line {})", failure.line()) : "",
                     failure.section(), failure.field().empty() ? "" : "." + failure.field(),
                     failure.reason());
}
// One line.
std::string summarize(const v1::Run& run);

}  // namespace penstock::runtime
