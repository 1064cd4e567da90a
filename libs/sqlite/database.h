#pragma once

#include <sqlite3.h>

#include <map>
#include <memory>

#include "base/result.h"

// The one wrapper around SQLite's C interface.
namespace penstock::sqlite {

// A use of a prepared statement, which is reset when this ends. Bound texts must outlive it.
class Query {
 public:
  explicit Query(sqlite3_stmt* statement) : statement_(statement) {}

  // Each binds the next parameter.
  Query& bind(int64_t number);
  Query& bind_text(std::string_view text);
  Query& bind_blob(std::string_view bytes);
  Query& bind_null();

  // True if it gave a row. A refused value is a kBadRecord, and a busy file kTransient.
  Result<bool> step();

  int64_t integer(int column) const { return sqlite3_column_int64(handle(), column); }
  std::string_view bytes(int column) const;
  sqlite3_stmt* handle() const { return statement_.get(); }

 private:
  std::unique_ptr<sqlite3_stmt, FreeWith<sqlite3_reset>> statement_;
  int bound_ = 0;
};

// One thread at a time may use it.
class Database {
 public:
  static Result<Database> open(const std::string& path, int flags);

  // The statement is kept for the next use of the same text.
  Result<Query> query(const std::string& sql);
  Result<void> execute(const std::string& sql);
  sqlite3* handle() const { return database_.get(); }

 private:
  std::unique_ptr<sqlite3, FreeWith<sqlite3_close_v2>> database_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, FreeWith<sqlite3_finalize>>> statements_;
};

}  // namespace penstock::sqlite
