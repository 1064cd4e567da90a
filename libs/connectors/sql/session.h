#pragma once

#include <memory>
#include <span>

#include "base/arena.h"
#include "base/result.h"
#include "penstock/v1/run.pb.h"
#include "record/cell.h"

// What a database driver provides. All else about SQL sources and targets is written once, above
// it.
namespace penstock::connectors::sql {

using record::Cell;
using record::CellKind;

enum class Family { kPostgres, kMysql, kSqlite, kSqlServer, kOther };

struct Dialect {
  Family family = Family::kOther;
  bool through_odbc = false;

  std::string quote(std::string_view identifier) const;
  // COPY takes a given value even for a column that is always generated, so INSERT does too.
  const char* values_clause() const {
    return family == Family::kPostgres ? " OVERRIDING SYSTEM VALUE VALUES (" : " VALUES (";
  }
};

// SQL, and the values that are bound to it. Text goes in as it is, and a Cell as a parameter.
class Statement {
 public:
  explicit Statement(const Dialect& dialect, std::string_view text = "")
      : numbered_(dialect.family == Family::kPostgres && !dialect.through_odbc), text_(text) {}

  Statement& operator<<(std::string_view text) {
    text_ += text;
    return *this;
  }
  // The cell's bytes must outlive the statement's use. Unset is null.
  Statement& operator<<(Cell value);

  const std::string& text() const { return text_; }
  const std::vector<Cell>& values() const { return values_; }

 private:
  bool numbered_;
  std::string text_;
  std::vector<Cell> values_;
};

// Some cells of some rows, for a table's columns.
struct Load {
  std::string table;  // Quoted, as are the columns.
  std::vector<std::string> columns;
  std::vector<int> cells;  // For each column, its place in a row.
  std::span<const Cell* const> rows;
};

// One connection, for one thread at a time. A value that the database refuses is a kBadRecord; a
// deadlock or a lost connection is kTransient.
class Session {
 public:
  struct Column {
    std::string name;
    v1::ValueType type;
  };
  using Texts = std::vector<std::vector<std::string>>;  // Null is empty.

  enum class Listing {
    kTables,   // Schema, name, 1 if the name alone finds it.
    kColumns,  // Name, type, scale, 1 if nullable, 1 if it has a default, Comparison.
    kIndexes,  // Name, 1 if unique, 2 if primary or 3 if unique among some rows, column; in order.
    kReferences,  // Name, column, other table, other column; likewise.
  };

  virtual ~Session() = default;
  virtual const Dialect& dialect() const = 0;
  // The server and database, without credentials.
  virtual std::string identity() const = 0;
  virtual Result<Texts> list(Listing listing, const std::string& schema,
                             const std::string& table) = 0;

  // Runs a statement. Its rows must be read to the end before the next one.
  virtual Result<void> start(const Statement& statement) = 0;
  // The cells last until the next call, and are in the forms that CellKind describes.
  virtual Result<bool> next(std::vector<Cell>& row) = 0;
  // These two are known once next() has been called, and has given false.
  virtual std::vector<Column> columns() const = 0;
  virtual int64_t rows_changed() const = 0;

  virtual Result<void> begin();
  virtual Result<void> commit();
  // Inserts the rows, as fast as the driver can.
  virtual Result<void> load(const Load& load);

  // Savepoints, which may nest.
  Result<void> begin_attempt();
  Result<void> end_attempt(bool keep);

  Statement sql(std::string_view text = "") const { return Statement(dialect(), text); }
  // Gives the number of rows changed.
  Result<int64_t> execute(const Statement& statement);
  Result<int64_t> execute(std::string_view text) { return execute(sql(text)); }
  Result<Texts> texts(const Statement& statement);
  // Calls `visit` with each row.
  Result<void> each_row(const Statement& statement, const auto& visit) {
    TRY(start(statement));
    for (std::vector<Cell> row; TRY(next(row));) visit(row);
    return {};
  }

 protected:
  // A command without parameters or rows, which a driver may hold back until its next one.
  virtual Result<void> execute_soon(const std::string& command);
  // Of the statement that has been started.
  Result<Texts> read_texts();

 private:
  int attempts_ = 0;
};

Result<std::unique_ptr<Session>> connect(const v1::System& system, const std::string& folder,
                                         bool may_create = false);
// Connects to the plan's system of that name.
Result<std::unique_ptr<Session>> connect(const v1::Plan& plan, const std::string& system,
                                         bool may_create = false);

// For drivers. By the standard's five-character state.
Error error_for_state(std::string_view state, std::string message);

// What most databases print for a value of that type, as a cell.
Cell cell_from_text(std::string_view text, v1::ValueType type, Arena& arena);
// A parameter as most databases read it: binary is decoded, and a datetime has a space.
std::string_view text_for_database(Cell cell, Arena& arena);

}  // namespace penstock::connectors::sql
