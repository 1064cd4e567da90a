#pragma once

#include "connectors/sql/session.h"

// Each is in the folder of its name.
namespace penstock::connectors {

Result<std::unique_ptr<sql::Session>> connect_postgres(const std::string& url);
Result<std::unique_ptr<sql::Session>> connect_mysql(const std::string& url);
Result<std::unique_ptr<sql::Session>> connect_sqlite(const std::string& path, bool may_create);
Result<std::unique_ptr<sql::Session>> connect_odbc(const std::string& connection_string);

}  // namespace penstock::connectors
