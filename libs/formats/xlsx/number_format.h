#pragma once

#include <string>

#include "base/bytes.h"

namespace penstock::formats::xlsx {

// What a cell's format says about the number in it.
struct NumberFormat {
  // By its id, and its code if the workbook defines one.
  static NumberFormat of(int id, std::string_view code);

  // Appends the number as a cell of CSV. False if the text is no number.
  bool append(std::string_view stored, bool counts_from_1904, ByteBuffer& out) const;

  bool has_date = false;
  bool has_time = false;
  bool is_duration = false;
  size_t digits = 0;  // It is a code, such as a postcode, that is shown with zeros in front.
};

// The days since 1899-12-30, as Excel counts them from March 1900.
constexpr int kDayOf1970 = 25'569;

}  // namespace penstock::formats::xlsx
