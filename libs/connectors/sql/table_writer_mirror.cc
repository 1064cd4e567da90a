#include "connectors/sql/catalog.h"
#include "connectors/sql/table_writer.h"
#include "connectors/sql/values.h"
#include "mapping/steps.h"

// The keys that a run has seen wait in temporary tables, so memory does not grow with them.
namespace penstock::connectors::sql {

Result<void> TableWriter::keep(const std::string& seen, const std::vector<int>& columns,
                               Rows rows) {
  if (rows.empty()) return {};
  TRY(session_.begin_attempt());
  Result<void> outcome = load_temporary(seen, columns, rows);
  if (!outcome && outcome.error().kind() != Error::Kind::kBadRecord) return outcome;
  TRY(session_.end_attempt(static_cast<bool>(outcome)));
  // A value that does not fit its column is in no row of the table.
  if (outcome || rows.size() == 1) return {};
  TRY(keep(seen, columns, rows.first(rows.size() / 2)));
  return keep(seen, columns, rows.subspan(rows.size() / 2));
}

Result<void> TableWriter::mirror(v1::Counters& counters) {
  if (family() == Family::kPostgres) {
    TRY(session_.execute("SET LOCAL enable_hashjoin = on"));
    TRY(session_.execute("ANALYZE " + seen_keys_));
  }
  // The table's own column stands on the left, so that SQLite compares by its collation.
  const auto among = [&](const std::string& seen, const std::vector<int>& columns) {
    if (family() == Family::kPostgres || family() == Family::kSqlServer)
      return fmt::format("EXISTS (SELECT 1 FROM {} s WHERE {})", seen,
                         joined_on(columns, table(), "s"));
    std::string ours;
    for (const int index : columns) ours += (ours.empty() ? "" : ", ") + names_[index];
    return fmt::format("coalesce(({}) IN (SELECT * FROM {}), 0)", ours, seen);
  };
  std::string where = " WHERE NOT " + among(seen_keys_, shape_.key);
  // A row with no key was never the source's.
  for (const int index : shape_.key) where += " AND " + names_[index] + " IS NOT NULL";
  if (!shape_.within.empty()) where += " AND " + among(seen_parents_, shape_.within);

  const auto& changes = settings_.missing().set();
  Statement statement = session_.sql(changes.empty() ? "DELETE FROM " : "UPDATE ") << table();
  std::vector<std::pair<std::string, Cell>> values;
  mapping::Workspace work;
  for (const auto& [name, value] : changes) {
    const v1::Table::Column& changed =
        output_.table().columns(TRY(find_column(output_.table(), name)));
    values.emplace_back(session_.dialect().quote(changed.name()),
                        TRY(fit(changed, family(), mapping::cell_of(value), work)));
    statement << (values.size() == 1 ? " SET " : ", ") << values.back().first << " = "
              << values.back().second;
  }
  statement << where;
  for (const char* joint = " AND ("; const auto& [name, value] : values) {
    statement << std::exchange(joint, " OR ") << name
              << (value.has_value() ? " IS NULL OR " : " IS NOT NULL");
    if (value.has_value()) statement << name << " <> " << value;
  }
  const int64_t count = TRY(session_.execute(statement << (values.empty() ? "" : ")")));
  counters.set_processed(counters.processed() + count);
  changes.empty() ? counters.set_deleted(counters.deleted() + count)
                  : counters.set_updated(counters.updated() + count);
  return {};
}

}  // namespace penstock::connectors::sql
