#include "mapping/mapper.h"

#include <functional>
#include <numeric>
#include <set>

#include "record/packed.h"

namespace penstock::mapping {
namespace {

// Bounds the memory of scripts that log without end; no run keeps this many anyway.
constexpr size_t kMostNotes = 50'000;
constexpr size_t kMostNoteBytes = 4096;
// Leaves room for base64.
constexpr size_t kMostValueBytes = record::kMaxCellBytes * 3 / 4;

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

Mapper::Mapper(const Binding& binding, const script::Row& context)
    : binding_(binding),
      row_(context),
      entities_(binding.entities.size()),
      outputs_(binding.sections.size()) {
  mapped_.sections.resize(binding.sections.size());
}

Result<const Mapped*> Mapper::map(formats::Slice& slice, int64_t first_index,
                                  std::span<const Replayed> replayed) {
  first_index_ = first_index;
  replayed_ = replayed;
  work_.arena.reset();
  mapped_.failures.clear();
  mapped_.notes.clear();

  sound_rows_.resize(slice.table.rows());
  std::iota(sound_rows_.begin(), sound_rows_.end(), 0);
  if (!slice.malformed.empty())
    remove_rows(sound_rows_, slice.malformed, &formats::Slice::Malformed::position);
  entities_[0].take_records(binding_, slice.table, sound_rows_, work_);
  for (size_t i = 1; i < entities_.size(); ++i)
    entities_[i].take_children(binding_, binding_.entities[i], entities_[0], work_);
  for (section_ = 0; section_ < binding_.sections.size(); ++section_) map_section(slice);
  if (work_.fault) return *std::exchange(work_.fault, std::nullopt);

  std::ranges::stable_sort(mapped_.failures, {}, &Mapped::Failure::position);
  std::ranges::stable_sort(mapped_.notes, {}, &Mapped::Note::position);
  mapped_.aborted = binding_.mapping->on_error == OnError::kAbort && !mapped_.failures.empty();
  mapped_.processed = mapped_.aborted ? mapped_.failures[0].position + 1 : slice.table.rows();
  settle_counts();
  return &mapped_;
}

bool Mapper::is_asked_for(uint32_t position) const {
  return replayed_.empty() || std::ranges::count(replayed_[source_->record_of(position)].sections,
                                                 static_cast<int32_t>(section_)) > 0;
}

void Mapper::turn_to(size_t entity) {
  source_ = &entities_[entity];
  row_.table = source_->table;
  row_.schema = &binding_.entities[entity].schema;
}

void Mapper::map_section(const formats::Slice& slice) {
  const Binding::Section& section = binding_.sections[section_];
  Mapped::Section& result = mapped_.sections[section_];
  turn_to(section.entity);
  result.source = source_;
  result.absentees.clear();
  auto& [columns, rows] = result.rows;
  rows = source_->sound;
  if (!replayed_.empty())
    std::erase_if(rows, [&](uint32_t position) { return !is_asked_for(position); });
  for (const auto& row : slice.malformed) work_.problems.push_back({row.position, row.reason});
  report_problems("", true, 0);
  if (section.when.script != nullptr) {
    inherit_problems(section.when_inputs, rows);
    filter(section.when, -1, rows);
    report_problems("", true, 0);
  }
  outputs_[section_].resize(section.fields.size(), row_.table->rows());
  columns.resize(section.fields.size());
  for (size_t done = 0; const size_t field : section.order) {
    columns[field] = map_field(section.fields[field], rows, outputs_[section_].column(field));
    const bool rejects =
        binding_.mapping->on_error != OnError::kContinue || done < section.identity_fields;
    report_problems(section.fields[field].to, rejects, std::min(done++, section.identity_fields));
  }
  if (section.entity > 0) reject_siblings();
  if (section.within_fields > 0) map_childless();
  std::ranges::sort(result.absentees, {}, &Mapped::Absentee::position);
}

void Mapper::reject_siblings() {
  Mapped::Section& result = mapped_.sections[section_];
  std::set<uint32_t> parents;
  for (const Mapped::Absentee& child : result.absentees)
    parents.insert(source_->record_of(child.position));
  std::erase_if(result.rows.rows, [&](uint32_t position) {
    if (!parents.contains(source_->record_of(position))) return false;
    result.absentees.push_back({position, binding_.sections[section_].identity_fields, true});
    return true;
  });
}

// So that the target can remove the children that such a parent used to have.
void Mapper::map_childless() {
  const Binding::Section& section = binding_.sections[section_];
  const size_t notes = mapped_.notes.size();
  for (const size_t field : std::span(section.order).first(section.within_fields))
    map_field(section.fields[field], source_->childless, outputs_[section_].column(field));
  work_.problems.clear();
  mapped_.notes.resize(notes);
  for (const uint32_t position : source_->childless)
    mapped_.sections[section_].absentees.push_back({position, section.within_fields, false});
}

const Cell* Mapper::map_field(const Binding::Field& field, const Rows& all_rows, Cell* out) {
  const Cell* values = field.column < 0 ? nullptr : row_.table->column(field.column);
  const bool narrows = field.when.script != nullptr || !source_->misreads.empty();
  if (narrows) {
    for (const uint32_t row : all_rows) out[row] = {};
    field_rows_ = all_rows;
    inherit_problems(field.inputs, field_rows_);
    if (field.when.script != nullptr) filter(field.when, field.column, field_rows_);
  }
  const Rows& rows = narrows ? field_rows_ : all_rows;
  if (field.script.script != nullptr) {
    run_script(field.script, field.column, rows, out);
    // What a document leaves out must not clear the target's value, unless the script gives one.
    for (size_t i = 0; values != nullptr && i < rows.size(); ++i) {
      if (out[rows[i]].kind == CellKind::kNull && values[rows[i]].kind == CellKind::kUnset)
        out[rows[i]] = {};
    }
    values = out;
  } else if (field.plan != nullptr && field.plan->list) {
    map_list(*field.plan->list, Rows(rows), out);
    values = out;
  } else if (field.plan != nullptr && field.plan->is_constant) {
    const Cell constant = field.plan->constant ? Cell::of(*field.plan->constant) : Cell::null();
    for (const uint32_t row : rows) out[row] = constant;
    values = out;
  } else if (narrows) {
    for (const uint32_t row : rows) out[row] = values[row];
    values = out;
  }
  for (const StepPointer& step : field.steps)
    step->apply(rows, std::exchange(values, out), out, work_);
  return values;
}

// A parent takes over the first problem of its children.
void Mapper::map_list(size_t list, const Rows& parents, Cell* out) {
  const Binding::Section& section = binding_.lists[list];
  std::vector<Workspace::Problem> problems = std::exchange(work_.problems, {});
  turn_to(section.entity);
  Rows children;
  std::ranges::copy_if(source_->sound, std::back_inserter(children), [&](uint32_t child) {
    return std::ranges::binary_search(parents, source_->record_of(child));
  });
  list_output_.resize(section.fields.size(), row_.table->rows());
  std::vector<const Cell*> columns;
  std::vector<std::string> names;
  std::set<uint32_t> failed;
  for (const Binding::Field& field : section.fields) {
    columns.push_back(map_field(field, children, list_output_.column(names.size())));
    names.push_back(field.to);
    for (const auto& [child, reason] : std::exchange(work_.problems, {})) {
      if (failed.insert(source_->record_of(child)).second)
        problems.push_back({source_->record_of(child), field.to + ": " + reason});
    }
  }
  for (auto child = children.begin(); const uint32_t parent : parents) {
    record::NestedRows::pack_names(names, work_.scratch);
    for (; child != children.end() && source_->record_of(*child) == parent; ++child) {
      for (size_t i = 0; i < columns.size() && work_.scratch.size() <= kMostValueBytes; ++i)
        record::pack(columns[i][*child], work_.scratch);
    }
    if (work_.scratch.size() > kMostValueBytes && failed.insert(parent).second)
      problems.push_back({parent, "the list is too long"});
    out[parent] = failed.contains(parent) ? Cell() : work_.keep(CellKind::kRows);
    work_.scratch.clear();
  }
  work_.problems = std::move(problems);
  turn_to(0);
}

void Mapper::inherit_problems(const std::vector<int>& inputs, Rows& rows) {
  for (const auto& [column, problem] : source_->misreads) {
    const bool is_new = work_.problems.empty() || work_.problems.back().row != problem.row;
    if (is_new && std::ranges::count(inputs, column) > 0 &&
        std::ranges::binary_search(rows, problem.row)) {
      work_.problems.push_back(
          {problem.row,
           fmt::format("column {}: {}", cite(row_.schema->names()[column]), problem.reason)});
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
        mapped_.notes.emplace_back(Mapped::Note{source_->record_of(position), section_, effect})
            .effect;
    kept.text = work_.arena.copy(shortened(kept.text));
    for (auto& [key, value] : kept.parameters) {
      key = work_.arena.copy(shortened(key));
      value = work_.arena.copy(shortened(value));
    }
  }
}

void Mapper::report_problems(const std::string& field, bool rejects, size_t known_fields) {
  if (work_.problems.empty()) return;
  Mapped::Section& result = mapped_.sections[section_];
  std::ranges::stable_sort(work_.problems, {}, &Workspace::Problem::row);
  if (rejects) remove_rows(result.rows.rows, work_.problems, &Workspace::Problem::row);
  for (Workspace::Problem& problem : work_.problems) {
    if (rejects) result.absentees.push_back({problem.row, known_fields, true});
    mapped_.failures.push_back(
        {source_->record_of(problem.row), section_, field, std::move(problem.reason), !rejects});
  }
  work_.problems.clear();
}

// An abort drops what comes after its record, and writes nothing of that record.
void Mapper::settle_counts() {
  const size_t end = mapped_.processed;
  if (mapped_.aborted) {
    std::erase_if(mapped_.failures,
                  [&](const Mapped::Failure& failure) { return failure.position >= end; });
    std::erase_if(mapped_.notes, [&](const Mapped::Note& note) { return note.position >= end; });
  }
  for (Mapped::Section& section : mapped_.sections) {
    const EntityRows& source = *section.source;
    if (mapped_.aborted) {
      std::erase_if(section.rows.rows,
                    [&](uint32_t position) { return source.record_of(position) + 1 >= end; });
      std::erase_if(section.absentees, [&](const Mapped::Absentee& row) {
        return source.record_of(row.position) >= end;
      });
    }
    section.rejected = std::ranges::count(section.absentees, true, &Mapped::Absentee::is_rejected);
    section.processed = &source == entities_.data()
                            ? end
                            : std::ranges::count_if(source.sound, [&](uint32_t position) {
                                return source.record_of(position) < end;
                              });
  }
}

}  // namespace penstock::mapping
