#include "connectors/sql/table_writer.h"

#include "base/text.h"
#include "connectors/sql/catalog.h"
#include "connectors/sql/values.h"

namespace penstock::connectors::sql {
namespace {

// Below this, the extra statements of a set cost more than they save.
constexpr size_t kFewestRowsInSet = 8;

}  // namespace

TableWriter::TableWriter(Session& session, const v1::Plan& plan, int section,
                         const delivery::Shape& shape)
    : session_(session),
      output_(plan.outputs(section)),
      settings_(plan.connection().sections(section)),
      section_(section),
      shape_(shape) {
  for (int i = 0; i < output_.columns_size(); ++i) {
    names_.push_back(session.dialect().quote(column(i).name()));
    all_.push_back(i);
    if (std::ranges::count(shape.key, i) == 0 && shape.action != v1::Section::DELETE)
      values_.push_back(i);
  }
  for (const auto& reference : output_.table().references())
    refers_to_itself_ |= equals_ignoring_case(reference.table(), output_.table().name());
}

Result<std::unique_ptr<TableWriter>> TableWriter::open(Session& session, const v1::Plan& plan,
                                                       int section, const delivery::Shape& shape) {
  auto writer = std::make_unique<TableWriter>(session, plan, section, shape);
  const v1::Table& table = plan.outputs(section).table();
  for (const std::string& name : shape.results) {
    writer->results_.push_back(
        session.dialect().quote(table.columns(TRY(find_column(table, name))).name()));
  }
  const bool has_sets =
      !session.dialect().through_odbc && session.dialect().family != Family::kSqlite;
  if (shape.is_keyed() && has_sets && !writer->order_matters()) {
    const std::string flags =
        fmt::format("CAST(NULL AS {}({}))",
                    session.dialect().family == Family::kMysql ? "char" : "varchar", shape.width);
    // A user who may not make temporary tables still gets the rows written.
    auto stage = writer->create_temporary(
        "stage", writer->all_,
        fmt::format(", 1000000000 AS place, {} AS unset{}", flags,
                    session.dialect().family == Family::kPostgres ? ", NULL::tid AS hint" : ""));
    if (!stage && stage.error().kind() == Error::Kind::kTransient) return stage.error();
    if (stage) writer->stage_ = *stage;
    writer->is_key_enforced_ = TRY(writer->enforces_key());
    std::vector<std::string> quoted_key;
    for (const int index : shape.key) quoted_key.push_back(writer->names_[index]);
    if (writer->is_key_enforced_ && session.dialect().family == Family::kPostgres)
      writer->places_.emplace(session, table.sql_name(), quoted_key);
    // The planner knows nothing of a temporary table, and may scan the whole target for each batch.
    std::vector<std::string> key;
    for (const int index : shape.key) key.push_back(writer->column(index).name());
    if (session.dialect().family == Family::kPostgres && has_index_for(table, key)) {
      for (const char* way : {"hashjoin", "mergejoin", "material"})
        TRY(session.execute(fmt::format("SET enable_{} = off", way)));
    }
  }
  if (shape.mirrors) writer->seen_keys_ = TRY(writer->create_temporary("keys", shape.key));
  if (shape.mirrors && !shape.within.empty())
    writer->seen_parents_ = TRY(writer->create_temporary("parents", shape.within));
  return writer;
}

bool TableWriter::has_index_for(const v1::Table& table, const std::vector<std::string>& key) {
  return std::ranges::any_of(table.indexes(), [&](const v1::Table::Index& index) {
    return std::ranges::count(key, index.columns(0)) > 0;
  });
}

Result<bool> TableWriter::enforces_key() {
  const auto is_key = [&](const v1::Table::Index& index) {
    return index.unique() && !index.partial() && index.columns_size() == std::ssize(shape_.key) &&
           std::ranges::all_of(shape_.key, [&](int key) {
             return std::ranges::count(index.columns(), column(key).name()) > 0;
           });
  };
  if (std::ranges::none_of(output_.table().indexes(), is_key)) return false;
  // An index does not cover inheriting tables, and a trigger or a rule may act on a row before it
  // does.
  const Statement obstacles =
      family() == Family::kPostgres
          ? session_.sql(
                "SELECT 1 FROM pg_class c WHERE (relhasrules OR (relhassubclass AND relkind <> "
                "'p') OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT "
                "tgisinternal)) AND oid = ")
                << Cell::of(table()) << "::regclass"
          : session_.sql("SELECT 1 FROM information_schema.triggers WHERE event_object_table = ")
                << Cell::of(output_.table().name());
  return TRY(session_.texts(obstacles)).empty();
}

// Whether one row's fate can depend on another with a different key, so that a set might accept
// what a row at a time would refuse.
bool TableWriter::order_matters() const {
  const auto among = [&](const std::vector<int>& columns, const std::string& name) {
    return std::ranges::any_of(columns, [&](int index) { return column(index).name() == name; });
  };
  return refers_to_itself_ ||
         std::ranges::any_of(output_.table().indexes(), [&](const v1::Table::Index& index) {
           const auto is_changed = [&](const std::string& name) {
             return name.empty() || among(values_, name);
           };
           const auto is_covered = [&](int key) {
             return std::ranges::count(index.columns(), column(key).name()) > 0;
           };
           return index.unique() && std::ranges::any_of(index.columns(), is_changed) &&
                  !std::ranges::all_of(shape_.key, is_covered);
         });
}

Result<void> TableWriter::write(Rows rows, bool keys_differ, delivery::Written& written) {
  Result<void> outcome = write_rows(rows, keys_differ, written);
  if (outcome || outcome.error().kind() != Error::Kind::kBadRecord) return outcome;
  // Every new row would be refused alike.
  const std::string words = ascii_lower(
      outcome.error().message().substr(0, outcome.error().message().find("ailing row")));
  for (const std::string& name : output_.unfilled()) {
    const auto names_it = [&](const char* form) {
      return (words + "\n").find(fmt::format(fmt::runtime(form), ascii_lower(name))) !=
             std::string::npos;
    };
    if (!names_it("\"{}\"") && !names_it("'{}'") && !names_it(".{}\n")) continue;
    return outcome.error()
        .as(Error::Kind::kFatal)
        .hint(fmt::format("add a field for {}, or use `action: update`", cite(name)));
  }
  return outcome;
}

Result<void> TableWriter::write_rows(Rows rows, bool keys_differ, delivery::Written& written) {
  const bool wants_results = !shape_.results.empty();
  if (!shape_.is_keyed() && !wants_results && !refers_to_itself_) {
    std::ranges::fill(written.outcomes, Outcome::kInserted);
    return insert(rows);
  }
  const auto has_key = [&](const Cell* row) { return shape_.has_key(row); };
  if (!stage_.empty() && rows.size() >= kFewestRowsInSet &&
      (!wants_results || std::ranges::all_of(rows, has_key)))
    return write_set(rows, keys_differ, written);
  for (size_t i = 0; i < rows.size(); ++i)
    written.outcomes[i] =
        TRY(write_one(rows[i], written.results.data() + i * shape_.results.size(), *written.arena));
  return {};
}

// Unset is null, except in a column with a default. Neighbours that omit the same go together.
Result<void> TableWriter::insert(Rows rows) {
  std::vector<int> optional;
  std::ranges::copy_if(all_, std::back_inserter(optional),
                       [&](int index) { return column(index).has_default(); });
  while (!rows.empty()) {
    const auto differs = [&](const Cell* row) {
      return std::ranges::any_of(optional, [&](int i) {
        return (row[i].kind == CellKind::kUnset) != (rows[0][i].kind == CellKind::kUnset);
      });
    };
    Load load{.table = table(),
              .rows = rows.first(std::ranges::find_if(rows, differs) - rows.begin())};
    for (const int index : all_) {
      if (is_omitted(rows[0], index)) continue;
      load.columns.push_back(names_[index]);
      load.cells.push_back(index);
    }
    for (size_t i = 0; load.cells.empty() && i < load.rows.size(); ++i)
      TRY(insert_one(rows[i], nullptr, nullptr));
    if (!load.cells.empty()) TRY(session_.load(load));
    rows = rows.subspan(load.rows.size());
  }
  return {};
}

Result<void> TableWriter::insert_one(const Cell* row, Cell* results, Arena* arena) {
  const bool returns = results != nullptr && !results_.empty();
  std::vector<int> given;
  std::ranges::copy_if(all_, std::back_inserter(given),
                       [&](int index) { return !is_omitted(row, index); });
  Statement insert = session_.sql("INSERT INTO ") << table();
  for (const int index : given)
    insert << (index == given[0] ? " (" : ", ") << names_[index]
           << (index == given.back() ? ")" : "");
  const bool by_key = shape_.has_key(row) && shape_.is_keyed();
  if (returns && !by_key && family() == Family::kSqlServer)
    insert << " OUTPUT " << result_list("inserted.");
  for (const int index : given)
    insert << (index == given[0] ? session_.dialect().values_clause() : ", ") << row[index]
           << (index == given.back() ? ")" : "");
  if (given.empty()) insert << (family() == Family::kMysql ? " VALUES ()" : " DEFAULT VALUES");
  if (returns && !by_key && family() != Family::kMysql)
    return read_results(
        family() == Family::kSqlServer ? insert : insert << " RETURNING " << result_list(), results,
        *arena);
  TRY(session_.execute(insert));
  if (!returns) return {};
  Statement select = session_.sql("SELECT ") << result_list() << " FROM " << table();
  if (by_key) return read_results(where_key(select, row), results, *arena);
  // MySQL has no RETURNING, so the row is found by its primary key, given or generated.
  if (output_.table().primary_key().empty())
    return Error::fatal("the table needs a primary key to return a result");
  for (const char* joint = " WHERE "; const std::string& name : output_.table().primary_key()) {
    const auto found = std::ranges::find_if(
        given, [&](int index) { return column(index).name() == name && row[index].has_value(); });
    select << std::exchange(joint, " AND ") << session_.dialect().quote(name) << " = ";
    found != given.end() ? select << row[*found] : select << "last_insert_id()";
  }
  return read_results(select, results, *arena);
}

std::string TableWriter::result_list(std::string_view prefix) const {
  std::string list;
  for (const std::string& name : results_)
    list.append(list.empty() ? "" : ", ").append(prefix).append(name);
  return list;
}

Statement& TableWriter::where_key(Statement& statement, const Cell* row) const {
  for (const int index : shape_.key)
    statement << (index == shape_.key[0] ? " WHERE " : " AND ") << names_[index] << " = "
              << row[index];
  return statement;
}

Result<void> TableWriter::read_results(const Statement& statement, Cell* results, Arena& arena) {
  return session_.each_row(statement, [&](const std::vector<Cell>& found) {
    for (size_t i = 0; i < found.size(); ++i)
      results[i] = Cell::of(arena.copy(found[i].text()), found[i].kind);
  });
}

Result<bool> TableWriter::has(const Cell* row) {
  Statement select = session_.sql("SELECT 1 FROM ") << table();
  return !TRY(session_.texts(where_key(select, row))).empty();
}

// PostgreSQL has many types, such as jsonb and uuid, in which only it knows two spellings to be
// equal.
bool TableWriter::add_test_for_change(Statement& update, const Cell* row,
                                      const std::vector<int>& differing) const {
  const auto is_text = [&](int index) { return column(index).type() == v1::TEXT; };
  if (family() != Family::kPostgres || !std::ranges::all_of(differing, is_text)) return false;
  // The CASE gives the parameter the column's type.
  for (const char* joint = " AND ("; const int index : differing) {
    update << std::exchange(joint, " OR ") << names_[index]
           << "::text COLLATE \"C\" IS DISTINCT FROM (CASE WHEN false THEN " << names_[index]
           << " ELSE " << row[index] << " END)::text";
  }
  update << ")";
  return true;
}

Result<delivery::Outcome> TableWriter::write_one(const Cell* row, Cell* results, Arena& arena) {
  bool exists = false;
  std::vector<int> differing;
  if (shape_.is_keyed() && shape_.has_key(row)) {
    Statement select = session_.sql("SELECT 1");
    for (const int index : values_) select << ", " << names_[index];
    if (!results_.empty()) select << ", " << result_list();
    TRY(session_.each_row(
        where_key(select << " FROM " << table(), row), [&](const std::vector<Cell>& found) {
          exists = true;
          for (size_t i = 0; const int index : values_) {
            const Cell stored = found[++i];
            if (row[index].kind != CellKind::kUnset &&
                !is_same_value(column(index), stored, row[index]))
              differing.push_back(index);
          }
          for (size_t i = 1 + values_.size(); i < found.size(); ++i)
            results[i - 1 - values_.size()] = Cell::of(arena.copy(found[i].text()), found[i].kind);
        }));
  }
  if (!exists && shape_.action == v1::Section::UPDATE) return Outcome::kNoMatch;
  if (shape_.action == v1::Section::DELETE) {
    Statement remove = session_.sql("DELETE FROM ") << table();
    if (exists) TRY(session_.execute(where_key(remove, row)));
    return exists ? Outcome::kDeleted : Outcome::kUnchanged;
  }
  if (!exists) {
    TRY(insert_one(row, results, &arena));
    return Outcome::kInserted;
  }
  if (differing.empty()) return Outcome::kUnchanged;
  Statement update = session_.sql("UPDATE ") << table();
  for (const char* joint = " SET "; const int index : values_) {
    if (row[index].kind != CellKind::kUnset)
      update << std::exchange(joint, ", ") << names_[index] << " = " << row[index];
  }
  where_key(update, row);
  const bool guarded = add_test_for_change(update, row, differing);
  if (TRY(session_.execute(update)) == 0 && guarded) return Outcome::kUnchanged;
  Statement select = session_.sql("SELECT ") << result_list() << " FROM " << table();
  if (!results_.empty()) TRY(read_results(where_key(select, row), results, arena));
  return Outcome::kUpdated;
}

}  // namespace penstock::connectors::sql
