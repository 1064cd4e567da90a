#include "script/values/collections.h"

#include <algorithm>

#include "script/values/objects.h"

namespace penstock::script {

List* List::make(Machine& m, size_t capacity) {
  List* list = m.arena.make(List());
  list->items_ = m.arena.allocate_array<Value>(capacity);
  list->capacity_ = capacity;
  return list;
}

List* List::share(Machine& m) const {
  List* copy = m.arena.make(*this);
  copy->capacity_ = 0;
  return copy;
}

void List::move_to(Machine& m, size_t capacity) {
  auto* moved = m.arena.allocate_array<Value>(capacity);
  std::copy_n(items_, size_, moved);
  items_ = moved;
  capacity_ = capacity;
}

Value List::replace(Machine& m, size_t index, Value item) {
  if (capacity_ == 0) move_to(m, size_);
  return std::exchange(items_[index], item);
}

void List::insert(Machine& m, size_t index, Value item) {
  m.spend_on_bytes((size_ - index) * 4);
  push(m, item);
  std::rotate(items_ + index, items_ + size_ - 1, items_ + size_);
}

Value List::erase(Machine& m, size_t index) {
  m.spend_on_bytes((size_ - index) * 4);
  const Value erased = replace(m, index, {});
  std::copy(items_ + index + 1, items_ + size_, items_ + index);
  --size_;
  return erased;
}

Map* Map::make(Machine& m, size_t capacity, bool keeps_insertion_order) {
  return m.arena.make(Map(keeps_insertion_order ? 0 : std::bit_ceil(capacity)));
}

Map* Map::share(Machine& m) const {
  Map* copy = m.arena.make(*this);
  copy->capacity_ = 0;
  return copy;
}

uint32_t& Map::index_slot(Machine& m, Value key) const {
  uint32_t at = (static_cast<uint32_t>(hash_code(m, key)) * 0x9E3779B97F4A7C15) >> 32;
  for (;; ++at) {
    uint32_t& slot = index_[at & index_mask_];
    if (slot == 0 || java_equals(m, entries_[slot - 1].key, key)) return slot;
    m.spend(1);
  }
}

const Entry* Map::find(Machine& m, Value key) const {
  if (index_ != nullptr) {
    const uint32_t slot = index_slot(m, key);
    return slot == 0 ? nullptr : &entries_[slot - 1];
  }
  if (key.is(Kind::kText)) {
    // Few keys are texts of that size, and finding them takes no branch.
    uint32_t candidates = 0;
    for (uint32_t i = 0; i < size_; ++i) {
      const Value other = entries_[i].key;
      const bool alike = ((other.meta ^ key.meta) & ~Value::kFlagBits) == 0;
      candidates |= static_cast<uint32_t>(alike) << i;
    }
    for (; candidates != 0; candidates &= candidates - 1) {
      const Entry& entry = entries_[std::countr_zero(candidates)];
      if (java_equals(m, entry.key, key)) return &entry;
    }
    return nullptr;
  }
  for (const Entry& entry : std::span(entries_, size_)) {
    if (java_equals(m, entry.key, key)) return &entry;
  }
  return nullptr;
}

void Map::move_to(Machine& m, size_t capacity) {
  auto* moved = m.arena.allocate_array<Entry>(capacity);
  std::copy_n(entries_, size_, moved);
  entries_ = moved;
  capacity_ = capacity;
  index_ = nullptr;
  if (capacity <= kSearchedInTurn) return;
  const size_t slots = std::bit_ceil(capacity * 2);
  index_ = m.arena.allocate_array<uint32_t>(slots);
  index_mask_ = slots - 1;
  std::fill_n(index_, slots, 0);
  for (uint32_t i = 0; i < size_; ++i) index_slot(m, entries_[i].key) = i + 1;
}

Value Map::put(Machine& m, Value key, Value value) {
  if (size_ >= capacity_) move_to(m, std::max<size_t>(size_t{size_} * 2, kSearchedInTurn));
  if (const Entry* known = find(m, key))
    return std::exchange(entries_[known - entries_].value, value);
  if (index_ != nullptr) index_slot(m, key) = size_ + 1;
  entries_[size_++] = {key, value};
  if (size_ > uint64_t{buckets_} * 3 / 4) buckets_ *= 2;
  return {};
}

Value Map::remove(Machine& m, Value key) {
  const Entry* known = find(m, key);
  if (known == nullptr) return {};
  const Value removed = known->value;
  const size_t position = known - entries_;
  if (capacity_ == 0) move_to(m, size_);
  m.spend(size_ / 4);
  std::copy(entries_ + position + 1, entries_ + size_, entries_ + position);
  --size_;
  if (index_ != nullptr) {
    std::fill_n(index_, index_mask_ + 1, 0);
    for (uint32_t i = 0; i < size_; ++i) index_slot(m, entries_[i].key) = i + 1;
  }
  return removed;
}

std::span<const Entry> Map::ordered(Machine& m) const {
  m.spend(size_ / 4);
  auto* ordered = m.arena.allocate_array<Entry>(size_);
  auto* places = m.arena.allocate_array<uint64_t>(size_);
  for (uint32_t i = 0; i < size_; ++i) {
    const uint32_t hash = buckets_ == 0 ? 0 : hash_code(m, entries_[i].key);
    places[i] = uint64_t{(hash ^ (hash >> 16)) & (buckets_ - 1)} << 32 | i;
  }
  std::sort(places, places + size_);
  for (uint32_t i = 0; i < size_; ++i) ordered[i] = entries_[static_cast<uint32_t>(places[i])];
  return {ordered, size_};
}

Items::Items(Machine& m, Value collection)
    : collection_(collection), size_(item_count(collection)) {
  if (collection.in(kinds(Kind::kSet, Kind::kMap))) entries_ = map_of(collection).ordered(m);
}

Value Items::other_at(uint64_t index) const {
  switch (collection_.kind()) {
    case Kind::kRange:
      return collection_.pointer<const Range>()->at(index);
    case Kind::kBytes:
      return Value::make(Kind::kByte, static_cast<int8_t>(collection_.text()[index]));
    case Kind::kSet:
      return entries_[index].key;
    default:
      return entries_[index].value;
  }
}

uint64_t item_count(Value collection) {
  if (collection.in(kLists)) return list_of(collection).size();
  if (collection.is(Kind::kRange)) return collection.pointer<const Range>()->size();
  return collection.is(Kind::kBytes) ? collection.extra() : map_of(collection).size();
}

bool collection_has(Machine& m, Value collection, Value item) {
  if (collection.is(Kind::kSet)) return map_of(collection).find(m, item) != nullptr;
  if (collection.is(Kind::kRange)) {
    if (!item.in(kNumbers)) return false;
    const auto [low, high] =
        std::minmax(collection.pointer<const Range>()->from, collection.pointer<const Range>()->to);
    const int64_t number = long_value(m, item);
    return number >= low && number <= high;
  }
  const Items items(m, collection);
  m.spend(static_cast<int64_t>(items.size() / 4));
  for (uint64_t i = 0; i < items.size(); ++i) {
    if (java_equals(m, items[i], item)) return true;
  }
  return false;
}

bool collection_has_all(Machine& m, Value collection, Value items) {
  const Items each(m, items);
  for (uint64_t i = 0; i < each.size(); ++i) {
    m.spend(1);
    if (!collection_has(m, collection, each[i])) return false;
  }
  return true;
}

}  // namespace penstock::script
