#pragma once

#include "delivery/destination.h"
#include "delivery/repeats.h"

namespace penstock::delivery {

// A row on its way, and what became of it.
struct Item {
  Cell* cells;
  uint32_t record;
  std::optional<Outcome> outcome;  // Nothing if it was refused.
  bool merged = false;             // Into an earlier row, whose outcome it shares.
  const Cell* results = nullptr;
  std::string_view reason;
};

// Gets one section's rows into its object with few calls: it merges rows with one key, drops exact
// repeats of earlier ones, and narrows a refused batch down to the guilty rows.
class Writer {
 public:
  // `has_object_alone` says that nothing else in the run can change the object's rows.
  Writer(const Shape& shape, const v1::Output& output, Destination& destination, int section,
         bool has_object_alone);

  // Fills in each item. The arena holds their results and reasons.
  Result<void> write(std::span<Item> items, Arena& arena);
  // After writes have been undone.
  void forget() { repeats_.clear(); }

  // Equal for writes of the same columns, under keys that the target certainly takes for equal.
  uint64_t hash_write(const Cell* row) { return hash_key(row, columns_); }
  uint64_t hash_deletion(const Cell* row) { return hash_key(row, "-"); }
  // Equal for any writes under keys that it may take for equal.
  uint64_t hash_loosely(const Cell* row);

 private:
  // Items that are written or refused together: those with one key, or one parent's children.
  struct Unit {
    uint32_t first;
    uint32_t last;
    uint32_t first_row;
    uint32_t rows;
  };

  std::string_view spell_key(const Cell* row);
  uint64_t hash_key(const Cell* row, std::string_view mark);
  bool may_have_other_spellings(const Cell* row) const;
  bool have_same_key(const Cell* one, const Cell* other) const;
  void form_units(std::span<Item> items, Arena& arena);
  void merge_by_key(std::span<Item> items, Arena& arena);
  bool drop_repeat(Item& item, uint64_t key, Arena& arena);
  void remember(std::span<const Item> items);
  Result<void> attempt(Rows rows, bool keys_differ, Arena& arena);
  void settle(std::span<const Unit> units, std::span<Item> items, Arena& arena);
  void unmerge(size_t unit, std::span<const Item> items);

  const Shape& shape_;
  Destination& destination_;
  Object& object_;
  std::string table_;
  std::string columns_ = "=";
  std::vector<bool> ignores_case_;  // By key column.
  bool merges_;
  bool keys_are_exact_ = true;
  bool has_opaque_key_ = false;
  bool remembers_;

  std::vector<Unit> units_;
  std::vector<const Cell*> rows_;
  std::vector<uint32_t> next_in_unit_;
  std::vector<uint64_t> hashes_;
  std::vector<uint32_t> unit_by_hash_;
  Written written_;
  ByteBuffer spelling_;
  Repeats repeats_;
};

}  // namespace penstock::delivery
