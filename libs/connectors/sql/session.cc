#include "connectors/sql/session.h"

#include <simdjson.h>

#include "base/base64.h"
#include "base/text.h"

namespace penstock::connectors::sql {
namespace {

constexpr size_t kDateBytes = 10;

bool is_json_number(std::string_view text) {
  consume(text, "-");
  return !text.empty() && is_digit(text.front()) && is_digit(text.back()) &&
         (text[0] != '0' || text.size() == 1 || !is_digit(text[1]));
}

Cell datetime_cell(std::string_view text, Arena& arena) {
  if (text.size() <= kDateBytes || text[kDateBytes] != ' ' || !is_digit(text.back()))
    return Cell::of(text);
  const bool in_utc = text.ends_with("+00");
  char* iso = const_cast<char*>(arena.copy(text).data());
  iso[kDateBytes] = 'T';
  if (in_utc) iso[text.size() - 3] = 'Z';
  return Cell::of({iso, text.size() - (in_utc ? 2 : 0)}, CellKind::kDateTime);
}

}  // namespace

std::string Dialect::quote(std::string_view identifier) const {
  // SQLite would take a misspelt name in double quotes for a text.
  const std::string mark = family == Family::kMysql || family == Family::kSqlite ? "`" : "\"";
  return mark + replace_all(std::string(identifier), mark, mark + mark) + mark;
}

Statement& Statement::operator<<(Cell value) {
  values_.push_back(value);
  text_ += numbered_ ? "$" + std::to_string(values_.size()) : "?";
  return *this;
}

Result<int64_t> Session::execute(const Statement& statement) {
  TRY(each_row(statement, [](const auto& /*row*/) {}));
  return rows_changed();
}

Result<Session::Texts> Session::texts(const Statement& statement) {
  TRY(start(statement));
  return read_texts();
}

Result<Session::Texts> Session::read_texts() {
  Texts rows;
  for (std::vector<Cell> row; TRY(next(row));) {
    auto& texts = rows.emplace_back();
    for (const Cell cell : row) texts.emplace_back(cell.text());
  }
  return rows;
}

Result<void> Session::begin() {
  TRY(execute(dialect().family == Family::kSqlite ? "BEGIN IMMEDIATE" : "BEGIN"));
  return {};
}

Result<void> Session::commit() {
  TRY(execute("COMMIT"));
  return {};
}

Result<void> Session::execute_soon(const std::string& command) {
  TRY(execute(command));
  return {};
}

Result<void> Session::begin_attempt() {
  TRY(execute_soon(fmt::format(
      "{} penstock_{}", dialect().family == Family::kSqlServer ? "SAVE TRANSACTION" : "SAVEPOINT",
      ++attempts_)));
  return {};
}

Result<void> Session::end_attempt(bool keep) {
  const Family family = dialect().family;
  const int level = attempts_--;
  if (!keep)
    TRY(execute(fmt::format("ROLLBACK {} penstock_{}",
                            family == Family::kSqlServer ? "TRANSACTION" : "TO SAVEPOINT", level)));
  if (family != Family::kSqlServer && family != Family::kOther)
    TRY(execute_soon(fmt::format("RELEASE SAVEPOINT penstock_{}", level)));
  return {};
}

Result<void> Session::load(const Load& load) {
  // Within SQL Server's limit on parameters and MySQL's on packets. Sizes are powers of two, so
  // that few statements need preparing.
  constexpr size_t kMostValues = 2000;
  constexpr size_t kMostBytes = 1 << 20;
  std::string head = "INSERT INTO " + load.table;
  for (const std::string& column : load.columns)
    head += (&column == load.columns.data() ? " (" : ", ") + column;
  const size_t most_rows = dialect().family == Family::kOther
                               ? 1
                               : std::clamp<size_t>(kMostValues / load.cells.size(), 1, 256);
  for (auto rows = load.rows; !rows.empty();) {
    size_t count = 0;
    for (size_t bytes = 0; count < std::min(rows.size(), most_rows) && bytes < kMostBytes;
         ++count) {
      for (const int cell : load.cells) bytes += rows[count][cell].size;
    }
    count = std::bit_floor(count);
    Statement insert = sql(head);
    for (size_t i = 0; i < count; ++i) {
      i == 0 ? insert << ")" << dialect().values_clause() : insert << "),(";
      for (const int& cell : load.cells)
        insert << (&cell == load.cells.data() ? "" : ",") << rows[i][cell];
    }
    TRY(execute(insert << ")"));
    rows = rows.subspan(count);
  }
  return {};
}

Error error_for_state(std::string_view state, std::string message) {
  const auto is = [&](std::initializer_list<const char*> starts) {
    return std::ranges::any_of(starts, [&](const char* start) { return state.starts_with(start); });
  };
  if (!simdjson::validate_utf8(message)) std::erase_if(message, [](char c) { return c < 0; });
  message = trim(message);
  if (is({"08", "40", "57P0", "53300", "55P03", "HYT", "70100"}))
    return {Error::Kind::kTransient, std::move(message)};
  const bool breaks_policy = message.find("violates row-level security") != std::string::npos;
  return {breaks_policy || is({"21", "22", "23", "44", "45", "54000", "P0001"})
              ? Error::Kind::kBadRecord
              : Error::Kind::kFatal,
          std::move(message)};
}

Cell cell_from_text(std::string_view text, v1::ValueType type, Arena& arena) {
  switch (type) {
    case v1::INTEGER:
      return Cell::of(text, is_json_number(text) ? CellKind::kInteger : CellKind::kText);
    case v1::DECIMAL:
      return Cell::of(text, is_json_number(text) ? CellKind::kDecimal : CellKind::kText);
    case v1::BOOLEAN:
      return Cell::of(text.starts_with('t') || text == "1" ? "true" : "false", CellKind::kBoolean);
    case v1::DATE:
      return Cell::of(text, text.size() == kDateBytes ? CellKind::kDate : CellKind::kText);
    case v1::DATETIME:
      return datetime_cell(text, arena);
    case v1::BINARY:
      return Cell::of(arena.copy(base64_encode(text)), CellKind::kBinary);
    default:
      return Cell::of(text);
  }
}

std::string_view text_for_database(Cell cell, Arena& arena) {
  if (cell.kind == CellKind::kBinary) return arena.copy(base64_decode(cell.text()).value());
  if (cell.kind == CellKind::kBoolean) return cell.text() == "true" ? "1" : "0";
  if (cell.kind != CellKind::kDateTime) return cell.text();
  return arena.copy(replace_all(replace_all(std::string(cell.text()), "T", " "), "Z", "+00:00"));
}

}  // namespace penstock::connectors::sql
