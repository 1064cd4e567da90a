#include "sqlite/database.h"

namespace penstock::sqlite {
namespace {

constexpr int kBusyMillis = 30'000;

Error error_of(sqlite3* database) {
  const int code = sqlite3_errcode(database) & 0xFF;
  const bool refused =
      code == SQLITE_CONSTRAINT || code == SQLITE_MISMATCH || code == SQLITE_TOOBIG;
  return {refused               ? Error::Kind::kBadRecord
          : code == SQLITE_BUSY ? Error::Kind::kTransient
                                : Error::Kind::kFatal,
          sqlite3_errmsg(database)};
}

// SQLite takes a null pointer for NULL.
const char* start_of(std::string_view text) { return text.empty() ? "" : text.data(); }

}  // namespace

Query& Query::bind(int64_t number) {
  sqlite3_bind_int64(handle(), ++bound_, number);
  return *this;
}

Query& Query::bind_text(std::string_view text) {
  sqlite3_bind_text64(handle(), ++bound_, start_of(text), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  return *this;
}

Query& Query::bind_blob(std::string_view bytes) {
  sqlite3_bind_blob64(handle(), ++bound_, start_of(bytes), bytes.size(), SQLITE_STATIC);
  return *this;
}

Query& Query::bind_null() {
  sqlite3_bind_null(handle(), ++bound_);
  return *this;
}

Result<bool> Query::step() {
  const int outcome = sqlite3_step(handle());
  if (outcome != SQLITE_ROW && outcome != SQLITE_DONE) return error_of(sqlite3_db_handle(handle()));
  return outcome == SQLITE_ROW;
}

std::string_view Query::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle(), column));
  return {data != nullptr ? data : "", static_cast<size_t>(sqlite3_column_bytes(handle(), column))};
}

Result<Database> Database::open(const std::string& path, int flags) {
  sqlite3* handle = nullptr;
  const int outcome = sqlite3_open_v2(path.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database;
  database.database_.reset(handle);
  if (outcome != SQLITE_OK) return error_of(handle).within("{}", path);
  sqlite3_busy_timeout(handle, kBusyMillis);
  return database;
}

Result<Query> Database::query(const std::string& sql) {
  auto& statement = statements_[sql];
  if (!statement) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(handle(), sql.c_str(), -1, &prepared, nullptr) != SQLITE_OK)
      return error_of(handle());
    if (prepared == nullptr) return Error::fatal("the statement is empty");
    statement.reset(prepared);
  }
  return Query(statement.get());
}

Result<void> Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    return error_of(handle());
  return {};
}

}  // namespace penstock::sqlite
