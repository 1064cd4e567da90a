#pragma once

#include <vector>

#include "base/arena.h"
#include "base/identity.h"
#include "record/packed.h"

namespace penstock::delivery {

// The latest row written under each key, so that an exact repeat needs no call. Keys and rows are
// known by their hashes. Losing an entry costs a call, never correctness.
class Repeats {
 public:
  void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[key & (slots_.size() - 1)]); }

  // The packed results of that write, or null. Any other row under the key is forgotten.
  const char* find(uint64_t key, std::span<const record::Cell> row) {
    Slot& slot = slot_for(key);
    if (slot.results == nullptr || slot.row != hash_of(row)) return slot.results = nullptr;
    ++hits_;
    return slot.results;
  }

  void put(uint64_t key, std::span<const record::Cell> row, std::span<const record::Cell> results) {
    if (2 * used_ >= slots_.size()) grow();
    Slot& slot = slot_for(key);
    used_ += slot.key == 0 ? 1 : 0;
    const uint64_t hash = hash_of(row);
    slot = {key, hash, results.empty() ? "" : arena_.copy(pack(results)).data()};
    bytes_ += results.empty() ? 0 : packed_.size();
  }

  bool is_full() const { return used_ >= kMostKeys || bytes_ >= kMostResultBytes; }
  // A source whose keys hardly repeat is not worth the effort.
  bool has_paid_off() const { return hits_ * 20 > used_; }
  void clear() {
    slots_ = std::vector<Slot>(kFewestSlots);
    arena_.reset();
    used_ = bytes_ = hits_ = 0;
  }

 private:
  static constexpr size_t kFewestSlots = 64;
  static constexpr size_t kMostKeys = 100'000;
  static constexpr size_t kMostResultBytes = 8 << 20;
  struct Slot {
    uint64_t key = 0;
    uint64_t row = 0;
    const char* results = nullptr;
  };

  Slot& slot_for(uint64_t key) {
    size_t at = key;
    while (slots_[at &= slots_.size() - 1].key != key && slots_[at].key != 0) ++at;
    return slots_[at];
  }
  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.key != 0) slot_for(slot.key) = slot;
    }
  }
  std::string_view pack(std::span<const record::Cell> cells) {
    packed_.clear();
    for (const record::Cell cell : cells) record::pack(cell, packed_);
    return packed_.view();
  }
  uint64_t hash_of(std::span<const record::Cell> row) { return hash_bytes(pack(row)); }

  std::vector<Slot> slots_{kFewestSlots};
  Arena arena_;
  ByteBuffer packed_;
  size_t used_ = 0;
  size_t bytes_ = 0;
  size_t hits_ = 0;
};

}  // namespace penstock::delivery
