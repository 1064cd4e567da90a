#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/result.h"

namespace penstock::store {

struct Item {
  std::string key;
  std::string value;
  int64_t version = 0;  // 0 if the key is absent. Every write gives a version never used before.
};

struct Change {
  std::string key;
  std::optional<std::string> value;  // Nothing deletes the key.
  std::optional<int64_t> expected_version;
  int64_t expires_millis = 0;  // Since 1970; 0 for never.
};

struct Scan {
  std::string prefix;
  std::string after;  // Continues past this key, in the scan's direction.
  size_t limit = 256;
  bool descending = false;
};

// Durable keys and values. Any thread may call it.
class Store {
 public:
  // Held until it is destroyed or its process dies.
  using Lock = std::shared_ptr<void>;

  virtual ~Store() = default;
  virtual Result<Item> get(const std::string& key) = 0;
  // All or nothing; a kConflict if any version is not as expected.
  virtual Result<void> commit(std::span<const Change> changes) = 0;
  virtual Result<std::vector<Item>> scan(const Scan& scan) = 0;

  // A kConflict if someone holds it.
  virtual Result<Lock> lock(const std::string& name) = 0;
  virtual Result<bool> is_locked(const std::string& name) = 0;
};

// Creates the folder, for its owner alone, if it is missing.
Result<std::unique_ptr<Store>> open_sqlite_store(const std::string& folder);

}  // namespace penstock::store
