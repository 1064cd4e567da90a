#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "base/arena.h"
#include "base/result.h"
#include "mapping/step.h"
#include "penstock/v1/run.pb.h"

// What a target that takes rows provides. It makes one attempt and says how each row fared; the
// shared layers merge, narrow down, chain sections and count.
namespace penstock::delivery {

using record::Cell;
using record::CellKind;
using Rows = std::span<const Cell* const>;  // Each has a cell for each of the section's columns.

// What a section does, in terms of its output's columns.
struct Shape {
  // A column that holds what an earlier section's write returned.
  struct Link {
    int column;
    int section;
    int result;  // Into that section's `results`.
  };

  static Result<std::vector<Shape>> of(const v1::Plan& plan);

  std::string name;
  std::string object;
  size_t width = 0;
  v1::Section::Action action = v1::Section::INSERT;
  std::vector<int> key;
  std::vector<int> within;
  bool mirrors = false;
  bool inserts_blank_keys = false;
  bool of_children = false;
  std::vector<Link> links;
  std::vector<std::string> results;  // The columns that later sections want.

  bool is_keyed() const { return action != v1::Section::INSERT; }
  bool has_key(const Cell* row) const {
    return !key.empty() &&
           std::ranges::all_of(key, [&](int column) { return row[column].has_value(); });
  }
};

enum class Outcome : uint8_t { kUnchanged, kInserted, kUpdated, kDeleted, kNoMatch };

struct Written {
  std::vector<Outcome> outcomes;
  std::vector<Cell> results;  // Row after row.
  Arena* arena = nullptr;     // For their bytes.
};

// Where one section's rows go.
class Object {
 public:
  virtual ~Object() = default;
  // As if one by one, in order. `written` has room for every row. If it refuses a row, or cannot
  // take these together, the error is a kBadRecord and the caller undoes the attempt.
  virtual Result<void> write(Rows rows, bool keys_differ, Written& written) = 0;
  virtual Result<bool> has(const Cell* row) = 0;

  // These collect, for mirror(), the keys and the `replace_within` values that the run has seen.
  virtual Result<void> keep_keys(Rows rows) = 0;
  virtual Result<void> keep_parents(Rows rows) = 0;
  virtual Result<void> mirror(v1::Counters& counters) = 0;
};

class Destination {
 public:
  virtual ~Destination() = default;
  virtual Object& object(int section) = 0;
  // Attempts nest.
  virtual Result<void> begin_attempt() = 0;
  virtual Result<void> end_attempt(bool keep) = 0;
};

}  // namespace penstock::delivery
