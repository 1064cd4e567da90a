#pragma once

#include <span>

#include "script/machine.h"

// Collections live in the arena. One that is a script's literal shares the compiled items until
// its first change, so evaluating it costs the same whatever its size.
namespace penstock::script {

class List {
 public:
  static List* make(Machine& m, size_t capacity);
  List* share(Machine& m) const;

  size_t size() const { return size_; }
  std::span<const Value> items() const { return {items_, size_}; }

  void push(Machine& m, Value item) {
    if (size_ >= capacity_) move_to(m, size_ * 2 + 4);
    items_[size_++] = item;
  }
  void truncate(size_t size) { size_ = size; }
  // Indexes must be in range.
  Value replace(Machine& m, size_t index, Value item);
  void insert(Machine& m, size_t index, Value item);
  Value erase(Machine& m, size_t index);

 private:
  void move_to(Machine& m, size_t capacity);

  Value* items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;  // 0 while the items are shared.
};

struct Entry {
  Value key;
  Value value;
};

// A HashMap or HashSet, which yields its entries in the order that Java's would.
class Map {
 public:
  static Map* make(Machine& m, size_t capacity, bool keeps_insertion_order);
  Map* share(Machine& m) const;

  size_t size() const { return size_; }
  const Entry* find(Machine& m, Value key) const;
  Value get(Machine& m, Value key, Value otherwise = {}) const {
    const Entry* entry = find(m, key);
    return entry != nullptr ? entry->value : otherwise;
  }
  // Returns the earlier value, or null.
  Value put(Machine& m, Value key, Value value);
  Value remove(Machine& m, Value key);
  void clear() { *this = Map(buckets_); }
  // A snapshot.
  std::span<const Entry> ordered(Machine& m) const;

  explicit Map(uint32_t buckets) : buckets_(buckets) {}

 private:
  static constexpr size_t kSearchedInTurn = 8;

  void move_to(Machine& m, size_t capacity);
  uint32_t& index_slot(Machine& m, Value key) const;

  Entry* entries_ = nullptr;   // In insertion order.
  uint32_t* index_ = nullptr;  // Open addressing; a position in entries_ plus one. Null if small.
  uint32_t index_mask_ = 0;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;  // 0 while the entries are shared.
  uint32_t buckets_;       // The size of Java's table; 0 for insertion order.
};

// Both ends are included, and it may run downwards.
struct Range {
  int64_t from;
  int64_t to;

  uint64_t size() const {
    return static_cast<uint64_t>(std::max(from, to)) - std::min(from, to) + 1;
  }
  bool has_ints() const {
    return from == static_cast<int32_t>(from) && to == static_cast<int32_t>(to);
  }
  Value at(uint64_t index) const {
    return Value::make(has_ints() ? Kind::kInt : Kind::kLong,
                       from <= to ? from + index : from - index);
  }
};

inline List& list_of(Value value) { return *value.pointer<List>(); }
inline Map& map_of(Value value) { return *value.pointer<Map>(); }

inline size_t checked_index(int64_t index, size_t size) {
  if (static_cast<size_t>(index) >= size)
    fail("position {} is not within the {} items", index, size);
  return index;
}

// Walks a collection, or the values of a map, by position.
class Items {
 public:
  Items(Machine& m, Value collection);

  uint64_t size() const { return size_; }
  Value operator[](uint64_t index) const {
    if (!collection_.in(kLists)) return other_at(index);
    const auto items = list_of(collection_).items();
    if (items.size() != size_) fail("the list was changed during a loop over it");
    return items[index];
  }

 private:
  Value other_at(uint64_t index) const;

  Value collection_;
  std::span<const Entry> entries_;
  uint64_t size_;
};

// Of a collection or a map.
uint64_t item_count(Value collection);
bool collection_has(Machine& m, Value collection, Value item);
bool collection_has_all(Machine& m, Value collection, Value items);

}  // namespace penstock::script
