#include "formats/csv/scanner.h"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/scanner.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::formats::csv::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kBlockBytes = 64;

// One bit for each byte of a block.
struct Block {
  uint64_t separators;  // Outside quotes, as are the next two.
  uint64_t row_ends;
  uint64_t record_ends;
  uint64_t careful_ends;
  uint64_t line_ends;  // Within quotes too.
};

HWY_INLINE uint64_t bits_of(const char* block, char wanted) {
  const hn::CappedTag<uint8_t, kBlockBytes> d;
  uint64_t bits = 0;
  HWY_UNROLL(4)
  for (size_t at = 0; at < kBlockBytes; at += hn::Lanes(d)) {
    uint64_t part = 0;
    hn::StoreMaskBits(
        d, hn::Eq(hn::LoadU(d, reinterpret_cast<const uint8_t*>(block) + at), hn::Set(d, wanted)),
        reinterpret_cast<uint8_t*>(&part));
    bits |= part << at;
  }
  return bits;
}

class Scanner {
 public:
  HWY_INLINE Scanner(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  // Blocks must be read in order.
  HWY_INLINE Block read(size_t at) {
    const char* bytes = text_.data() + at;
    __builtin_prefetch(bytes + 32 * kBlockBytes);  // Another core has just read the chunk.
    char padded[kBlockBytes];
    if (HWY_UNLIKELY(text_.size() - at < kBlockBytes)) {
      std::memset(padded, 0, kBlockBytes);
      bytes = static_cast<char*>(std::memcpy(padded, bytes, text_.size() - at));
    }
    const uint64_t delimiters = bits_of(bytes, dialect_.delimiter);
    const uint64_t returns = bits_of(bytes, '\r');
    const uint64_t breaks = returns | bits_of(bytes, '\n');
    const uint64_t spaces = bits_of(bytes, ' ');

    uint64_t before_cell = delimiters | breaks;
    if (dialect_.space_after_delimiter) before_cell |= spaces & shift(delimiters, after_delimiter_);
    const uint64_t cell_starts = shift(before_cell, at_cell_start_);

    uint64_t quotes = bits_of(bytes, '"');
    uint64_t inside = 0;
    uint64_t after_closer = 0;
    while (true) {
      inside = running_parity(quotes) ^ in_quotes_;
      after_closer = (quotes & ~inside) << 1 | after_closer_;
      const uint64_t inch_marks = quotes & inside & ~cell_starts & ~after_closer;
      if (HWY_LIKELY(inch_marks == 0)) break;
      quotes ^= inch_marks & -inch_marks;
    }
    in_quotes_ = static_cast<int64_t>(inside) >> 63;
    after_closer_ = (quotes & ~inside) >> 63;

    const uint64_t line_ends = returns | (breaks & ~shift(returns, after_return_));
    const uint64_t row_ends = line_ends & ~inside;
    const uint64_t plain = delimiters | breaks;
    return {.separators = delimiters & ~inside,
            .row_ends = row_ends,
            .record_ends = ends_after(~(plain | spaces), row_ends, has_content_),
            .careful_ends = ends_after(after_closer & ~plain, row_ends, needs_care_),
            .line_ends = line_ends};
  }

 private:
  // Moves each bit to the next byte.
  static HWY_INLINE uint64_t shift(uint64_t bits, uint64_t& carry) {
    const uint64_t moved = bits << 1 | carry;
    carry = bits >> 63;
    return moved;
  }

  static HWY_INLINE uint64_t running_parity(uint64_t bits) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_SSE4
    const hn::Full128<uint64_t> d;
    return hn::GetLane(hn::CLMulLower(hn::Set(d, bits), hn::Set(d, ~uint64_t{0})));
#else
    for (int step = 0; step < 6; ++step) bits ^= bits << (1 << step);
    return bits;
#endif
  }

  // Those `ends` whose row has one of `marks`: adding carries a mark along to the next end.
  static HWY_INLINE uint64_t ends_after(uint64_t marks, uint64_t ends, uint64_t& carry) {
    uint64_t sum = 0;
    const bool over = __builtin_add_overflow(~ends, marks, &sum);
    carry = (__builtin_add_overflow(sum, carry, &sum) || over) ? 1 : 0;
    return sum & ends;
  }

