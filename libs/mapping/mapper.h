#pragma once

#include "formats/format.h"
#include "mapping/binding.h"

namespace penstock::mapping {

// What became of a slice. Positions are those of the slice, and lists are in row order.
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
  struct Section {
    record::Selection rows;
    size_t rejected = 0;
  };

  std::vector<Section> sections;
  std::vector<Failure> failures;
  std::vector<Note> notes;
  size_t processed = 0;
  bool aborted = false;  // The last processed record failed, under `on_error: abort`.
};

// Applies a binding to slices, a column at a time. One thread at a time may use it.
class Mapper {
 public:
  // `context` gives the run, the connection and the system that scripts see.
  Mapper(const Binding& binding, const script::Row& context) : binding_(binding), row_(context) {
    row_.schema = &binding.schema;
  }

  // `first_index` counts the records before the slice. The result lasts until the next call.
  const Mapped& map(formats::Slice& slice, int64_t first_index);

 private:
  using Rows = std::vector<uint32_t>;
  struct Misread {
    int column;
    Workspace::Problem problem;
  };

  void convert_source(formats::Slice& slice);
  void map_section(const formats::Slice& slice);
  const Cell* map_field(const Binding::Field& field, const Rows& rows, Cell* out);
  void inherit_problems(const std::vector<int>& inputs, Rows& rows);
  void filter(const Binding::BoundScript& condition, int value_column, Rows& rows);
  void run_script(const Binding::BoundScript& script, int value_column, const Rows& rows,
                  Cell* out);
  void aim(const Binding::BoundScript& script, int value_column);
  void select(uint32_t position) {
    row_.position = position;
    row_.index = first_index_ + position;
  }
  void keep_effects(const script::Machine& machine, uint32_t position);
  void report_problems(const std::string& field, bool rejects);
  void stop_at_first_failure();

  const Binding& binding_;
  script::Row row_;
  int64_t first_index_ = 0;
  uint32_t section_ = 0;
  Workspace work_;
  Rows sound_rows_;
  Rows field_rows_;
  std::vector<Misread> misreads_;
  std::vector<record::Table> outputs_;
  Mapped mapped_;
};

}  // namespace penstock::mapping
