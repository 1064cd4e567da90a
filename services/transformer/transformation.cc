#include "transformer/transformation.h"

#include "formats/packed.h"

namespace penstock::transformer {

Transformation::Transformation(std::shared_ptr<const runtime::Job> job, int input,
                               mapping::Binding binding)
    : job_(std::move(job)),
      input_(input),
      binding_(std::move(binding)),
      mapper_(
          binding_,
          {.run = job_->plan.run(), .connection = job_->plan.connection().name(), .system = ""}),
      decoder_(connectors::make_decoder(job_->plan.inputs(input))),
      encoded_(binding_.sections.size()) {}

Result<void> Transformation::run(v1::Batch& batch) {
  for (ByteBuffer& buffer : encoded_) {
    buffer.clear();
    batch.add_sections();
  }
  const Result<void> outcome = map_slices(batch);
  for (int section = 0; section < batch.sections_size(); ++section) {
    if (encoded_[section].size() == 0) continue;
    batch.mutable_sections(section)->set_data(
        TRY(formats::wrap(encoded_[section].view(), job_->encodings[section].wrapping)));
  }
  return outcome ? outcome : outcome.error().within("{}", job_->plan.inputs(input_).name());
}

Result<void> Transformation::map_slices(v1::Batch& batch) {
  decoder_->start(batch.chunk().data(), batch.chunk().start().line());
  for (int64_t rows_before = batch.chunk().start().rows();
       TRY(decoder_->next(binding_.wanted, slice_));) {
    const mapping::Mapped& mapped = mapper_.map(slice_, rows_before);
    for (int section = 0; section < batch.sections_size(); ++section) {
      const auto& [rows, rejected] = mapped.sections[section];
      job_->encodings[section].encoder->encode(rows, encoded_[section]);
      v1::SectionRows& out = *batch.mutable_sections(section);
      out.set_count(out.count() + std::ssize(rows.rows));
      v1::Counters more;
      more.set_processed(static_cast<int64_t>(mapped.processed));
      more.set_rejected(static_cast<int64_t>(rejected));
      more.set_skipped(more.processed() - more.rejected() - std::ssize(rows.rows));
      runtime::add_counters(*out.mutable_counters(), more);
    }
    add_failures(mapped, rows_before, batch);
    add_notes(mapped, rows_before, batch);
    if (mapped.aborted) return Error::fatal("{}", runtime::describe(batch.failures(0)));
    rows_before += static_cast<int64_t>(mapped.processed);
  }
  return {};
}

void Transformation::add_failures(const mapping::Mapped& mapped, int64_t rows_before,
                                  v1::Batch& batch) {
  for (const mapping::Mapped::Failure& found : mapped.failures) {
    v1::Failure& failure = *batch.add_failures();
    failure.set_run(job_->plan.run());
    failure.set_section(job_->plan.outputs(static_cast<int>(found.section)).section());
    failure.set_row(rows_before + found.position + 1);
    failure.set_line(decoder_->line_of(found.position));
    failure.set_field(found.field);
    failure.set_reason(found.reason);
    failure.set_input(input_);
    failure.set_written(found.written);
    const auto malformed = std::ranges::lower_bound(slice_.malformed, found.position, {},
                                                    &formats::Slice::Malformed::position);
    if (malformed != slice_.malformed.end() && malformed->position == found.position) {
      failure.set_text(std::string(malformed->text));
    } else {
      failure.set_cells(formats::pack_all(decoder_->cells_of(found.position)));
    }
  }
}

void Transformation::add_notes(const mapping::Mapped& mapped, int64_t rows_before,
                               v1::Batch& batch) const {
  for (const auto& [position, section, effect] : mapped.notes) {
    effect.is_event ? batch.set_events(batch.events() + 1)
                    : batch.set_messages(batch.messages() + 1);
    if (effect.is_event ? batch.events() > runtime::kKeptEvents
                        : batch.messages() > runtime::kKeptMessages)
      continue;
    v1::LogEntry& entry = *batch.add_log();
    entry.set_level(effect.is_event ? v1::LogEntry::EVENT : v1::LogEntry::INFO);
    entry.set_message(std::string(effect.text));
    entry.set_section(job_->plan.outputs(static_cast<int>(section)).section());
    entry.set_row(rows_before + position + 1);
    for (const auto& [key, value] : effect.parameters)
      (*entry.mutable_parameters())[std::string(key)] = value;
  }
}

}  // namespace penstock::transformer
