#include "transformer/transformation.h"

#include "record/packed.h"

namespace penstock::transformer {
namespace {

std::vector<mapping::Replayed> replayed_in(const v1::Chunk& chunk) {
  std::vector<mapping::Replayed> all;
  for (const v1::Retry& retry : chunk.retries()) {
    const int64_t row =
        parse_integer<int64_t>(retry.origin().substr(retry.origin().find('/') + 1)).value_or(1);
    all.push_back({row - 1, {retry.sections().data(), static_cast<size_t>(retry.sections_size())}});
  }
  return all;
}

// For a target that needs to know where each row comes from, and which are absent.
void pack_rows(const mapping::Binding::Section& bound, const mapping::Mapped::Section& mapped,
               int64_t records_before, ByteBuffer& data, v1::SectionRows& out) {
  const auto& [columns, rows] = mapped.rows;
  const auto note = [&](uint32_t position, v1::RowRole role) {
    out.add_records(records_before + mapped.source->record_of(position));
    out.mutable_roles()->push_back(static_cast<char>(role));
  };
  auto absent = mapped.absentees.begin();
  const auto pack_absentees_before = [&](uint32_t position) {
    for (; absent != mapped.absentees.end() && absent->position < position; ++absent) {
      std::vector<record::Cell> cells(columns.size());
      for (const size_t field : std::span(bound.order).first(absent->known_fields))
        cells[field] = columns[field][absent->position];
      data.append(record::pack_all(cells));
      note(absent->position, absent->is_rejected ? v1::REJECTED : v1::CHILDLESS);
    }
  };
  for (const uint32_t position : rows) {
    pack_absentees_before(position);
    for (const record::Cell* column : columns) record::pack(column[position], data);
    note(position, v1::TO_WRITE);
  }
  pack_absentees_before(UINT32_MAX);
}

}  // namespace

Transformation::Transformation(std::shared_ptr<const runtime::Job> job, int input,
                               mapping::Binding binding)
    : job_(std::move(job)),
      input_(input),
      binding_(std::move(binding)),
      mapper_(binding_, {.run = job_->plan.run(),
                         .connection = job_->plan.connection().name(),
                         .system = job_->plan.inputs(input).system()}),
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
  // Only a target that can refuse a row needs its record.
  if (job_->encodings[0].encoder) std::string().swap(*batch.mutable_chunk()->mutable_data());
  return outcome ? outcome : outcome.error().within("{}", job_->plan.inputs(input_).name());
}

Result<void> Transformation::map_slices(v1::Batch& batch) {
  const std::vector<mapping::Replayed> replayed = replayed_in(batch.chunk());
  decoder_->start(batch.chunk().data(), batch.chunk().start().line());
  for (bool aborted = false;
       !aborted && TRY(decoder_->next(binding_.entities[0].wanted, slice_));) {
    const int64_t rows_before = batch.chunk().start().rows() + batch.read();
    const mapping::Mapped& mapped = *TRY(mapper_.map(
        slice_, rows_before, std::span(replayed).subspan(replayed.empty() ? 0 : batch.read())));
    for (int section = 0; section < batch.sections_size(); ++section)
      add_rows(mapped.sections[section], section, batch);
    for (const mapping::Mapped::Failure& found : mapped.failures)
      *batch.add_failures() =
          runtime::failure_of(found, job_->plan, rows_before, *decoder_, slice_);
    add_notes(mapped, rows_before, batch);
    batch.set_read(batch.read() + static_cast<int64_t>(mapped.processed));
    aborted = mapped.aborted;
  }
  return {};
}

void Transformation::add_rows(const mapping::Mapped::Section& mapped, int section,
                              v1::Batch& batch) {
  v1::SectionRows& out = *batch.mutable_sections(section);
  if (const auto& encoder = job_->encodings[section].encoder) {
    encoder->encode(mapped.rows, encoded_[section]);
  } else {
    pack_rows(binding_.sections[section], mapped, batch.read(), encoded_[section], out);
  }
  out.set_count(out.count() + std::ssize(mapped.rows.rows));
  v1::Counters more;
  more.set_processed(static_cast<int64_t>(mapped.processed));
  more.set_rejected(static_cast<int64_t>(mapped.rejected));
  more.set_skipped(more.processed() - more.rejected() - std::ssize(mapped.rows.rows));
  runtime::add_counters(*out.mutable_counters(), more);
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
