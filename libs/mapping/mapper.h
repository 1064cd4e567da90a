#pragma once

#include "formats/format.h"
#include "mapping/entity_rows.h"

namespace penstock::mapping {

// What became of a slice. Lists are in row order. A failure's or note's position is its record's.
struct Mapped {
  struct Failure {
    uint32_t position;
    uint32_t section;
    std::string field;
    std::string reason;
    bool written;  // The rest of the row was.
  };
  struct Note {
    uint32_t position;
    uint32_t section;
    script::Effect effect;
  };
  // A row that is not written, but whose identity a target may have to know.
  struct Absentee {
    uint32_t position;
    size_t known_fields;  // How many, in the section's order.
    bool is_rejected;     // Otherwise it stands for a parent with no children.
  };
  struct Section {
    const EntityRows* source = nullptr;
    record::Selection rows;
    std::vector<Absentee> absentees;
    size_t processed = 0;
    size_t rejected = 0;
  };

  std::vector<Section> sections;
  std::vector<Failure> failures;
  std::vector<Note> notes;
  size_t processed = 0;
  bool aborted = false;  // The last processed record failed, under `on_error: abort`.
};

// A record that is run again.
struct Replayed {
  int64_t index;  // In its first run.
  std::span<const int32_t> sections;
};

// Applies a binding to slices, a column at a time. One thread at a time may use it.
class Mapper {
 public:
  // `context` gives the run, the connection and the system that scripts see.
  Mapper(const Binding& binding, const script::Row& context);

  // `first_index` counts the records before the slice. `replayed` is empty, or starts with an entry
  // for each record. The result lasts until the next call.
  Result<const Mapped*> map(formats::Slice& slice, int64_t first_index,
                            std::span<const Replayed> replayed = {});

 private:
  using Rows = Positions;

  bool is_asked_for(uint32_t position) const;
  void map_section(const formats::Slice& slice);
  void map_childless();
  void reject_siblings();
  const Cell* map_field(const Binding::Field& field, const Rows& rows, Cell* out);
  void map_list(size_t list, const Rows& parents, Cell* out);
  void turn_to(size_t entity);
  void inherit_problems(const std::vector<int>& inputs, Rows& rows);
  void filter(const Binding::BoundScript& condition, int value_column, Rows& rows);
  void run_script(const Binding::BoundScript& script, int value_column, const Rows& rows,
                  Cell* out);
  void aim(const Binding::BoundScript& script, int value_column);
  void select(uint32_t position) {
    row_.position = position;
    const uint32_t record = source_->record_of(position);
    row_.index = replayed_.empty() ? first_index_ + record : replayed_[record].index;
  }
  void keep_effects(const script::Machine& machine, uint32_t position);
  void report_problems(const std::string& field, bool rejects, size_t known_fields);
  void settle_counts();

  const Binding& binding_;
  script::Row row_;
  int64_t first_index_ = 0;
  std::span<const Replayed> replayed_;
  uint32_t section_ = 0;
  const EntityRows* source_ = nullptr;  // Of that section.
  Workspace work_;
  Rows sound_rows_;
  Rows field_rows_;
  std::vector<EntityRows> entities_;
  std::vector<record::Table> outputs_;
  record::Table list_output_;
  Mapped mapped_;
};

}  // namespace penstock::mapping
