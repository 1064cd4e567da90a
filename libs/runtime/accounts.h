#pragma once

#include "formats/format.h"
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

// Shows the checkpoint's counters in the run.
void show_checkpoint(v1::RunRecord& record);
// Records the end. With `unwritten`, the rows that were staged are counted as skipped.
void end_run(v1::RunRecord& record, v1::Run::State state, bool unwritten);
void add_counters(v1::Counters& total, const v1::Counters& more);
void add_source(google::protobuf::RepeatedPtrField<v1::SourceCount>& total,
                const v1::SourceCount& more);
int64_t records_read(const v1::Run& run);

// Such as "finished with errors".
std::string describe(v1::Run::State state);
// Its place, then its reason.
std::string describe(const v1::Failure& failure);
// One line.
std::string summarize(const v1::Run& run);

}  // namespace penstock::runtime
