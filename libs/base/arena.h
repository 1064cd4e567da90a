#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/bytes.h"

namespace penstock {

// Memory that is taken piece by piece and given back all at once. It runs no destructors.
// A stride past the latest allocation may be overwritten.
class Arena {
 public:
  // Thrown when the arena would pass the limit given to reset().
  struct Exhausted {};

  Arena();

  char* allocate(size_t size) {
    if (size > static_cast<size_t>(end_ - top_)) [[unlikely]] {
      add_block(size);
    }
    char* start = top_;
    top_ += size;
    return start;
  }

  template <class T>
  T* allocate_array(size_t count) {
    static_assert(alignof(T) <= 8 && std::is_trivially_destructible_v<T>);
    // Blocks end on a multiple of 8, so this never passes the end.
    top_ += -reinterpret_cast<uintptr_t>(top_) & 7;
    return reinterpret_cast<T*>(allocate(count * sizeof(T)));
  }

  template <class T>
  T* make(const T& value) {
    return new (allocate_array<T>(1)) T(value);
  }

  std::string_view copy(std::string_view text) {
    char* start = allocate(text.size());
    copy_loosely(start, text);
    return {start, text.size()};
  }

  // Grows the latest allocation, if `end` is its end and the block has room.
  char* extend(const char* end, size_t size) {
    return end == top_ && size <= static_cast<size_t>(end_ - top_) ? allocate(size) : nullptr;
  }

  void reset(size_t limit_bytes = SIZE_MAX) {
    if (blocks_.size() > 1) [[unlikely]] {
      shrink();
    }
    top_ = blocks_.front().get();
    limit_bytes_ = limit_bytes;
  }

  void raise_limit(size_t bytes) { limit_bytes_ += bytes; }
  // How much more may be allocated.
  size_t available() const { return limit_bytes_ - std::min(limit_bytes_, held_bytes_); }

 private:
  void add_block(size_t size);
  void shrink();

  char* top_ = nullptr;
  char* end_ = nullptr;
  std::vector<std::unique_ptr<char[]>> blocks_;
  size_t held_bytes_ = 0;
  size_t limit_bytes_ = SIZE_MAX;
};

}  // namespace penstock
