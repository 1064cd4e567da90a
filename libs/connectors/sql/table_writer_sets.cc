#include <fmt/format.h>

#include "base/text.h"
#include "connectors/sql/table_writer.h"

// Many keyed rows at once, for PostgreSQL and MySQL. They go into a temporary table with the
// target's own types and collations, so the database does all the comparing.
namespace penstock::connectors::sql {
namespace {

// The stage's columns after those of a row.
constexpr std::array kExtras{"place", "unset", "hint"};

std::string is_set(int column) { return fmt::format("substr(s.unset, {}, 1) = '0'", column + 1); }

size_t place_in(const std::vector<Cell>& row) {
  return parse_integer<size_t>(row[0].text()).value();
}

}  // namespace

Result<std::string> TableWriter::create_temporary(const char* purpose,
                                                  const std::vector<int>& columns,
                                                  const std::string& extras) {
  std::string name =
      fmt::format("{}penstock_{}_{}", family() == Family::kSqlServer ? "#" : "", purpose, section_);
  std::string list;
  for (const int index : columns)
    list += fmt::format("{}t.{} AS c{}", list.empty() ? "" : ", ", names_[index], index);
  // The outer join sheds NOT NULL and generated values.
  const std::string from =
      fmt::format("FROM (SELECT 1 AS one) o LEFT JOIN {} t ON 1 = 0 WHERE 1 = 0", table());
  TRY(session_.execute(
      family() == Family::kSqlServer
          ? fmt::format("SELECT {}{} INTO {} {}", list, extras, name, from)
          : fmt::format("CREATE TEMPORARY TABLE {} AS SELECT {}{} {}", name, list, extras, from)));
  return name;
}

std::string TableWriter::joined_on(const std::vector<int>& columns, const std::string& target,
                                   const std::string& other) const {
  std::string condition;
  for (const int index : columns)
    condition += fmt::format("{}{}.{} = {}.c{}", condition.empty() ? "" : " AND ", target,
                             names_[index], other, index);
  return condition;
}

// With IS TRUE, the planner cannot turn to the index after all.
std::string TableWriter::joined_by_hint() const {
  return fmt::format("t.ctid = s.hint AND ({}) IS TRUE", joined_on(shape_.key, "t", "s"));
}

Result<void> TableWriter::load_temporary(const std::string& name, const std::vector<int>& columns,
                                         Rows rows) {
  Load load{.table = name, .cells = columns, .rows = rows};
  for (const int index : columns)
    load.columns.push_back(index < std::ssize(all_) ? fmt::format("c{}", index)
                                                    : kExtras.at(index - all_.size()));
  return session_.load(load);
}

Result<void> TableWriter::fill_stage(Rows rows, std::vector<bool>& has_unset) {
  const size_t width = all_.size();
  for (const Cell* row : rows) {
    for (const int index : values_) {
      if (row[index].kind == CellKind::kUnset) has_unset[index] = true;
    }
  }
  const bool any_unset = std::ranges::count(has_unset, true) > 0;
  Arena arena;
  ByteBuffer text;
  std::vector<const Cell*> staged;
  const std::vector<Cell> hints =
      places_ && places_->is_known() ? places_->find(rows, shape_.key, arena) : std::vector<Cell>();
  for (const Cell* row : rows) {
    Cell* cells = arena.allocate_array<Cell>(width + kExtras.size());
    std::copy_n(row, width, cells);
    text.clear();
    text.append_digits(staged.size());
    cells[width] = Cell::of(arena.copy(text.view()), CellKind::kInteger);
    char* flags = arena.allocate(any_unset ? width : 0);
    for (size_t i = 0; any_unset && i < width; ++i)
      flags[i] = row[i].kind == CellKind::kUnset ? '1' : '0';
    cells[width + 1] = Cell::of({flags, any_unset ? width : 0});
    if (!hints.empty()) cells[width + 2] = hints[staged.size()];
    staged.push_back(cells);
  }
  std::vector<int> columns = shape_.key;
  columns.insert(columns.end(), values_.begin(), values_.end());
  columns.push_back(static_cast<int>(width));
  if (any_unset) columns.push_back(static_cast<int>(width) + 1);
  has_hints_ = !hints.empty();
  if (has_hints_) columns.push_back(static_cast<int>(width) + 2);
  TRY(session_.execute((family() == Family::kPostgres ? "TRUNCATE " : "DELETE FROM ") + stage_));
  return load_temporary(stage_, columns, staged);
}

// Finds the rows that the table lacks, and those that differ from it.
Result<void> TableWriter::classify(const std::vector<bool>& has_unset,
                                   std::vector<Outcome>& outcomes) {
  std::string differs = "1 = 0";
  for (const int index : values_) {
    const v1::Table::Column& described = column(index);
    const bool equals_exactly = described.comparison() == v1::Table::Column::BYTES ||
                                described.has_scale() ||
                                (family() == Family::kMysql && described.type() != v1::TEXT);
    const char* test =
        family() == Family::kMysql
            ? (equals_exactly ? "NOT (t.{} <=> s.c{})"
                              : "NOT (CAST(t.{} AS binary) <=> CAST(s.c{} AS binary))")
            : (equals_exactly ? "t.{} IS DISTINCT FROM s.c{}"
                              : "t.{}::text COLLATE \"C\" IS DISTINCT FROM s.c{}::text");
    differs += fmt::format(" OR ({}{})", has_unset[index] ? is_set(index) + " AND " : "",
                           fmt::format(fmt::runtime(test), names_[index], index));
  }
  const std::string absent = fmt::format("t.{} IS NULL", names_[shape_.key[0]]);
  const bool deletes = shape_.action == v1::Section::DELETE;
  std::vector<size_t> not_found;
  const auto compare = [&](const std::string& join, const std::string& which) {
    const std::string query = fmt::format(
        "SELECT s.place, CASE WHEN {0} THEN 0 ELSE 1 END FROM {1} s LEFT JOIN {2} t ON {3} WHERE "
        "{4}({0} OR {5})",
        absent, stage_, table(), join, which, deletes ? "1 = 1" : differs);
    return session_.each_row(session_.sql(query), [&](const std::vector<Cell>& row) {
      row[1].text() == "0"
          ? not_found.push_back(place_in(row))
          : void(outcomes[place_in(row)] = deletes ? Outcome::kDeleted : Outcome::kUpdated);
    });
  };
  const std::string by_key = joined_on(shape_.key, "t", "s");
  TRY(compare(has_hints_ ? joined_by_hint() : by_key, ""));
  const size_t not_at_hint = not_found.size();
  if (has_hints_ && !not_found.empty())
    TRY(compare(by_key,
                fmt::format("s.place IN ({}) AND ", fmt::join(std::exchange(not_found, {}), ","))));
  for (const size_t place : not_found)
    outcomes[place] = shape_.action == v1::Section::UPDATE ? Outcome::kNoMatch
                      : deletes                            ? Outcome::kUnchanged
                                                           : Outcome::kInserted;
  has_hints_ = has_hints_ && not_found.size() == not_at_hint;
  all_new_sets_ = not_found.size() == outcomes.size() ? all_new_sets_ + 1 : 0;
  return places_ ? places_->note_found(outcomes.size() - not_found.size()) : Result<void>();
}

// While a run brings only new rows, asking first is wasted. Each wrong guess makes the next rarer.
Result<bool> TableWriter::insert_if_all_new(Rows rows) {
  if (!is_key_enforced_ || shape_.action != v1::Section::UPSERT || !results_.empty() ||
      all_new_sets_ < sets_before_trust_)
    return false;
  TRY(session_.begin_attempt());
  const Result<void> inserted = insert(rows);
  if (!inserted && inserted.error().kind() != Error::Kind::kBadRecord) return inserted.error();
  TRY(session_.end_attempt(static_cast<bool>(inserted)));
  if (!inserted) {
    all_new_sets_ = 0;
    sets_before_trust_ *= 4;
  }
  return static_cast<bool>(inserted);
}

Result<void> TableWriter::change_set(const std::vector<bool>& has_unset,
                                     const std::vector<Outcome>& outcomes) {
  std::string places;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] == Outcome::kUpdated || outcomes[i] == Outcome::kDeleted)
      places += (places.empty() ? "" : ",") + std::to_string(i);
  }
  if (places.empty()) return {};
  const bool mysql = family() == Family::kMysql;
  std::string changes;
  for (const int index : values_) {
    const std::string value = has_unset[index]
                                  ? fmt::format("CASE WHEN {} THEN s.c{} ELSE t.{} END",
                                                is_set(index), index, names_[index])
                                  : fmt::format("s.c{}", index);
    changes += fmt::format("{}{}{} = {}", changes.empty() ? "" : ", ", mysql ? "t." : "",
                           names_[index], value);
  }
  const char* form =
      shape_.action == v1::Section::DELETE
          ? (mysql ? "DELETE t FROM {1} s STRAIGHT_JOIN {0} t" : "DELETE FROM {0} t USING {1} s")
          : (mysql ? "UPDATE {1} s STRAIGHT_JOIN {0} t SET {2}"
                   : "UPDATE {0} t SET {2} FROM {1} s");
  const auto change = [&](const std::string& join) {
    return session_.execute(fmt::format(fmt::runtime(form), table(), stage_, changes) +
                            fmt::format(" WHERE {} AND s.place IN ({})", join, places));
  };
  // If any row has moved, doing it all again by the key does no harm.
  if (!has_hints_ || TRY(change(joined_by_hint())) != std::ranges::count(places, ',') + 1)
    TRY(change(joined_on(shape_.key, "t", "s")));
  return {};
}

