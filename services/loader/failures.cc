#include "loader/failures.h"

namespace penstock::loader {
namespace {

Result<void> attach_records(const v1::Input& input, const v1::Chunk& chunk,
                            std::span<v1::Failure* const> bare) {
  const auto decoder = connectors::make_decoder(input);
  decoder->start(chunk.data(), chunk.start().line());
  int64_t first_row = chunk.start().rows() + 1;
  for (formats::Slice slice; !bare.empty() && TRY(decoder->next({}, slice));
       first_row += static_cast<int64_t>(slice.table.rows())) {
    for (; !bare.empty() && bare[0]->row() - first_row < static_cast<int64_t>(slice.table.rows());
         bare = bare.subspan(1)) {
      runtime::attach_record(*bare[0], *decoder, slice, bare[0]->row() - first_row);
    }
  }
  return {};
}

}  // namespace

Result<void> complete_failures(const v1::Plan& plan, v1::Batch& batch) {
  const v1::Chunk& chunk = batch.chunk();
  auto& failures = *batch.mutable_failures();
  const auto place = [&](const v1::Failure* failure) {
    return std::pair(failure->row(),
                     std::ranges::find(plan.outputs(), failure->section(), &v1::Output::section) -
                         plan.outputs().begin());
  };
  std::stable_sort(failures.pointer_begin(), failures.pointer_end(),
                   [&](const v1::Failure* a, const v1::Failure* b) { return place(a) < place(b); });
  std::vector<v1::Failure*> bare;
  for (v1::Failure& failure : failures) {
    if (failure.cells().empty() && failure.text().empty()) bare.push_back(&failure);
  }
  if (!bare.empty()) TRY(attach_records(plan.inputs(chunk.start().input()), chunk, bare));
  for (v1::Failure& failure : failures) {
    failure.set_run(plan.run());
    failure.set_input(chunk.start().input());
    failure.set_origin(delivery::origin_of(plan.run(), failure.row()));
    if (chunk.retries().empty()) continue;
    const v1::Retry& retry =
        chunk.retries(static_cast<int>(failure.row() - chunk.start().rows() - 1));
    failure.set_origin(retry.origin());
    failure.set_line(retry.line());
    if (retry.may_be_stale()) failure.clear_key_known();
  }
  return {};
}

}  // namespace penstock::loader
