#pragma once

#include <functional>

#include "mapping/dates.h"
#include "penstock/v1/connection.pb.h"

// The steps that a connection can ask for.
namespace penstock::mapping {

CellKind kind_of(v1::ValueType type);

Result<Cell> to_boolean(Cell cell, Workspace& work);

StepPointer make_trim();
Result<StepPointer> make_conversion(v1::ValueType type, std::span<const std::string> patterns,
                                    const Conventions& conventions);
Result<StepPointer> make_date_transform(const v1::DateTransform& settings,
                                        const Conventions& conventions);
Result<StepPointer> make_picklist(const v1::Picklist& settings);
// Refuses a value, or a list with a value, that `check` does.
StepPointer make_check(std::function<Result<void>(Cell)> check);
// Refuses a text that the encoding cannot hold.
StepPointer make_encoding_check(const std::string& encoding);

// A view of a text or a null in a connection.
inline Cell cell_of(const google::protobuf::Value& value) {
  return value.has_string_value() ? Cell::of(value.string_value()) : Cell::null();
}

}  // namespace penstock::mapping
