#pragma once

#include "connectors/sql/session.h"

// What a database holds. Names are found by their exact spelling, else as loose_name() has them.
namespace penstock::connectors::sql {

// So many tables, by name, past that one. A name has its schema if it needs that.
Result<std::vector<v1::Table>> describe_range(Session& session, const std::string& after,
                                              size_t most);
Result<std::optional<v1::Table>> find_table(Session& session, const std::string& name);
// An error, with a suggestion, if there is none.
Result<v1::Table> describe_table(Session& session, const std::string& name);
// Its sql_name can stand after FROM.
Result<v1::Table> describe_query(Session& session, const std::string& query);

std::vector<std::string> column_names(const v1::Table& table);
Result<int> find_column(const v1::Table& table, const std::string& name);

struct NewColumn {
  std::string name;
  v1::ValueType type = v1::TEXT;
  bool in_key = false;
  bool generated = false;  // The database numbers the rows.
};
Result<void> create_table(Session& session, const std::string& name,
                          const std::vector<NewColumn>& columns);

}  // namespace penstock::connectors::sql
