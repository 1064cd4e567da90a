#pragma once

#include "mapping/binding.h"

namespace penstock::mapping {

using Positions = std::vector<uint32_t>;

// One slice's rows of an entity, with their declared types applied.
class EntityRows {
 public:
  // A source value that is not of its declared type. It fails whatever reads it.
  struct Misread {
    int column;
    Workspace::Problem problem;
  };

  // `sound` are the records that have their columns.
  void take_records(const Binding& binding, record::Table& records, const Positions& sound,
                    Workspace& work);
  // Each parent that has no children gets one row with just what it would inherit, which is not
  // among the sound ones.
  void take_children(const Binding& binding, const Binding::Entity& entity, EntityRows& parents,
                     Workspace& work);

  uint32_t record_of(uint32_t position) const {
    return owners_.empty() ? position : owners_[position];
  }

  record::Table* table = nullptr;
  Positions sound;
  Positions childless;
  std::vector<Misread> misreads;  // In row order.

 private:
  void convert(const Binding& binding, const Binding::Entity& entity, Workspace& work);

  void share_types(const Binding::Entity& entity, EntityRows& parents, Workspace& work);

  record::Table children_;
  Positions owners_;
};

}  // namespace penstock::mapping
