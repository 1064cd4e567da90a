#pragma once

#include <cstdint>
#include <string_view>

namespace penstock::record {

// Every value travels as text, so none is rounded or reformatted on its way. The kind says what
// the text stands for.
enum class CellKind : uint8_t {
  kUnset,  // Leave the target's value alone.
  kNull,
  kText,
  kInteger,   // Digits, after an optional minus.
  kDecimal,   // A JSON number.
  kBoolean,   // true or false.
  kDate,      // ISO 8601.
  kDateTime,  // ISO 8601, with or without an offset.
  kBinary,    // Base64.
  kRows,      // Child rows; see NestedRows.
  kJson,      // An array or an object, as JSON.
};

// A view of one value. It owns nothing: the bytes are in a chunk, an arena or a plan.
struct Cell {
  const char* data = "";
  uint32_t size = 0;
  CellKind kind = CellKind::kUnset;
  bool declared = false;  // The connection has declared its type. Otherwise scripts see a text.

  static Cell of(std::string_view text, CellKind kind = CellKind::kText) {
    return {text.data(), static_cast<uint32_t>(text.size()), kind};
  }
  static constexpr Cell null() { return {.kind = CellKind::kNull}; }

  std::string_view text() const { return {data, size}; }
  // Whether its text can stand in JSON as it is.
  bool is_json() const {
    return (kind >= CellKind::kInteger && kind <= CellKind::kBoolean) || kind == CellKind::kJson;
  }
  bool has_value() const { return kind > CellKind::kNull; }
};

}  // namespace penstock::record
