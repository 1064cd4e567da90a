#pragma once

#include "penstock/v1/run.pb.h"

// How a run accounts for its records.
namespace penstock::runtime {

google::protobuf::Timestamp now();

// Shows the checkpoint's counters in the run.
void show_checkpoint(v1::RunRecord& record);
// Records the end. With `unwritten`, the rows that were staged are counted as skipped.
void end_run(v1::RunRecord& record, v1::Run::State state, bool unwritten);
void add_counters(v1::Counters& total, const v1::Counters& more);

// Such as "finished with errors".
std::string describe(v1::Run::State state);
// Its place, then its reason.
std::string describe(const v1::Failure& failure);
// One line.
std::string summarize(const v1::Run& run);

}  // namespace penstock::runtime
