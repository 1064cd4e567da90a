#include "base/bytes.h"

#include <algorithm>
#include <charconv>

#include "base/digits.h"

namespace penstock {

void ByteBuffer::grow(size_t more) {
  capacity_ = std::max({size_ + more, capacity_ * 2, size_t{256}});
  auto bigger = std::make_unique_for_overwrite<char[]>(capacity_);
  copy_bytes(bigger.get(), view());
  data_ = std::move(bigger);
}

void ByteBuffer::append_digits(uint64_t number, int width) {
  constexpr size_t kMaxDigits = 20;
  char* start = room(kMaxDigits);
  if (width == 2 && number < 100) {
    start[0] = static_cast<char>('0' + number / 10);
    start[1] = static_cast<char>('0' + number % 10);
    size_ += 2;
    return;
  }
  if (number < 100'000'000 && width <= 8) {
    const uint64_t digits = spread_digits(number);
    const int count = std::max(8 - std::countr_zero(digits | 1ULL << 56) / 8, width);
    const uint64_t text = (digits | kEachByte * '0') >> (64 - 8 * count);
    std::memcpy(start, &text, sizeof(text));
    size_ += count;
    return;
  }
  const size_t before = size_;
  commit(std::to_chars(start, start + kMaxDigits, number).ptr);
  const int missing = width - static_cast<int>(size_ - before);
  if (missing > 0) insert(before, '0', missing);
}

void ByteBuffer::append_number(int64_t number, int width) {
  if (number < 0) push('-');
  append_digits(number < 0 ? -static_cast<uint64_t>(number) : number, width);
}

void ByteBuffer::insert(size_t at, char byte, size_t count) {
  if (count == 0) return;
  room(count + 2 * kStride);
  if (count <= kStride && size_ - at <= kStride) {
    copy_stride(data() + at + count, data() + at);
    for (size_t i = 0; i < count; ++i) data()[at + i] = byte;
  } else {
    std::memmove(data() + at + count, data() + at, size_ - at);
    std::memset(data() + at, byte, count);
  }
  size_ += count;
}

}  // namespace penstock
