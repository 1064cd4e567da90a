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
    uint64_t inside = in_quotes_;
    uint64_t after_closer = after_closer_;
    while (quotes != 0) {
      inside = running_parity(quotes) ^ in_quotes_;
      after_closer = (quotes & ~inside) << 1 | after_closer_;
      const uint64_t inch_marks = quotes & inside & ~cell_starts & ~after_closer;
      if (HWY_LIKELY(inch_marks == 0)) break;
      quotes ^= inch_marks & -inch_marks;
      inside = in_quotes_;
      after_closer = after_closer_;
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
    HWY_UNROLL(6)
    for (int step = 0; step < 6; ++step) bits ^= bits << (1 << step);
    return bits;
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

void find(std::string_view text, Dialect dialect, size_t least_bytes, Structure& structure) {
  Scanner scanner(text, dialect);
  structure.rows.clear();
  uint32_t count = 0;
  for (size_t at = 0; at < text.size() && (at < least_bytes || structure.rows.empty());
       at += kBlockBytes) {
    if (HWY_UNLIKELY(structure.marks.size() < count + kBlockBytes))
      structure.marks.resize(2 * (count + kBlockBytes));
    const Block block = scanner.read(at);
    uint64_t marks = block.separators | block.row_ends;
    for (uint64_t ends = block.row_ends; ends != 0; ends &= ends - 1) {
      const uint64_t end = ends & -ends;
      structure.rows.push_back({count + __builtin_popcountll(marks & (end - 1)),
                                (block.record_ends & end) != 0, (block.careful_ends & end) != 0});
    }
    uint32_t* next = structure.marks.data() + count;
    count += __builtin_popcountll(marks);
    // Writing a few too many is cheaper than a branch for each.
    do {
      HWY_UNROLL(8)
      for (int i = 0; i < 8; ++i, marks &= marks - 1)
        *next++ = at + __builtin_ctzll(marks | 1ULL << 63);
    } while (marks != 0);
  }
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
