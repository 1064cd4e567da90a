#pragma once

#include "connectors/sql/session.h"
#include "mapping/step.h"

namespace penstock::connectors::sql {

// Brings a value into the form of its column, and refuses one that the database would silently
// round, cut or misread. Empty text is null in a column that is not text.
mapping::StepPointer make_fitting(const v1::Table::Column& column, Family family);
Result<Cell> fit(const v1::Table::Column& column, Family family, Cell value,
                 mapping::Workspace& work);

// Whether a value that was read from a column is the one that has been fitted for it.
bool is_same_value(const v1::Table::Column& column, Cell stored, Cell fitted);

}  // namespace penstock::connectors::sql
