#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/result.h"
#include "record/cell.h"

namespace penstock::mapping {

using record::Cell;
using record::CellKind;

// What steps write to. It is cleared for each slice.
struct Workspace {
  struct Problem {
    uint32_t row;
    std::string reason;
  };

  Arena arena;
  ByteBuffer scratch;
  std::vector<Problem> problems;
  std::optional<Error> fault;  // Of a step itself, not of a value. It ends the epoch.

  // Moves what is in `scratch` to the arena.
  Cell keep(CellKind kind) {
    const Cell cell = Cell::of(arena.copy(scratch.view()), kind);
    scratch.clear();
    return cell;
  }
};

// Changes a column's values one by one. It is immutable, so threads may share it.
class Step {
 public:
  virtual ~Step() = default;
  // A cell that cannot be changed is unset, and adds a problem. `in` and `out` may be the same.
  virtual void apply(std::span<const uint32_t> rows, const Cell* in, Cell* out,
                     Workspace& work) const = 0;
};
using StepPointer = std::shared_ptr<const Step>;

// `change` takes a cell that is not unset and the workspace, and gives a Result<Cell>.
template <class Change>
StepPointer make_step(Change change) {
  struct Loop final : Step {
    explicit Loop(Change&& given) : change(std::move(given)) {}
    void apply(std::span<const uint32_t> rows, const Cell* in, Cell* out,
               Workspace& work) const override {
      for (const uint32_t row : rows) {
        const Result<Cell> changed =
            in[row].kind == CellKind::kUnset ? Cell() : change(in[row], work);
        out[row] = changed ? *changed : Cell();
        if (!changed) [[unlikely]] {
          work.scratch.clear();
          work.problems.push_back({row, changed.error().describe()});
        }
      }
    }
    Change change;
  };
  return std::make_shared<Loop>(std::move(change));
}

}  // namespace penstock::mapping
