#include "datetime/civil.h"

namespace penstock::datetime {
namespace {

// The epoch day on which week 1 of the period that opens on `first` starts.
int64_t first_week_start(const WeekRule& rule, int64_t first) {
  const int64_t anchor = first + rule.minimal_days - 1;
  return anchor - floor_mod(anchor + 4 - rule.first_day, 7);
}

int64_t year_start(const WeekRule& rule, int64_t year) {
  return first_week_start(rule, epoch_day_of(year, 1, 1));
}

}  // namespace

int Date::day_of_year() const { return static_cast<int>(epoch_day() - epoch_day_of(year, 1, 0)); }

std::optional<Date> Date::of_year_day(int64_t year, int64_t day) {
  if (!of(year, 1, 1) || day < 1 || day > days_in_year(year)) return std::nullopt;
  return of_epoch_day(epoch_day_of(year, 1, 0) + day);
}

std::optional<Seconds> Seconds::of_nanos(__int128 total) {
  // 128-bit division is a library call, and few lengths of time need it.
  if (const auto small = static_cast<int64_t>(total); small == total) {
    return Seconds{floor_div(small, kNanosPerSecond),
                   static_cast<int32_t>(floor_mod(small, kNanosPerSecond))};
  }
  const __int128 seconds = floor_div(total, kNanosPerSecond);
  if (seconds != static_cast<int64_t>(seconds)) return std::nullopt;
  return Seconds{static_cast<int64_t>(seconds),
                 static_cast<int32_t>(total - seconds * kNanosPerSecond)};
}

int64_t WeekRule::week_year(Date date) const {
  const int64_t day = date.epoch_day();
  if (day < year_start(*this, date.year)) return date.year - 1;
  return day < year_start(*this, date.year + 1) ? date.year : date.year + 1;
}

int WeekRule::week_of_year(Date date) const {
  return static_cast<int>((date.epoch_day() - year_start(*this, week_year(date))) / 7) + 1;
}

int WeekRule::week_of_month(Date date) const {
  const int64_t start = first_week_start(*this, date.epoch_day() - date.day + 1);
  return static_cast<int>(floor_div(date.epoch_day() - start, 7)) + 1;
}

std::optional<Date> WeekRule::date_of(int64_t week_year, int64_t week, int64_t day_number) const {
  if (!Date::of(week_year, 1, 1) || week < 1 || week > 53 || day_number < 1 || day_number > 7) {
    return std::nullopt;
  }
  return Date::of_epoch_day(year_start(*this, week_year) + (week - 1) * 7 + day_number - 1);
}

}  // namespace penstock::datetime
