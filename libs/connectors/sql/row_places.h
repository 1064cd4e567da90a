#pragma once

#include "connectors/sql/session.h"

namespace penstock::connectors::sql {

// Where PostgreSQL kept each row of a table when this looked. Going straight to a row costs a
// fraction of finding it by an index, so one scan pays off once a run has touched enough of a
// table. A place is only a hint: the server checks the key there, and asks the index if it differs.
class RowPlaces {
 public:
  // The names are quoted, and the key must be unique.
  RowPlaces(Session& session, std::string table, std::vector<std::string> key)
      : session_(session), table_(std::move(table)), key_(std::move(key)) {}

  // Counts rows that an index had to find, and scans the table when that has become worth it.
  Result<void> note_found(size_t rows);
  bool is_known() const { return !slots_.empty(); }
  // For each row, a ctid or null. `key` has the key's places in a row.
  std::vector<Cell> find(std::span<const Cell* const> rows, const std::vector<int>& key,
                         Arena& arena) const;

 private:
  Result<void> scan(int64_t pages, size_t rows);
  void add(std::string_view lines);

  Session& session_;
  const std::string table_;
  const std::vector<std::string> key_;
  size_t found_ = 0;
  size_t next_look_ = 0;
  std::vector<uint64_t> slots_;  // Each has part of its key's hash, a page and an item; or 0.
  size_t used_ = 0;
};

}  // namespace penstock::connectors::sql
