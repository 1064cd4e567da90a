#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/identity.h"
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
  bool only_checks = false;

  // Lets the rest of a commit through only if the item is as it was.
  static Change check(const Item& item) { return {item.key, std::nullopt, item.version, 0, true}; }
};

struct Scan {
  std::string prefix;
  std::string after;  // Continues past this key, in the scan's direction.
  size_t limit = 256;
  bool descending = false;
};

// Held until it is destroyed, or its process dies or freezes. It must not outlive its store.
class Lock {
 public:
  virtual ~Lock() = default;
  virtual bool is_held() const = 0;
};

// Of everything that is stored. A store refuses to open a later one.
constexpr int kFormatVersion = 1;

inline int64_t new_version() { return static_cast<int64_t>(random_number() >> 1 | 1); }

// Durable keys and values. Any thread may call it. After a kTransient error from commit(), it is
// unknown whether that took effect.
class Store {
 public:
  virtual ~Store() = default;
  virtual Result<Item> get(const std::string& key) = 0;
  // All or nothing; a kConflict if any version is not as expected.
  virtual Result<void> commit(std::span<const Change> changes) = 0;
  virtual Result<std::vector<Item>> scan(const Scan& scan) = 0;

  // A kConflict if someone holds it.
  virtual Result<std::shared_ptr<Lock>> lock(const std::string& name) = 0;
  virtual Result<bool> is_locked(const std::string& name) = 0;
};

// False after a conflict.
inline Result<bool> commit_unless_changed(Store& store, std::span<const Change> changes) {
  const Result<void> outcome = store.commit(changes);
  if (!outcome && outcome.error().kind() != Error::Kind::kConflict) return outcome.error();
  return static_cast<bool>(outcome);
}

// Creates the folder, for its owner alone, if it is missing.
Result<std::unique_ptr<Store>> open_sqlite_store(const std::string& folder);

struct RedisSettings {
  std::string url;
  std::string prefix = "penstock";
  bool allows_plaintext = false;
};
// Refuses a server that may lose what it has acknowledged.
Result<std::unique_ptr<Store>> open_redis_store(const RedisSettings& settings);

}  // namespace penstock::store
