#pragma once

#include "base/identity.h"
#include "penstock/v1/run.pb.h"
#include "runtime/items.h"

namespace penstock::runtime {

// The stored cursors of incremental sources. A run moves one through RunChanges.
class Cursors {
 public:
  explicit Cursors(store::Store& store) : store_(store) {}

  static std::string key_of(const v1::Cursor& cursor) {
    return prefix(cursor.connection()) + cursor.key();
  }

  // Leaves it as it is if none is stored under its key.
  Result<void> fill(v1::Cursor& cursor) const {
    const store::Item item = TRY(store_.get(key_of(cursor)));
    if (item.version != 0) cursor = TRY(decode<v1::Cursor>(item));
    return {};
  }
  // With no connection, those of all.
  static store::Scan of(const std::string& connection) { return {prefix(connection)}; }
  Result<int64_t> reset(const std::string& connection) const {
    return remove_items(store_, {prefix(connection)});
  }

 private:
  static std::string prefix(const std::string& connection) {
    return "cursor/" + (connection.empty() ? "" : fingerprint(connection) + "/");
  }

  store::Store& store_;
};

}  // namespace penstock::runtime
