#pragma once

#include "record/cell.h"
#include "script/machine.h"

// The way between a row's cells and a script's values.
namespace penstock::script {

Value from_typed_cell(Machine& m, record::Cell cell);
inline Value from_cell(Machine& m, record::Cell cell) {
  return cell.kind == record::CellKind::kText ? Value::of_text(cell.text())
                                              : from_typed_cell(m, cell);
}
// What a cell of that kind can become.
Kinds kinds_of_cell(record::CellKind kind);

// The current row's cell; null for a column of -1.
inline Value column_value(Machine& m, int column) {
  return column < 0 ? Value() : from_cell(m, m.row->table->column(column)[m.row->position]);
}
// The current row as a map, in column order.
Value all_fields(Machine& m);

// The cell's text is valid as long as the value is.
record::Cell to_cell(Machine& m, Value value);

}  // namespace penstock::script
