#pragma once

#include <optional>

#include "config/place.h"
#include "mapping/step.h"
#include "script/script.h"

namespace penstock::v1 {
class Connection;
}

namespace penstock::mapping {

// The name of the one section of a connection that lists none.
constexpr const char* kOnlySection = "rows";

enum class OnError { kReject, kContinue, kAbort };

// A connection's sections, compiled. It is immutable, so threads may share it.
struct Mapping {
  struct Field {
    std::string to;
    std::optional<std::string> from;
    bool is_constant = false;
    std::optional<std::string> constant;  // Nothing stands for null.
    std::optional<script::Script> when;
    std::optional<script::Script> script;
    std::vector<StepPointer> steps;
    std::optional<size_t> list;  // Into `lists`, if it has `each`.
    config::Place place;
  };
  struct Section {
    std::string name;
    std::optional<script::Script> when;
    std::vector<Field> fields;  // None copies every field.
    std::string entity;
    // The fields that identify a row: first those of its parent, then its key.
    std::vector<std::string> within;
    std::vector<std::string> key;
    config::Place place;
  };
  struct Declared {
    std::string name;
    StepPointer conversion;  // Null for text.
    bool included;
    config::Place place;
  };

  // Refuses whatever is wrong regardless of the source. `folder` is where secrets' files are.
  static Result<Mapping> compile(const v1::Connection& connection, const config::Place& place,
                                 const std::string& folder);

  // The fields of the source itself, or of an entity, that it reads, and whether it reads them all.
  std::vector<std::string> wanted_names(bool required = true, const std::string& entity = "") const;
  bool wants_all() const;

  std::vector<Section> sections;
  std::vector<Section> lists;  // What a field with `each` makes of a child.
  std::map<std::string, std::vector<Declared>> declared{{"", {}}};  // By entity; "" is the source.
  StepPointer first_step;  // For every source field, or null.
  OnError on_error = OnError::kReject;
  std::vector<std::string> warnings;
};

}  // namespace penstock::mapping
