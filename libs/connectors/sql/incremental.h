#pragma once

#include <unordered_map>

#include "connectors/sql/session.h"

namespace penstock::connectors::sql {

// Seconds for a time such as 15m; a bare number as it is.
Result<int64_t> read_look_back(const std::string& text);

// One incremental read. It goes back by a window from the highest value so far, for rows that share
// that value or were committed late, and knows the rows in the window that were delivered before.
class Incremental {
 public:
  // `selected` are the places in the table of the columns that each row will have.
  static Result<Incremental> start(Session& session, const v1::Incremental& settings,
                                   const v1::Input& input, const std::vector<int>& selected,
                                   bool may_stop_early);

  const std::string& column() const { return column_; }
  // Adds a last column to the select list, and a condition.
  void add_window_flag(Statement& select) const;
  void add_condition(Statement& select) const;

  // Call it for each row, with that last column.
  bool is_new(std::span<const Cell> row);
  v1::Cursor finish(bool read_everything);

 private:
  Result<void> find_bounds(Session& session, const v1::Incremental& settings,
                           const v1::Table& table);

  std::string column_;  // Quoted.
  v1::Cursor old_;
  v1::Cursor next_;
  v1::Cursor delivered_;  // Only kept if the read may stop early.
  bool may_stop_early_ = false;
  std::vector<size_t> identity_;  // Places in a row.
  std::unordered_map<uint64_t, int> seen_;
  ByteBuffer spelling_;
};

}  // namespace penstock::connectors::sql
