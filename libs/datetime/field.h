#pragma once

#include <array>
#include <bit>

#include "datetime/moment.h"

namespace penstock::datetime {

// The numbers that a pattern letter can stand for: first those of a date, then those of a time.
enum class Field : uint8_t {
  kEra,
  kCentury,
  kYear,
  kYearOfEra,
  kUsWeekYear,
  kIsoWeekYear,
  kQuarter,
  kMonth,
  kUsWeek,
  kIsoWeek,
  kWeekOfMonth,
  kWeekdayInMonth,
  kAlignedWeekday,
  kDayOfYear,
  kDay,
  kWeekday,
  kUsWeekday,
  kModifiedJulianDay,
  kAmPm,
  kHour,
  kClockHour,
  kHourOfAmPm,
  kClockHourOfAmPm,
  kMinute,
  kSecond,
  kMilli,
  kNano,
  kMilliOfDay,
  kNanoOfDay,
  kCount,
};

constexpr bool is_date_field(Field field) { return field < Field::kAmPm; }
constexpr uint32_t bit_of(Field field) { return 1U << static_cast<int>(field); }
constexpr uint32_t kDateFields = bit_of(Field::kAmPm) - 1;

int64_t derived_field_value(const DateTime& local, Field field);
inline int64_t field_value(const DateTime& local, Field field) {
  switch (field) {
    case Field::kYearOfEra:
      return local.date.year > 0 ? local.date.year : 1 - local.date.year;
    case Field::kMonth:
      return local.date.month;
    case Field::kDay:
      return local.date.day;
    case Field::kHour:
      return local.nano_of_day / kNanosPerHour;
    case Field::kMinute:
      return local.nano_of_day / kNanosPerMinute % 60;
    case Field::kSecond:
      return local.nano_of_day / kNanosPerSecond % 60;
    default:
      return derived_field_value(local, field);
  }
}

// The libraries whose patterns users bring. They differ in letters and in what they accept.
enum class Dialect {
  kJavaTime,
  kJoda,
  kSimple,   // SimpleDateFormat; it only prints.
  kMapping,  // java.time's letters; any letter case and digit count, but no impossible date.
};

// The fields read from a text, before they are combined.
struct ParsedFields {
  uint32_t present = 0;
  std::array<int64_t, static_cast<int>(Field::kCount)> values;
  std::optional<int32_t> offset;
  const Zone* zone = nullptr;

  bool has(Field field) const { return (present & bit_of(field)) != 0; }
  int64_t get(Field field, int64_t otherwise = 0) const {
    return has(field) ? values[static_cast<int>(field)] : otherwise;
  }
  // False if the field already has another value.
  bool set(Field field, int64_t value) {
    if (get(field, value) != value) return false;
    present |= bit_of(field);
    values[static_cast<int>(field)] = value;
    return true;
  }
};

// Combines the fields. Nothing if one is out of range or they contradict each other.
std::optional<Moment> resolve(const ParsedFields& fields, Dialect dialect);

}  // namespace penstock::datetime
