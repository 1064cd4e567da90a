#pragma once

#include "runtime/items.h"

namespace penstock::runtime {

// The stored secrets. The key file is read at each use, so keys can change without a restart.
class Vault {
 public:
  static constexpr const char* kPrefix = "secret/";

  // With `makes_key`, a missing file is created when the first secret is sealed.
  Vault(store::Store& store, std::string key_file, bool makes_key)
      : store_(store), key_file_(std::move(key_file)), makes_key_(makes_key) {}

  Result<store::Change> seal(const std::string& name, const std::string& value) const;
  Result<std::string> reveal(const std::string& name) const;
  // Seals with the first key those that have another. Says how many.
  Result<int64_t> rotate() const;
  Result<void> check_keys() const;

 private:
  Result<std::vector<std::string>> read_keys() const;
  Result<std::string> open(const store::Item& item) const;

  store::Store& store_;
  std::string key_file_;
  bool makes_key_;
};

}  // namespace penstock::runtime
