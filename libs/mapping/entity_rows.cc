#include "mapping/entity_rows.h"

#include "record/packed.h"

namespace penstock::mapping {
namespace {

Cell nest_parent(const Binding& binding, const record::Table& parents, uint32_t position,
                 Workspace& work) {
  const auto& names = binding.entities[0].schema.names();
  record::NestedRows::pack_names(names, work.scratch);
  for (size_t column = 0; column < names.size(); ++column) {
    // With its children, a parent would be copied once for each of them.
    const Cell cell = parents.column(column)[position];
    record::pack(cell.kind == CellKind::kRows ? Cell::null() : cell, work.scratch);
  }
  return work.keep(CellKind::kRows);
}

void sort_by_row(std::vector<EntityRows::Misread>& misreads) {
  std::ranges::stable_sort(misreads, {},
                           [](const EntityRows::Misread& misread) { return misread.problem.row; });
}

}  // namespace

void EntityRows::take_records(const Binding& binding, record::Table& records,
                              const Positions& sound_records, Workspace& work) {
  table = &records;
  sound = sound_records;
  convert(binding, binding.entities[0], work);
}

void EntityRows::take_children(const Binding& binding, const Binding::Entity& entity,
                               EntityRows& parents, Workspace& work) {
  std::vector<record::NestedRows> families;
  size_t count = 0;
  for (const uint32_t parent : parents.sound)
    count += std::max<size_t>(
        families.emplace_back(parents.table->column(entity.column)[parent]).size(), 1);
  const size_t width = entity.schema.size() - 1;
  const bool wants_parent =
      !entity.wanted.empty() && entity.wanted.back() == static_cast<int>(width);
  children_.resize(width + 1, count);
  table = &children_;
  owners_.clear();
  sound.clear();
  childless.clear();
  for (size_t i = 0; i < families.size(); ++i) {
    const record::NestedRows& family = families[i];
    const Cell parent =
        wants_parent ? nest_parent(binding, *parents.table, parents.sound[i], work) : Cell::null();
    for (size_t child = 0; child < std::max<size_t>(family.size(), 1); ++child) {
      const auto position = static_cast<uint32_t>(owners_.size());
      for (size_t column = 0; column < width; ++column)
        children_.column(column)[position] =
            family.size() > 0 ? family[child][column] : Cell::null();
      for (size_t j = 0; family.size() == 0 && j < entity.inherited.size(); ++j)
        children_.column(entity.inherited[j].first)[position] =
            parents.table->column(entity.inherited[j].second)[parents.sound[i]];
      children_.column(width)[position] = parent;
      (family.size() > 0 ? sound : childless).push_back(position);
      owners_.push_back(parents.sound[i]);
    }
  }
  convert(binding, entity, work);
  share_types(entity, parents, work);
}

// A parent's scripts see the children's declared types, and whoever reads a relative fails if it
// does.
void EntityRows::share_types(const Binding::Entity& entity, EntityRows& parents, Workspace& work) {
  const std::vector<std::string> names(entity.schema.names().begin(),
                                       entity.schema.names().end() - 1);
  for (auto child = sound.begin(); child != sound.end() && !entity.conversions.empty();) {
    const uint32_t parent = owners_[*child];
    record::NestedRows::pack_names(names, work.scratch);
    for (; child != sound.end() && owners_[*child] == parent; ++child) {
      for (size_t column = 0; column < names.size(); ++column)
        record::pack(children_.column(column)[*child], work.scratch);
    }
    parents.table->column(entity.column)[parent] = work.keep(CellKind::kRows);
  }
  std::vector<Misread> of_children = misreads;
  for (const auto& [column, problem] : parents.misreads) {
    if (parents.table->column(column)[problem.row].kind == CellKind::kRows) continue;
    const auto [first, last] = std::ranges::equal_range(owners_, problem.row);
    for (auto child = first; child != last; ++child)
      misreads.push_back({static_cast<int>(names.size()),
                          {static_cast<uint32_t>(child - owners_.begin()), problem.reason}});
  }
  for (Misread& misread : of_children)
    parents.misreads.push_back(
        {entity.column, {owners_[misread.problem.row], std::move(misread.problem.reason)}});
  sort_by_row(misreads);
  sort_by_row(parents.misreads);
}

void EntityRows::convert(const Binding& binding, const Binding::Entity& entity, Workspace& work) {
  if (const StepPointer& first = binding.mapping->first_step) {
    for (const int column : entity.wanted)
      first->apply(sound, table->column(column), table->column(column), work);
  }
  misreads.clear();
  for (const auto& [column, conversion] : entity.conversions) {
    Cell* cells = table->column(column);
    conversion->apply(sound, cells, cells, work);
    for (const uint32_t position : sound) cells[position].declared = true;
    for (Workspace::Problem& problem : work.problems)
      misreads.push_back({column, std::move(problem)});
    work.problems.clear();
  }
  sort_by_row(misreads);
}

}  // namespace penstock::mapping
