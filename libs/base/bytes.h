#pragma once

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

// Equality without the call to memcmp for short texts.
inline bool same_bytes(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size > 16) return a == b;
  const auto ends_match = [&]<class Word>(Word) {
    const size_t tail = size - sizeof(Word);
    return ((load<Word>(a.data()) ^ load<Word>(b.data())) |
            (load<Word>(a.data() + tail) ^ load<Word>(b.data() + tail))) == 0;
  };
  if (size >= 8) return ends_match(uint64_t{});
  if (size >= 4) return ends_match(uint32_t{});
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a.back() == b.back());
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

  void append(std::string_view text) { commit(copy_bytes(room(text.size()), text)); }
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
