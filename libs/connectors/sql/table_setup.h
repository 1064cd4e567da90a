#pragma once

#include "connectors/connector.h"

namespace penstock::connectors::sql {

// Finds or creates each section's table, matches its columns, and refuses what would fail every
// row.
Result<void> set_up_tables(v1::Plan& plan, const Preparation& preparation);

}  // namespace penstock::connectors::sql
