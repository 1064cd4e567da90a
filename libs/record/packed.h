#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/text.h"
#include "record/cell.h"

// Rows between Penstock's own parts: cell after cell, each as four bytes of size and kind, then its
// text. Null, empty and unset stay apart.
namespace penstock::record {

constexpr size_t kMaxCellBytes = (128 << 20) - 1;

inline void pack(Cell cell, ByteBuffer& out) {
  const uint32_t head =
      cell.size << 5 | (cell.declared ? 16 : 0) | static_cast<uint32_t>(cell.kind);
  char* to = out.room(sizeof(head) + cell.size + kStride);
  std::memcpy(to, &head, sizeof(head));
  out.commit(copy_loosely(to + sizeof(head), cell.text()));
}

inline Cell unpack(const char*& from) {
  const auto head = load<uint32_t>(from);
  const Cell cell{from + sizeof(head), head >> 5, static_cast<CellKind>(head & 15),
                  (head & 16) != 0};
  from = cell.data + cell.size;
  return cell;
}

inline std::string pack_all(std::span<const Cell> cells) {
  thread_local ByteBuffer out;
  out.clear();
  for (const Cell cell : cells) pack(cell, out);
  return std::string(out.view());
}

inline std::vector<Cell> unpack_all(std::string_view bytes) {
  std::vector<Cell> cells;
  for (const char* next = bytes.data(); next < bytes.data() + bytes.size();)
    cells.push_back(unpack(next));
  return cells;
}

// A cell of kind kRows: the number of columns, their names, then the rows, all packed.
class NestedRows {
 public:
  static void pack_names(const std::vector<std::string>& names, ByteBuffer& out) {
    pack(Cell::of(std::to_string(names.size())), out);
    for (const std::string& name : names) pack(Cell::of(name), out);
  }

  explicit NestedRows(Cell cell)
      : cells_(unpack_all(cell.text())),
        width_(parse_integer<size_t>(cells_.at(0).text()).value()) {}

  std::span<const Cell> names() const { return std::span(cells_).subspan(1, width_); }
  size_t size() const { return (cells_.size() - 1) / width_ - 1; }
  std::span<const Cell> operator[](size_t row) const {
    return std::span(cells_).subspan(1 + (row + 1) * width_, width_);
  }

 private:
  std::vector<Cell> cells_;
  size_t width_;
};

}  // namespace penstock::record