Result<void> TableWriter::write_set(Rows rows, bool keys_differ, delivery::Written& written) {
  if (TRY(insert_if_all_new(rows))) {
    std::ranges::fill(written.outcomes, Outcome::kInserted);
    return {};
  }
  std::vector<bool> has_unset(all_.size());
  TRY(fill_stage(rows, has_unset));
  if (!keys_differ) {
    std::string key;
    for (const int index : shape_.key) key += fmt::format("{}c{}", key.empty() ? "" : ", ", index);
    const std::string repeated = fmt::format(
        "SELECT 1 FROM {} GROUP BY {} HAVING count(c{}) > 1 LIMIT 1", stage_, key, shape_.key[0]);
    if (!TRY(session_.texts(session_.sql(repeated))).empty())
      return Error::bad_record("two of the rows have one key");
  }
  TRY(classify(has_unset, written.outcomes));
  TRY(change_set(has_unset, written.outcomes));
  std::vector<const Cell*> fresh;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (written.outcomes[i] == Outcome::kInserted) fresh.push_back(rows[i]);
  }
  TRY(insert(fresh));
  if (results_.empty()) return {};
  const std::string query =
      fmt::format("SELECT s.place, {} FROM {} s JOIN {} t ON {}", result_list("t."), stage_,
                  table(), joined_on(shape_.key, "t", "s"));
  return session_.each_row(session_.sql(query), [&](const std::vector<Cell>& row) {
    Cell* results = &written.results[place_in(row) * shape_.results.size()];
    for (size_t i = 1; i < row.size(); ++i)
      results[i - 1] = Cell::of(written.arena->copy(row[i].text()), row[i].kind);
  });
}

}  // namespace penstock::connectors::sql
