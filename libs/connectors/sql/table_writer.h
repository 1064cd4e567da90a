#pragma once

#include "connectors/sql/row_places.h"
#include "delivery/destination.h"

namespace penstock::connectors::sql {

// Writes one section's rows to its table. Inserts, and rows one by one, are in table_writer.cc;
// many keyed rows at once in table_writer_sets.cc; mirroring in table_writer_mirror.cc.
class TableWriter final : public delivery::Object {
 public:
  static Result<std::unique_ptr<TableWriter>> open(Session& session, const v1::Plan& plan,
                                                   int section, const delivery::Shape& shape);

  Result<void> write(delivery::Rows rows, bool keys_differ, delivery::Written& written) override;
  Result<bool> has(const Cell* row) override;
  Result<void> keep_keys(delivery::Rows rows) override {
    return keep(seen_keys_, shape_.key, rows);
  }
  Result<void> keep_parents(delivery::Rows rows) override {
    return keep(seen_parents_, shape_.within, rows);
  }
  Result<void> mirror(v1::Counters& counters) override;

  // Whether the key starts some index. If not, each write reads the whole table.
  static bool has_index_for(const v1::Table& table, const std::vector<std::string>& key);

  TableWriter(Session& session, const v1::Plan& plan, int section, const delivery::Shape& shape);

 private:
  using Rows = delivery::Rows;
  using Outcome = delivery::Outcome;

  const v1::Table::Column& column(int index) const {
    return output_.table().columns(output_.table_columns(index));
  }
  const std::string& table() const { return output_.table().sql_name(); }
  Family family() const { return session_.dialect().family; }

  Result<void> write_rows(Rows rows, bool keys_differ, delivery::Written& written);
  bool order_matters() const;
  Result<bool> enforces_key();
  bool is_omitted(const Cell* row, int index) const {
    return row[index].kind == CellKind::kUnset && column(index).has_default();
  }
  Result<void> insert(Rows rows);
  Result<void> insert_one(const Cell* row, Cell* results, Arena* arena);
  Result<Outcome> write_one(const Cell* row, Cell* results, Arena& arena);
  bool add_test_for_change(Statement& update, const Cell* row,
                           const std::vector<int>& differing) const;
  // With commas, each after the prefix.
  std::string result_list(std::string_view prefix = "") const;
  Statement& where_key(Statement& statement, const Cell* row) const;
  Result<void> read_results(const Statement& statement, Cell* results, Arena& arena);

  // An empty copy of those columns, named c0, c1 and so on by their places in a row, and any
  // extras.
  Result<std::string> create_temporary(const char* purpose, const std::vector<int>& columns,
                                       const std::string& extras = "");
  std::string joined_on(const std::vector<int>& columns, const std::string& target,
                        const std::string& other) const;
  std::string joined_by_hint() const;
  Result<void> load_temporary(const std::string& name, const std::vector<int>& columns, Rows rows);
  Result<void> write_set(Rows rows, bool keys_differ, delivery::Written& written);
  Result<void> fill_stage(Rows rows, std::vector<bool>& has_unset);
  Result<void> classify(const std::vector<bool>& has_unset, std::vector<Outcome>& outcomes);
  Result<bool> insert_if_all_new(Rows rows);
  Result<void> change_set(const std::vector<bool>& has_unset, const std::vector<Outcome>& outcomes);

  Result<void> keep(const std::string& seen, const std::vector<int>& columns, Rows rows);

  Session& session_;
  const v1::Output& output_;
  const v1::Section& settings_;
  const int section_;
  const delivery::Shape& shape_;
  std::vector<std::string> names_;  // Quoted, by place in a row.
  std::vector<int> all_;
  std::vector<int> values_;           // Those outside the key.
  std::vector<std::string> results_;  // Quoted.
  bool refers_to_itself_ = false;
  std::string stage_;  // Empty if keyed rows go one by one.
  // These are used only if the table itself refuses a second row with a key.
  bool is_key_enforced_ = false;
  std::optional<RowPlaces> places_;
  bool has_hints_ = false;   // For the staged rows.
  size_t all_new_sets_ = 0;  // In a row.
  size_t sets_before_trust_ = 1;
  std::string seen_keys_;
  std::string seen_parents_;
};

}  // namespace penstock::connectors::sql
