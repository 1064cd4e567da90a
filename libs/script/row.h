#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "record/schema.h"
#include "record/table.h"

namespace penstock::script {

// In a child's row, the column that holds its parent, as nested rows of one.
constexpr std::string_view kParentField = "$parent";

// The source row that a script runs on.
struct Row {
  const record::Table* table = nullptr;
  const record::Schema* schema = nullptr;
  size_t position = 0;           // In the table.
  int64_t index = 0;             // In the whole source, from 0.
  int value_column = -1;         // $src.val; -1 gives null.
  std::span<const int> columns;  // For each of Findings::fields; -1 gives null.
  std::string_view run;
  std::string_view connection;
  std::string_view system;
};

// A log message or an event from a script. Its texts last until the Machine's next run.
struct Effect {
  bool is_event = false;
  std::string_view text;  // The message, or the event's name.
  std::vector<std::pair<std::string_view, std::string_view>> parameters;
};

}  // namespace penstock::script
