#include "mapping/mapper.h"

#include <functional>
#include <numeric>

namespace penstock::mapping {
namespace {

// Bounds the memory of scripts that log without end; no run keeps this many anyway.
constexpr size_t kMostNotes = 50'000;
constexpr size_t kMostNoteBytes = 4096;
constexpr size_t kMostValueBytes = 2 * formats::kMaxRecordBytes;

// Shared by all mappers of a thread, so that regexes and patterns are compiled once.
script::Machine& thread_machine() {
  thread_local script::Machine machine;
  return machine;
}

// Both lists must be in row order.
void remove_rows(std::vector<uint32_t>& rows, const auto& failed, auto position_of) {
  auto next = failed.begin();
  std::erase_if(rows, [&](uint32_t row) {
    while (next != failed.end() && std::invoke(position_of, *next) < row) ++next;
    return next != failed.end() && std::invoke(position_of, *next) == row;
  });
}

std::string_view shortened(std::string_view text) {
  size_t size = std::min(text.size(), kMostNoteBytes);
  while (size < text.size() && is_continuation(text[size])) --size;
  return text.substr(0, size);
}

}  // namespace

const Mapped& Mapper::map(formats::Slice& slice, int64_t first_index) {
  first_index_ = first_index;
  row_.table = &slice.table;
  work_.arena.reset();
  mapped_.sections.resize(binding_.sections.size());
  outputs_.resize(binding_.sections.size());
  mapped_.failures.clear();
  mapped_.notes.clear();
  mapped_.processed = slice.table.rows();

  convert_source(slice);
  for (section_ = 0; section_ < binding_.sections.size(); ++section_) map_section(slice);

  std::ranges::stable_sort(mapped_.failures, {}, &Mapped::Failure::position);
  std::ranges::stable_sort(mapped_.notes, {}, &Mapped::Note::position);
  mapped_.aborted = binding_.mapping->on_error == OnError::kAbort && !mapped_.failures.empty();
  if (mapped_.aborted) stop_at_first_failure();
  for (const Mapped::Failure& failure : mapped_.failures)
    mapped_.sections[failure.section].rejected += failure.written ? 0 : 1;
  return mapped_;
}

void Mapper::convert_source(formats::Slice& slice) {
  sound_rows_.resize(slice.table.rows());
  std::iota(sound_rows_.begin(), sound_rows_.end(), 0);
  if (!slice.malformed.empty())
    remove_rows(sound_rows_, slice.malformed, &formats::Slice::Malformed::position);
  if (const StepPointer& first = binding_.mapping->first_step) {
    for (const int column : binding_.wanted)
      first->apply(sound_rows_, slice.table.column(column), slice.table.column(column), work_);
  }
  misreads_.clear();
  for (const auto& [column, conversion] : binding_.conversions) {
    conversion->apply(sound_rows_, slice.table.column(column), slice.table.column(column), work_);
    for (Workspace::Problem& problem : work_.problems)
      misreads_.push_back({column, std::move(problem)});
    work_.problems.clear();
  }
  std::ranges::stable_sort(misreads_, {},
                           [](const Misread& misread) { return misread.problem.row; });
}

void Mapper::map_section(const formats::Slice& slice) {
  const Binding::Section& section = binding_.sections[section_];
  mapped_.sections[section_].rejected = 0;
  auto& [columns, rows] = mapped_.sections[section_].rows;
  rows = sound_rows_;
  for (const auto& row : slice.malformed)
    mapped_.failures.push_back({row.position, section_, "", row.reason, false});
  if (section.when.script != nullptr) {
    inherit_problems(section.when_inputs, rows);
    filter(section.when, -1, rows);
    report_problems("", true);
  }
  outputs_[section_].resize(section.fields.size(), slice.table.rows());
  columns.clear();
  for (const Binding::Field& field : section.fields) {
    columns.push_back(map_field(field, rows, outputs_[section_].column(columns.size())));
    if (!work_.problems.empty())
      report_problems(field.to, binding_.mapping->on_error != OnError::kContinue);
  }
}

const Cell* Mapper::map_field(const Binding::Field& field, const Rows& all_rows, Cell* out) {
  const Cell* values = field.column < 0 ? nullptr : row_.table->column(field.column);
  const bool narrows = field.when.script != nullptr || !misreads_.empty();
  if (narrows) {
    for (const uint32_t row : all_rows) out[row] = {};
    field_rows_ = all_rows;
    inherit_problems(field.inputs, field_rows_);
    if (field.when.script != nullptr) filter(field.when, field.column, field_rows_);
  }
  const Rows& rows = narrows ? field_rows_ : all_rows;
  if (field.script.script != nullptr) {
    run_script(field.script, field.column, rows, out);
    values = out;
  } else if (field.plan != nullptr && field.plan->is_constant) {
    const Cell constant = field.plan->constant ? Cell::of(*field.plan->constant) : Cell::null();
    for (const uint32_t row : rows) out[row] = constant;
    values = out;
  } else if (narrows) {
    for (const uint32_t row : rows) out[row] = values[row];
    values = out;
  }
  if (field.plan != nullptr) {
    for (const StepPointer& step : field.plan->steps)
      step->apply(rows, std::exchange(values, out), out, work_);
  }
  if (const StepPointer& last = binding_.mapping->last_step)
    last->apply(rows, std::exchange(values, out), out, work_);
  return values;
}

// A source value that is not of its declared type fails whatever reads it.
void Mapper::inherit_problems(const std::vector<int>& inputs, Rows& rows) {
  for (const auto& [column, problem] : misreads_) {
    const bool is_new = work_.problems.empty() || work_.problems.back().row != problem.row;
    if (is_new && std::ranges::count(inputs, column) > 0 &&
        std::ranges::binary_search(rows, problem.row)) {
      work_.problems.push_back(
          {problem.row,
           fmt::format("column {}: {}", cite(binding_.schema.names()[column]), problem.reason)});
    }
  }
  if (!work_.problems.empty()) remove_rows(rows, work_.problems, &Workspace::Problem::row);
}

void Mapper::aim(const Binding::BoundScript& script, int value_column) {
  row_.value_column = value_column;
  row_.columns = script.columns;
}

void Mapper::filter(const Binding::BoundScript& condition, int value_column, Rows& rows) {
  script::Machine& machine = thread_machine();
  aim(condition, value_column);
  size_t kept = 0;
  for (const uint32_t position : rows) {
    select(position);
    const Result<bool> holds = condition.script->test(machine, row_);
    if (!machine.effects.empty()) keep_effects(machine, position);
    if (!holds) work_.problems.push_back({position, "when: " + holds.error().describe()});
    rows[kept] = position;
    kept += holds && *holds ? 1 : 0;
  }
  rows.resize(kept);
}

void Mapper::run_script(const Binding::BoundScript& script, int value_column, const Rows& rows,
                        Cell* out) {
  script::Machine& machine = thread_machine();
  aim(script, value_column);
  for (const uint32_t position : rows) {
    select(position);
    const Result<Cell> value = script.script->run(machine, row_);
    if (!machine.effects.empty()) keep_effects(machine, position);
    if (value && value->size <= kMostValueBytes) [[likely]] {
      out[position] = Cell::of(work_.arena.copy(value->text()), value->kind);
    } else {
      out[position] = {};
      work_.problems.push_back(
          {position, value ? fmt::format("the result is longer than {} MiB", kMostValueBytes >> 20)
                           : std::string(shortened(value.error().describe()))});
    }
  }
}

void Mapper::keep_effects(const script::Machine& machine, uint32_t position) {
  for (const script::Effect& effect : machine.effects) {
    if (mapped_.notes.size() == kMostNotes) return;
    script::Effect& kept =
        mapped_.notes.emplace_back(Mapped::Note{position, section_, effect}).effect;
    kept.text = work_.arena.copy(shortened(kept.text));
    for (auto& [key, value] : kept.parameters) {
      key = work_.arena.copy(shortened(key));
      value = work_.arena.copy(shortened(value));
    }
  }
}

void Mapper::report_problems(const std::string& field, bool rejects) {
  std::ranges::stable_sort(work_.problems, {}, &Workspace::Problem::row);
  if (rejects)
    remove_rows(mapped_.sections[section_].rows.rows, work_.problems, &Workspace::Problem::row);
  for (Workspace::Problem& problem : work_.problems)
    mapped_.failures.push_back({problem.row, section_, field, std::move(problem.reason), !rejects});
  work_.problems.clear();
}

void Mapper::stop_at_first_failure() {
  const uint32_t last = mapped_.failures[0].position;
  mapped_.processed = last + 1;
  std::erase_if(mapped_.failures,
                [&](const Mapped::Failure& failure) { return failure.position > last; });
  std::erase_if(mapped_.notes, [&](const Mapped::Note& note) { return note.position > last; });
  for (Mapped::Section& section : mapped_.sections)
    std::erase_if(section.rows.rows, [&](uint32_t row) { return row >= last; });
}

}  // namespace penstock::mapping