  std::string_view text_;
  Dialect dialect_;
  uint64_t in_quotes_ = 0;  // All ones or all zeros.
  uint64_t at_cell_start_ = 1;
  uint64_t after_delimiter_ = 0;
  uint64_t after_closer_ = 0;
  uint64_t after_return_ = 0;
  uint64_t has_content_ = 0;
  uint64_t needs_care_ = 0;
};

void cut(std::string_view text, Dialect dialect, Cut& result) {
  Scanner scanner(text, dialect);
  Cut found;
  for (size_t at = 0; at < text.size(); at += kBlockBytes) {
    const Block block = scanner.read(at);
    found.records += __builtin_popcountll(block.record_ends);
    found.lines += __builtin_popcountll(block.line_ends);
    const size_t end = at + kBlockBytes - __builtin_clzll(block.row_ends | 1);
    found.bytes = block.row_ends != 0 ? end : found.bytes;
  }
  result = found;
}

// May write a block's worth, whatever the number of bits.
HWY_INLINE void write_offsets(uint64_t bits, uint32_t base, uint32_t* to) {
#if HWY_TARGET == HWY_AVX3
  const hn::ScalableTag<uint32_t> d;
  HWY_UNROLL(4)
  for (uint32_t lane = 0; lane < kBlockBytes; lane += 16, bits >>= 16) {
    const auto mask = hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
    hn::StoreU(hn::Compress(hn::Add(hn::Iota(d, lane), hn::Set(d, base)), mask), d, to);
    to += __builtin_popcount(bits & 0xFFFF);
  }
#else
  do {
    HWY_UNROLL(12)
    for (int i = 0; i < 12; ++i, bits &= bits - 1) *to++ = base + std::countr_zero(bits);
  } while (bits != 0);
#endif
}

void find(std::string_view text, Dialect dialect, size_t least_bytes, Structure& structure) {
  Scanner scanner(text, dialect);
  uint32_t marks_found = 0;
  uint32_t rows_found = 0;
  for (size_t at = 0; at < text.size() && (at < least_bytes || rows_found == 0);
       at += kBlockBytes) {
    if (HWY_UNLIKELY(structure.marks.size() < marks_found + 2 * kBlockBytes))
      structure.marks.resize(2 * (marks_found + 2 * kBlockBytes));
    if (HWY_UNLIKELY(structure.rows.size() < rows_found + kBlockBytes))
      structure.rows.resize(2 * (rows_found + kBlockBytes));
    const Block block = scanner.read(at);
    uint64_t marks = block.separators | block.row_ends;
    // Writing a few entries too many is cheaper than a branch for each.
    uint64_t ends = block.row_ends;
    do {
      const uint64_t end = ends & -ends;
      structure.rows[rows_found] = {marks_found + __builtin_popcountll(marks & (end - 1)),
                                    (block.record_ends & end) != 0,
                                    (block.careful_ends & end) != 0};
      rows_found += end != 0 ? 1 : 0;
      ends ^= end;
    } while (ends != 0);
    uint32_t* next = structure.marks.data() + marks_found;
    marks_found += __builtin_popcountll(marks);
    write_offsets(marks, at, next);
  }
  structure.row_count = rows_found;
}

}  // namespace penstock::formats::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock::formats::csv {

HWY_EXPORT(cut);
HWY_EXPORT(find);

Cut cut_rows(std::string_view text, Dialect dialect, bool more_follows) {
  const std::string_view scanned =
      text.substr(0, text.size() - (more_follows && text.ends_with('\r') ? 1 : 0));
  Cut result;
  HWY_DYNAMIC_DISPATCH(cut)(scanned, dialect, result);
  if (result.bytes > 0 && text.substr(result.bytes - 1).starts_with("\r\n")) ++result.bytes;
  result.lines -= count_lines(scanned.substr(result.bytes));
  return result;
}

void find_structure(std::string_view text, Dialect dialect, size_t least_bytes,
                    Structure& structure) {
  HWY_DYNAMIC_DISPATCH(find)(text, dialect, least_bytes, structure);
}

int64_t count_lines(std::string_view text) {
  int64_t lines = 0;
  char before = 0;
  for (const char c : text) {
    lines += c == '\r' || (c == '\n' && before != '\r') ? 1 : 0;
    before = c;
  }
  return lines;
}

}  // namespace penstock::formats::csv
#endif
