#pragma once

#include <string>
#include <vector>

#include "base/names.h"

namespace penstock::record {

// The names of a table's columns.
class Schema {
 public:
  Schema() = default;
  explicit Schema(std::vector<std::string> names) : names_(std::move(names)), index_(names_) {}

  const std::vector<std::string>& names() const { return names_; }
  size_t size() const { return names_.size(); }
  // See NameIndex::find.
  const std::vector<int>& find(std::string_view name) const { return index_.find(name); }

 private:
  std::vector<std::string> names_;
  NameIndex index_;
};

}  // namespace penstock::record
