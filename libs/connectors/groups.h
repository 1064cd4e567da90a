#pragma once

#include "connectors/connector.h"

// `group`: flat rows become parents with children.
namespace penstock::connectors {

// Gives an input of flat rows its child, and a column for that.
Result<void> describe_groups(const v1::Group& group, v1::Input& input);
// The input as it was before.
v1::Input flat_input_of(v1::Input grouped);

// Reads `flat` to its end, spilling to a temporary file, and then gives a parent for each key, in
// the order in which the keys first came. A position's offset counts those parents.
std::unique_ptr<Source> group_rows(std::unique_ptr<Source> flat,
                                   std::shared_ptr<const v1::Input> flat_input,
                                   const v1::Input& grouped, const v1::Position& from);

}  // namespace penstock::connectors
