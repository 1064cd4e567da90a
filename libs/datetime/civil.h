#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>

// The proleptic Gregorian calendar, over the same range of years as java.time.
namespace penstock::datetime {

constexpr int64_t kMaxYear = 999'999'999;
constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kNanosPerMilli = 1'000'000;
constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
constexpr int64_t kNanosPerHour = 60 * kNanosPerMinute;
constexpr int64_t kNanosPerDay = 24 * kNanosPerHour;

// For positive divisors.
template <class Integer>
constexpr Integer floor_div(Integer number, int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}
template <class Integer>
constexpr int64_t floor_mod(Integer number, int64_t divisor) {
  const auto rest = static_cast<int64_t>(number % divisor);
  return rest < 0 ? rest + divisor : rest;
}

constexpr bool is_leap_year(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}
constexpr int days_in_year(int64_t year) { return is_leap_year(year) ? 366 : 365; }
constexpr int days_in_month(int64_t year, int64_t month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return 30 + static_cast<int>((month + month / 8) & 1);
}

struct Date {
  int32_t year = 1970;
  uint8_t month = 1;
  uint8_t day = 1;

  static constexpr std::optional<Date> of(int64_t year, int64_t month, int64_t day) {
    if (year < -kMaxYear || year > kMaxYear || month < 1 || month > 12 || day < 1 ||
        (day > 28 && day > days_in_month(year, month))) {
      return std::nullopt;
    }
    return Date{static_cast<int32_t>(year), static_cast<uint8_t>(month), static_cast<uint8_t>(day)};
  }
  // A day past the month's end becomes its last.
  static constexpr std::optional<Date> clamped(int64_t year, int64_t month, int64_t day) {
    if (month < 1 || month > 12) return std::nullopt;
    return of(year, month, std::min<int64_t>(day, days_in_month(year, month)));
  }
  static std::optional<Date> of_epoch_day(int64_t days);
  static std::optional<Date> of_year_day(int64_t year, int64_t day);

  int64_t epoch_day() const;
  int64_t epoch_month() const { return int64_t{year} * 12 + month - 1; }
  int day_of_year() const;
  // Monday is 1 and Sunday 7.
  int day_of_week() const { return static_cast<int>(floor_mod(epoch_day() + 3, 7)) + 1; }

  std::optional<Date> plus_days(int64_t days) const;
  std::optional<Date> plus_months(int64_t months) const;

  auto operator<=>(const Date&) const = default;
};

struct DateTime {
  Date date;
  int64_t nano_of_day = 0;

  // `seconds` counts from 1970-01-01T00:00 on the same wall clock.
  static std::optional<DateTime> of_seconds(int64_t seconds, int64_t nanos);
  int64_t seconds() const {
    return date.epoch_day() * kSecondsPerDay + nano_of_day / kNanosPerSecond;
  }
  int32_t nanos() const { return static_cast<int32_t>(nano_of_day % kNanosPerSecond); }

  auto operator<=>(const DateTime&) const = default;
};

// A length of time, or a moment as the time since 1970. `nanos` is never negative.
struct Seconds {
  int64_t seconds = 0;
  int32_t nanos = 0;

  static std::optional<Seconds> of_nanos(__int128 total);
  static Seconds of_millis(int64_t millis) { return *of_nanos(__int128{millis} * kNanosPerMilli); }
  __int128 total_nanos() const { return __int128{seconds} * kNanosPerSecond + nanos; }

  auto operator<=>(const Seconds&) const = default;
};

struct Period {
  int32_t years = 0;
  int32_t months = 0;
  int32_t days = 0;

  int64_t total_months() const { return int64_t{years} * 12 + months; }
  bool operator==(const Period&) const = default;
};

// How a culture numbers its weeks.
struct WeekRule {
  int first_day;     // As Date::day_of_week().
  int minimal_days;  // Of the new year, in its first week.

  int day_number(Date date) const { return (date.day_of_week() - first_day + 7) % 7 + 1; }
  int64_t week_year(Date date) const;
  int week_of_year(Date date) const;
  int week_of_month(Date date) const;
  std::optional<Date> date_of(int64_t week_year, int64_t week, int64_t day_number) const;
};
constexpr WeekRule kIsoWeeks{1, 4};
constexpr WeekRule kUsWeeks{7, 1};

}  // namespace penstock::datetime
