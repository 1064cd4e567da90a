#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

namespace penstock {

template <class Word>
inline Word load(const char* from) {
  Word word;
  std::memcpy(&word, from, sizeof(Word));
  return word;
}

// Copies the first and the last `kWidth` bytes, which covers any size up to twice that.
template <size_t kWidth>
inline void copy_ends(char* to, const char* from, size_t size) {
  std::memcpy(to, from, kWidth);
  std::memcpy(to + size - kWidth, from + size - kWidth, kWidth);
}

// memcpy without the call for the short texts that most cells are. Returns the end of the copy.
inline char* copy_bytes(char* to, std::string_view text) {
  const size_t size = text.size();
  if (size > 32) {
    std::memcpy(to, text.data(), size);
  } else if (size >= 16) {
    copy_ends<16>(to, text.data(), size);
  } else if (size >= 8) {
    copy_ends<8>(to, text.data(), size);
  } else if (size >= 4) {
    copy_ends<4>(to, text.data(), size);
  } else if (size > 0) {
    to[0] = text[0];
    to[size / 2] = text[size / 2];
    to[size - 1] = text[size - 1];
  }
  return to + size;
}

// Most texts are short, and a branch on the size of each would often be mispredicted. Reading a
// whole stride instead is harmless while it stays within the text's page of memory.
constexpr size_t kStride = 32;
inline bool can_read_stride([[maybe_unused]] const char* from) {
#ifdef PENSTOCK_SANITIZED
  return false;
#else
  constexpr uintptr_t kPageBytes = 4096;
  // An empty text may point just past the end of a page.
  return (reinterpret_cast<uintptr_t>(from) - 1) % kPageBytes < kPageBytes - kStride;
#endif
}
// Hides from the compiler which object a pointer is into, so that it allows such a read.
inline const char* unbounded(const char* from) {
  asm("" : "+r"(from));
  return from;
}

using HalfStride [[gnu::vector_size(16)]] = uint64_t;

// The two may overlap.
inline void copy_stride(char* to, const char* from) {
  const auto first = load<HalfStride>(from);
  const auto second = load<HalfStride>(from + sizeof(first));
  std::memcpy(to, &first, sizeof(first));
  std::memcpy(to + sizeof(first), &second, sizeof(second));
}

// As copy_bytes, but it may overwrite a stride at `to`.
inline char* copy_loosely(char* to, std::string_view text) {
  if (text.size() > kStride || !can_read_stride(text.data())) return copy_bytes(to, text);
  copy_stride(to, unbounded(text.data()));
  return to + text.size();
}

// Whether any of the first `size` bytes, at most a stride, has one of `bits` set in what
// `load_half` gives for the offsets 0 and 16.
[[gnu::always_inline]] inline bool any_in_stride(size_t size, uint64_t bits,
                                                 const auto& load_half) {
  static constexpr auto kOnesThenZeros = [] {
    std::array<char, 2 * kStride> bytes{};
    for (size_t i = 0; i < kStride; ++i) bytes[i] = '\xFF';
    return bytes;
  }();
  const char* mask = kOnesThenZeros.data() + kStride - size;
  const HalfStride seen =
      (load_half(0) & load<HalfStride>(mask)) | (load_half(16) & load<HalfStride>(mask + 16));
  return ((seen[0] | seen[1]) & bits) != 0;
}

// Equality without the call to memcmp for short texts.
[[gnu::always_inline]] inline bool same_bytes(std::string_view a, std::string_view b) {
  if (a.size() > kStride || !can_read_stride(a.data()) || !can_read_stride(b.data())) return a == b;
  const bool differs = any_in_stride(a.size(), ~uint64_t{0}, [&](size_t at) {
    return load<HalfStride>(unbounded(a.data()) + at) ^ load<HalfStride>(unbounded(b.data()) + at);
  });
  return ((a.size() ^ b.size()) | static_cast<size_t>(differs)) == 0;
}

// A growing run of bytes. Unlike std::string it appends inline and does not zero new room.
class ByteBuffer {
 public:
  // Makes room for `size` more bytes and returns where they go; call commit() with their end.
  char* room(size_t size) {
    if (capacity_ - size_ < size) [[unlikely]] {
      grow(size);
    }
    return data_.get() + size_;
  }
  void commit(const char* end) { size_ = end - data_.get(); }

  void append(std::string_view text) { commit(copy_loosely(room(text.size() + kStride), text)); }
  void push(char byte) {
    *room(1) = byte;
    ++size_;
  }
  void fill(char byte, size_t count) {
    if (count > 0) std::memset(room(count), byte, count);
    size_ += count;
  }
  // Pads with zeros in front to at least `width` digits.
  void append_digits(uint64_t number, int width = 1);
  void append_number(int64_t number, int width = 1);
  void insert(size_t at, char byte, size_t count);

  void truncate(size_t size) { size_ = size; }
  void clear() { size_ = 0; }
  size_t size() const { return size_; }
  char* data() { return data_.get(); }
  std::string_view view() const { return {data_.get(), size_}; }

 private:
  void grow(size_t more);

  std::unique_ptr<char[]> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace penstock
