#pragma once

#include "mapping/mapping.h"

namespace penstock::mapping {

// The columns of one input, and under its name those of each child entity. "" is the input itself.
using Columns = std::map<std::string, std::vector<std::string>>;

// A mapping, with its names resolved to the columns of one input. The mapping must outlive it.
struct Binding {
  // The input's records, or the rows of one of its entities.
  struct Entity {
    record::Schema schema;  // A child's last column holds its parent.
    int column = -1;        // Of the input, which holds the child rows.
    std::vector<int> wanted;
    std::vector<std::pair<int, int>>
        inherited;  // A child's columns that repeat its parent's, and those.
    std::vector<std::pair<int, const Step*>> conversions;
  };
  struct BoundScript {
    const script::Script* script = nullptr;
    std::vector<int> columns;
  };
  struct Field {
    const Mapping::Field* plan = nullptr;  // Null for a plain copy.
    std::string to;
    int column = -1;
    BoundScript when;
    BoundScript script;
    std::vector<int> inputs;  // Every column that it reads.
    std::vector<StepPointer> steps;
  };
  struct Section {
    size_t entity = 0;
    BoundScript when;
    std::vector<int> when_inputs;
    std::vector<Field> fields;
    // The fields that identify a row are mapped first, so that a rejected row still has them.
    std::vector<size_t> order;
    size_t within_fields = 0;
    size_t identity_fields = 0;  // Includes those.
  };

  // A section that copies every field takes those of `first`, the first input's, in order.
  static Result<Binding> bind(const Mapping& mapping, const Columns& columns, const Columns& first);

  const Mapping* mapping = nullptr;
  std::vector<Entity> entities;  // The input itself comes first.
  std::vector<Section> sections;
  std::vector<Section> lists;
  std::vector<std::string> warnings;
};

}  // namespace penstock::mapping
