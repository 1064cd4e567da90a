#include "runtime/trial.h"

#include "base/identity.h"
#include "mapping/examples.h"
#include "mapping/mapper.h"
#include "record/packed.h"
#include "runtime/accounts.h"
#include "runtime/corrections.h"
#include "runtime/prepare.h"

namespace penstock::runtime {
namespace {

constexpr size_t kPreviewChunkBytes = 64 << 10;

v1::Plan plan_for_now() {
  v1::Plan plan;
  plan.set_time(now_millis());
  return plan;
}

void add_rows(const mapping::Mapped::Section& mapped, int64_t rows_before, int64_t most,
              v1::PreviewReply::Section& shown) {
  for (const uint32_t position : mapped.rows.rows) {
    const int64_t number = rows_before + mapped.source->record_of(position) + 1;
    if (number > most) return;
    v1::PreviewReply::Row& row = *shown.add_rows();
    row.set_row(number);
    for (int column = 0; column < shown.columns_size(); ++column) {
      if (const record::Cell cell = mapped.rows.columns[column][position]; cell.has_value())
        (*row.mutable_fields())[shown.columns(column)] = cell.text();
    }
  }
}

Result<void> add_chunk(const Job& job, const v1::Chunk& chunk, int64_t most,
                       v1::PreviewReply& reply) {
  const v1::Input& input = job.plan.inputs(chunk.start().input());
  const mapping::Binding binding = TRY(job.bind(chunk.start().input()));
  mapping::Mapper mapper(
      binding,
      {.run = "preview", .connection = job.plan.connection().name(), .system = input.system()});
  const auto decoder = connectors::make_decoder(input);
  decoder->start(chunk.data(), chunk.start().line());
  formats::Slice slice;
  for (int64_t before = chunk.start().rows();
       before < most && TRY(decoder->next(binding.entities[0].wanted, slice));
       before += static_cast<int64_t>(slice.table.rows())) {
    const mapping::Mapped& mapped = *TRY(mapper.map(slice, before));
    for (int section = 0; section < reply.sections_size(); ++section)
      add_rows(mapped.sections[section], before, most, *reply.mutable_sections(section));
    for (const mapping::Mapped::Failure& found : mapped.failures) {
      v1::Failure failure = failure_of(found, job.plan, before, *decoder, slice);
      failure.set_input(chunk.start().input());
      if (failure.row() <= most) *reply.add_failures() = present(failure, job.plan);
    }
  }
  return {};
}

}  // namespace

Result<v1::ValidateReply> validate(const config::ConnectionFile& file) {
  const mapping::Mapping mapping = TRY(check_connection(file));
  Preparer preparer(file, mapping);
  TRY(preparer.check(plan_for_now()));
  v1::ValidateReply reply;
  reply.mutable_warnings()->Assign(mapping.warnings.begin(), mapping.warnings.end());
  for (const std::string& note : preparer.notes)
    reply.add_warnings(file.place.describe() + ": " + note);
  for (const Error& error : mapping::run_examples(file.connection, mapping, file.place))
    reply.add_failed_tests(error.describe());
  return reply;
}

Result<v1::PreviewReply> preview(const config::ConnectionFile& file, int64_t records) {
  mapping::Mapping mapping = TRY(check_connection(file));
  if (mapping.on_error == mapping::OnError::kAbort) mapping.on_error = mapping::OnError::kReject;
  v1::Plan plan = plan_for_now();
  TRY(Preparer(file, mapping).examine_source(plan));
  const auto job = TRY(Job::compile(std::move(plan), std::move(mapping), false));
  v1::PreviewReply reply;
  for (const v1::Output& output : job->plan.outputs()) {
    reply.add_sections()->set_name(output.section());
    *reply.mutable_sections()->rbegin()->mutable_columns() = output.columns();
  }
  const auto no_blobs = blobs::make_folder_blobs("");
  const auto source = connectors::open_inputs(job->plan, {}, *no_blobs);
  for (v1::Chunk chunk; !chunk.last() && chunk.end().rows() < records;) {
    chunk.Clear();
    TRY(source->read(kPreviewChunkBytes, chunk));
    if (!chunk.data().empty()) TRY(add_chunk(*job, chunk, records, reply));
  }
  return reply;
}

v1::OpenFailure present(const v1::Failure& failure, const v1::Plan& plan) {
  const v1::Input& input = plan.inputs(failure.input());
  v1::OpenFailure shown;
  shown.set_run(failure.run());
  shown.set_connection(plan.connection().name());
  shown.set_section(failure.section());
  shown.set_row(failure.row());
  shown.set_input(input.name());
  shown.set_line(failure.line());
  shown.set_field(failure.field());
  shown.set_reason(failure.reason());
  shown.set_written(failure.written());
  std::string members;
  for (int column = 0; const record::Cell cell : record::unpack_all(failure.cells())) {
    members += (column > 0 ? "," : "") + json_string(input.columns(column)) + ":" + cell_json(cell);
    ++column;
  }
  shown.set_record(failure.cells().empty() ? json_string(failure.text()) : "{" + members + "}");
  return shown;
}

}  // namespace penstock::runtime
