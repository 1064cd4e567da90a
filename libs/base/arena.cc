#include "base/arena.h"

#include <algorithm>

namespace penstock {
namespace {
constexpr size_t kBlockBytes = 64 << 10;
}

Arena::Arena() { add_block(0); }

void Arena::add_block(size_t size) {
  if (size > available()) throw Exhausted{};
  // Spare room in proportion keeps a text that grows by extend() linear.
  const size_t wanted = std::min(size + size / 2, available());
  const size_t bytes = std::max(kBlockBytes, (wanted + 7) & ~size_t{7});
  top_ = blocks_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes + kStride)).get();
  end_ = top_ + bytes;
  held_bytes_ += bytes;
}

void Arena::shrink() {
  blocks_.resize(1);
  end_ = blocks_.front().get() + kBlockBytes;
  held_bytes_ = kBlockBytes;
}

}  // namespace penstock
