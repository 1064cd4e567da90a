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

// These two have no branches, which dates in no order would defeat.
constexpr bool is_leap_year(int64_t year) { return (year & (year % 25 == 0 ? 15 : 3)) == 0; }
constexpr int days_in_month(int64_t year, int64_t month) {
  constexpr uint32_t kDaysPast28 = 0x3BBEECC;  // Two bits a month.
  return 28 + static_cast<int>(kDaysPast28 >> (2 * month) & 3) +
         (static_cast<int>(month == 2) & static_cast<int>(is_leap_year(year)));
}
constexpr int days_in_year(int64_t year) { return is_leap_year(year) ? 366 : 365; }

struct Date {
  int32_t year = 1970;
  uint16_t month = 1;
  uint16_t day = 1;

  static constexpr std::optional<Date> of(int64_t year, int64_t month, int64_t day) {
    if (year < -kMaxYear || year > kMaxYear || month < 1 || month > 12 || day < 1 ||
        day > days_in_month(year, month)) {
      return std::nullopt;
    }
    return Date{static_cast<int32_t>(year), static_cast<uint16_t>(month),
                static_cast<uint16_t>(day)};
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

// These are inline because a Date that is returned through memory stalls the processor.

// Years are counted from March here, which puts the leap day last.
constexpr int64_t kDaysPerEra = 146'097;
constexpr int64_t kDaysTo1970 = 719'468;
constexpr int64_t kFarDays = 400 * kMaxYear;

inline int64_t epoch_day_of(int64_t year, int month, int day) {
  const int wraps = (18 - month) / 16;  // For January and February.
  year -= wraps;
  const int64_t era = floor_div(year, 400);
  const auto year_of_era = static_cast<uint32_t>(year - era * 400);
  const uint32_t day_of_year = (153U * (month - 3 + 12 * wraps) + 2) / 5 + day - 1;
  return era * kDaysPerEra + (year_of_era * 365 + year_of_era / 4 - year_of_era / 100) +
         day_of_year - kDaysTo1970;
}

inline int64_t Date::epoch_day() const { return epoch_day_of(year, month, day); }

[[gnu::always_inline]] inline std::optional<Date> Date::of_epoch_day(int64_t days) {
  if (days < -kFarDays || days > kFarDays) return std::nullopt;
  const int64_t era = floor_div(days + kDaysTo1970, kDaysPerEra);
  const auto in_era = static_cast<uint32_t>(days + kDaysTo1970 - era * kDaysPerEra);
  const uint32_t year = (in_era - in_era / 1460 + in_era / 36'524 - in_era / 146'096) / 365;
  const uint32_t in_year = in_era - (365 * year + year / 4 - year / 100);
  const uint32_t month = (5 * in_year + 2) / 153;
  const uint32_t wraps = (month + 6) / 16;  // For January and February.
  const int64_t full_year = era * 400 + year + wraps;
  if (full_year < -kMaxYear || full_year > kMaxYear) return std::nullopt;
  return Date{static_cast<int32_t>(full_year), static_cast<uint16_t>(month + 3 - 12 * wraps),
              static_cast<uint16_t>(in_year - (153 * month + 2) / 5 + 1)};
}

[[gnu::always_inline]] inline std::optional<Date> Date::plus_days(int64_t days) const {
  if (days < -2 * kFarDays || days > 2 * kFarDays) return std::nullopt;
  if (days == 0) return *this;
  return of_epoch_day(epoch_day() + days);
}

[[gnu::always_inline]] inline std::optional<Date> Date::plus_months(int64_t months) const {
  if (months < -kFarDays || months > kFarDays) return std::nullopt;
  const int64_t total = epoch_month() + months;
  return clamped(floor_div(total, 12), floor_mod(total, 12) + 1, day);
}

[[gnu::always_inline]] inline std::optional<DateTime> DateTime::of_seconds(int64_t seconds,
                                                                           int64_t nanos) {
  const auto date = Date::of_epoch_day(floor_div(seconds, kSecondsPerDay));
  if (!date) return std::nullopt;
  return DateTime{*date, floor_mod(seconds, kSecondsPerDay) * kNanosPerSecond + nanos};
}

}  // namespace penstock::datetime
