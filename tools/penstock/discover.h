#pragma once

#include "config/yaml.h"
#include "connectors/sql/session.h"

namespace penstock::cli {

// The file's system of that name; with no name, its only one.
Result<v1::System> choose_system(const config::ConnectionFile& file, const std::string& name);

}  // namespace penstock::cli
