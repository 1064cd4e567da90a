#pragma once

#include "mapping/mapping.h"

namespace penstock::mapping {

// A mapping, with its names resolved to the columns of one input. The mapping must outlive it.
struct Binding {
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
  };
  struct Section {
    BoundScript when;
    std::vector<int> when_inputs;
    std::vector<Field> fields;
  };

  // A section that copies every field takes those of `first_names`, the first input's, in order.
  static Result<Binding> bind(const Mapping& mapping, const std::vector<std::string>& names,
                              const std::vector<std::string>& first_names);

  const Mapping* mapping = nullptr;
  record::Schema schema;
  std::vector<Section> sections;
  std::vector<int> wanted;  // The columns to decode.
  std::vector<std::pair<int, const Step*>> conversions;
  std::vector<std::string> warnings;
};

}  // namespace penstock::mapping
