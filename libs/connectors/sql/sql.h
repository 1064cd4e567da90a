#pragma once

#include "connectors/connector.h"

namespace penstock::connectors::sql {

const SourceConnector& source_connector();
const TargetConnector& target_connector();

const v1::System& system_named(const v1::Plan& plan, const std::string& name);

// In table_reader.cc.
Result<std::unique_ptr<Source>> open_table_reader(const v1::Plan& plan, const v1::Position& from);
// In target_check.cc.
Result<void> check_target(const config::ConnectionFile& file);

}  // namespace penstock::connectors::sql
