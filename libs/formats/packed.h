#pragma once

#include <memory>
#include <span>

#include "formats/format.h"

// Rows between Penstock's own parts: cell after cell, each as four bytes of size and kind, then its
// text. Null, empty and unset stay apart.
namespace penstock::formats {

inline void pack(record::Cell cell, ByteBuffer& out) {
  const uint32_t head = cell.size << 4 | static_cast<uint32_t>(cell.kind);
  char* to = out.room(sizeof(head) + cell.size);
  std::memcpy(to, &head, sizeof(head));
  out.commit(copy_bytes(to + sizeof(head), cell.text()));
}

inline record::Cell unpack(const char*& from) {
  const auto head = load<uint32_t>(from);
  const record::Cell cell{from + sizeof(head), head >> 4, static_cast<record::CellKind>(head & 15)};
  from = cell.data + cell.size;
  return cell;
}

std::string pack_all(std::span<const record::Cell> cells);
std::vector<record::Cell> unpack_all(std::string_view bytes);

std::unique_ptr<Decoder> make_packed_decoder(size_t columns);
std::unique_ptr<Encoder> make_packed_encoder();

}  // namespace penstock::formats
