#include <simdjson.h>

#include <filesystem>

#include "base/text.h"
#include "config/confinement.h"
#include "connectors/drivers.h"
#include "sqlite/database.h"

namespace penstock::connectors {
namespace {

using namespace sql;  // NOLINT(google-build-using-namespace)

constexpr std::array kListings{
    "SELECT '', name, 1 FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE "
    "'sqlite\\_%' ESCAPE '\\' ORDER BY 2",
    // A lone INTEGER PRIMARY KEY is the row's id.
    "SELECT name, type, NULL, NOT (\"notnull\" OR is_id), dflt_value IS NOT NULL OR is_id OR "
    "hidden, "
    "0 "
    "FROM (SELECT *, pk AND upper(type) = 'INTEGER' AND max(pk) OVER () = 1 AS is_id FROM "
    "pragma_table_xinfo(?1)) WHERE hidden <> 1 ORDER BY cid",
    "SELECT '', 2, name, pk FROM pragma_table_info(?1) WHERE pk UNION ALL SELECT l.name, "
    "l.\"unique\", i.name, seqno "
    "FROM pragma_index_list(?1) l, pragma_index_info(l.name) i WHERE origin <> 'pk' ORDER BY 1, 4",
    "SELECT id, \"from\", \"table\", \"to\" FROM pragma_foreign_key_list(?1) ORDER BY id, seq"};

class SqliteSession final : public Session {
 public:
  SqliteSession(sqlite::Database database, std::string path)
      : database_(std::move(database)), path_(std::move(path)) {}

  const Dialect& dialect() const override { return dialect_; }
  std::string identity() const override { return "sqlite " + path_; }

  Result<Texts> list(Listing listing, const std::string& /*schema*/,
                     const std::string& table) override {
    query_.reset();
    query_ = TRY(database_.query(kListings.at(static_cast<size_t>(listing))));
    if (listing != Listing::kTables) query_->bind_text(table);
    Texts rows = TRY(read_texts());
    for (size_t i = 0; listing == Listing::kColumns && i < rows.size(); ++i)
      rows[i][5] = comparison_of(table, rows[i][0], ascii_lower(rows[i][1]));
    return rows;
  }

  Result<void> start(const Statement& statement) override {
    query_.reset();
    bound_.reset();
    query_ = TRY(database_.query(statement.text()));
    for (const Cell cell : statement.values()) {
      const auto whole =
          cell.kind == CellKind::kInteger ? parse_integer<int64_t>(cell.text()) : std::nullopt;
      if (!cell.has_value()) {
        query_->bind_null();
      } else if (whole || cell.kind == CellKind::kBoolean) {
        query_->bind(whole.value_or(cell.text() == "true" ? 1 : 0));
      } else if (cell.kind == CellKind::kBinary) {
        query_->bind_blob(text_for_database(cell, bound_));
      } else {
        query_->bind_text(cell.text());
      }
    }
    return {};
  }

  Result<bool> next(std::vector<Cell>& row) override {
    if (!TRY(step())) return false;
    arena_.reset();
    row.resize(sqlite3_column_count(query_->handle()));
    for (int i = 0; i < std::ssize(row); ++i) {
      const int type = sqlite3_column_type(query_->handle(), i);
      row[i] = type == SQLITE_NULL    ? Cell::null()
               : type == SQLITE_FLOAT ? real_cell(sqlite3_column_double(query_->handle(), i))
                                      : cell_from_text(query_->bytes(i),
                                                       type == SQLITE_INTEGER ? v1::INTEGER
                                                       : type == SQLITE_BLOB  ? v1::BINARY
                                                                              : v1::TEXT,
                                                       arena_);
      if (type == SQLITE_TEXT && !is_ascii(row[i].text()) &&
          !simdjson::validate_utf8(row[i].text())) {
        return Error::fatal("the column {} holds a text that is not UTF-8",
                            cite(sqlite3_column_name(query_->handle(), i)));
      }
    }
    return true;
  }

  std::vector<Column> columns() const override {
    std::vector<Column> all;
    for (int i = 0; i < sqlite3_column_count(query_->handle()); ++i)
      all.push_back({sqlite3_column_name(query_->handle(), i), v1::TEXT});
    return all;
  }
  int64_t rows_changed() const override { return sqlite3_changes64(database_.handle()); }

 private:
  Result<bool> step() {
    const bool in_transaction = sqlite3_get_autocommit(database_.handle()) == 0;
    Result<bool> stepped = query_->step();
    // RAISE(ROLLBACK) has undone the other rows too.
    if (!stepped && stepped.error().kind() == Error::Kind::kBadRecord && in_transaction &&
        sqlite3_get_autocommit(database_.handle()) != 0)
      return stepped.error()
          .as(Error::Kind::kFatal)
          .hint("with ABORT instead of ROLLBACK, only the row would be refused");
    // A deferred constraint would otherwise fail the commit, with no row to blame.
    int is_broken = 0;
    int most = 0;
    sqlite3_db_status(database_.handle(), SQLITE_DBSTATUS_DEFERRED_FKS, &is_broken, &most, 0);
    if (stepped && !*stepped && is_broken != 0)
      return Error::bad_record("FOREIGN KEY constraint failed");
    return stepped;
  }

  // With no affinity for text or whole numbers, 1 and 1.0 are equal.
  const char* comparison_of(const std::string& table, const std::string& column,
                            const std::string& type) const {
    const char* collation = nullptr;
    const auto has = [&](const char* part) { return type.find(part) != std::string::npos; };
    if (sqlite3_table_column_metadata(database_.handle(), nullptr, table.c_str(), column.c_str(),
                                      nullptr, &collation, nullptr, nullptr,
                                      nullptr) != SQLITE_OK ||
        !(has("char") || has("text") || has("int")))
      return "0";
    return equals_ignoring_case(collation, "binary")   ? "1"
           : equals_ignoring_case(collation, "nocase") ? "2"
                                                       : "0";
  }

  // SQLite's own text has only 15 digits.
  Cell real_cell(double number) {
    return cell_from_text(arena_.copy(fmt::format("{}", number)), v1::DECIMAL, arena_);
  }

  const Dialect dialect_{Family::kSqlite};
  sqlite::Database database_;
  std::string path_;
  std::optional<sqlite::Query> query_;
  Arena bound_;
  Arena arena_;
};

}  // namespace

Result<std::unique_ptr<Session>> connect_sqlite(const std::string& path, bool may_create) {
  TRY(config::check_path(path));
  sqlite::Database database = TRY(
      sqlite::Database::open(path, SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0)));
  // With ATTACH or VACUUM INTO, a query could reach any file.
  sqlite3_limit(database.handle(), SQLITE_LIMIT_ATTACHED, 0);
  TRY(database.execute("PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768"));
  std::error_code ignored;
  return std::make_unique<SqliteSession>(std::move(database),
                                         std::filesystem::weakly_canonical(path, ignored));
}

}  // namespace penstock::connectors
