#include "formats/text_encoders.h"

#include <algorithm>
#include <span>

#include "base/text.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text_encoders.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::formats::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using record::Cell;

constexpr size_t kSlack = kStride + 16;  // Room for a stride's overshoot and the punctuation.
constexpr hn::CappedTag<uint8_t, kStride> kTag;
using Bytes = hn::Vec<decltype(kTag)>;

// Copies a cell in whole strides, and says whether it has a special byte.
template <class IsSpecial>
HWY_INLINE bool copy_and_test(char* to, Cell cell, const IsSpecial& is_special) {
  uint64_t found = 0;
  size_t at = 0;
  do {
    const char* from = cell.data + at;
    const size_t size = std::min<size_t>(cell.size - at, kStride);
    char near_edge[kStride];
    if (HWY_UNLIKELY(!can_read_stride(from))) {
      std::memset(near_edge, 0, kStride);
      copy_bytes(near_edge, {from, size});
      from = near_edge;
    }
    uint64_t bits = 0;
    for (size_t lane = 0; lane < kStride; lane += hn::Lanes(kTag)) {
      const Bytes bytes = hn::LoadU(kTag, reinterpret_cast<const uint8_t*>(from) + lane);
      hn::StoreU(bytes, kTag, reinterpret_cast<uint8_t*>(to) + at + lane);
      uint64_t part = 0;
      hn::StoreMaskBits(kTag, is_special(bytes), reinterpret_cast<uint8_t*>(&part));
      bits |= part << lane;
    }
    found |= bits & ((1ULL << size) - 1);
    at += kStride;
  } while (at < cell.size);
  return found != 0;
}

HWY_INLINE auto equals(Bytes bytes, char wanted) { return hn::Eq(bytes, hn::Set(kTag, wanted)); }

struct IsQuote {
  HWY_INLINE auto operator()(Bytes bytes) const { return equals(bytes, '"'); }
};
struct NeedsQuotes {
  char delimiter;
  HWY_INLINE auto operator()(Bytes bytes) const {
    return hn::Or(hn::Or(equals(bytes, delimiter), equals(bytes, '"')),
                  hn::Or(equals(bytes, '\n'), equals(bytes, '\r')));
  }
};
struct NeedsEscape {
  HWY_INLINE auto operator()(Bytes bytes) const {
    return hn::Or(hn::Or(equals(bytes, '\\'), equals(bytes, '"')),
                  equals(hn::And(bytes, hn::Set(kTag, 0xE0)), 0));
  }
};

HWY_INLINE char* write_quoted(char* to, Cell cell) {
  *to++ = '"';
  if (!copy_and_test(to, cell, IsQuote())) {
    to += cell.size;
  } else {
    for (const char c : cell.text()) {
      to[0] = to[1] = c;
      to += c == '"' ? 2 : 1;
    }
  }
  *to++ = '"';
  return to;
}

void write_csv(const record::Selection& rows, CsvStyle style, ByteBuffer& out) {
  const NeedsQuotes needs_quotes{style.delimiter};
  const std::span columns(rows.columns);
  char* to = out.room(0);
  const char* limit = to;
  for (const uint32_t row : rows.rows) {
    size_t bytes = 0;
    for (const Cell* column : columns) {
      const Cell cell = column[row];
      bytes |= cell.size;
      if (const size_t most = 2UL * cell.size + kSlack;
          HWY_UNLIKELY(static_cast<size_t>(limit - to) < most)) {
        out.commit(to);
        to = out.room(most + 8192);
        limit = to + most + 8192;
      }
      // A row that is blank unless it has quotes would not be read back.
      const bool quoted = style.quote_all || copy_and_test(to, cell, needs_quotes) ||
                          (columns.size() == 1 && trim(cell.text()).empty());
      to = quoted ? write_quoted(to, cell) : to + cell.size;
      *to++ = style.delimiter;
    }
    if (HWY_UNLIKELY(bytes == 0 && to[-2] != '"')) to = copy_bytes(to - 1, "\"\",");
    if (style.crlf) (to++)[-1] = '\r';
    to[-1] = '\n';
  }
  out.commit(to);
}

// Each key comes with the punctuation before it.
void write_json(const record::Selection& rows, const std::vector<std::string>& keys, bool as_array,
                ByteBuffer& out) {
  for (const uint32_t row : rows.rows) {
    if (as_array && out.size() > 0) out.append(",\n");
    for (size_t i = 0; i < keys.size(); ++i) {
      const Cell cell = rows.columns[i][row];
      char* to = copy_bytes(out.room(keys[i].size() + cell.size + kSlack), keys[i]);
      *to = '"';
      if (!cell.has_value()) {
        out.commit(copy_bytes(to, "null"));
      } else if (cell.is_json()) {
        out.commit(copy_bytes(to, cell.text()));
      } else if (!copy_and_test(to + 1, cell, NeedsEscape())) {
        to[cell.size + 1] = '"';
        out.commit(to + cell.size + 2);
      } else {
        out.commit(to);
        append_json_string(out, cell.text());
      }
    }
    out.append(as_array ? "}" : "}\n");
  }
}

}  // namespace penstock::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock::formats {

HWY_EXPORT(write_csv);
HWY_EXPORT(write_json);

namespace {

class CsvEncoder final : public Encoder {
 public:
  CsvEncoder(std::vector<std::string> names, CsvStyle style)
      : names_(std::move(names)), style_(style) {}

  Frame frame() const override {
    if (!style_.header) return {};
    std::vector<record::Cell> cells;
    for (const std::string& name : names_) cells.push_back(record::Cell::of(name));
    record::Selection header{.rows = {0}};
    for (const record::Cell& cell : cells) header.columns.push_back(&cell);
    ByteBuffer head;
    encode(header, head);
    return {.head = std::string(head.view())};
  }
  void encode(const record::Selection& rows, ByteBuffer& out) const override {
    HWY_DYNAMIC_DISPATCH(write_csv)(rows, style_, out);
  }

 private:
  std::vector<std::string> names_;
  CsvStyle style_;
};

class JsonEncoder final : public Encoder {
 public:
  JsonEncoder(const std::vector<std::string>& names, bool as_array) : as_array_(as_array) {
    for (const std::string& name : names)
      keys_.push_back((keys_.empty() ? "{" : ",") + json_string(name) + ":");
  }

  Frame frame() const override { return as_array_ ? Frame{"[\n", ",\n", "\n]\n"} : Frame(); }
  void encode(const record::Selection& rows, ByteBuffer& out) const override {
    HWY_DYNAMIC_DISPATCH(write_json)(rows, keys_, as_array_, out);
  }

 private:
  std::vector<std::string> keys_;
  bool as_array_;
};

}  // namespace

std::unique_ptr<Encoder> make_csv_encoder(const std::vector<std::string>& names, CsvStyle style) {
  return std::make_unique<CsvEncoder>(names, style);
}
std::unique_ptr<Encoder> make_json_encoder(const std::vector<std::string>& names, bool as_array) {
  return std::make_unique<JsonEncoder>(names, as_array);
}

}  // namespace penstock::formats
#endif
