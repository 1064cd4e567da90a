#include "datetime/civil.h"

namespace penstock::datetime {
namespace {

// Years are counted from March here, which puts the leap day last.
constexpr int64_t kDaysPerEra = 146'097;
constexpr int64_t kDaysTo1970 = 719'468;
constexpr int64_t kFarDays = 400 * kMaxYear;

int64_t epoch_day_of(int64_t year, int month, int day) {
  year -= month <= 2 ? 1 : 0;
  const int64_t era = floor_div(year, 400);
  const auto year_of_era = static_cast<uint32_t>(year - era * 400);
  const uint32_t day_of_year = (153U * (month > 2 ? month - 3 : month + 9) + 2) / 5 + day - 1;
  return era * kDaysPerEra + (year_of_era * 365 + year_of_era / 4 - year_of_era / 100) +
         day_of_year - kDaysTo1970;
}

// The epoch day on which week 1 of the period that opens on `first` starts.
int64_t first_week_start(const WeekRule& rule, int64_t first) {
  const int64_t anchor = first + rule.minimal_days - 1;
  return anchor - floor_mod(anchor + 4 - rule.first_day, 7);
}

int64_t year_start(const WeekRule& rule, int64_t year) {
  return first_week_start(rule, epoch_day_of(year, 1, 1));
}

}  // namespace

int64_t Date::epoch_day() const { return epoch_day_of(year, month, day); }

int Date::day_of_year() const { return static_cast<int>(epoch_day() - epoch_day_of(year, 1, 0)); }

std::optional<Date> Date::of_epoch_day(int64_t days) {
  if (days < -kFarDays || days > kFarDays) return std::nullopt;
  const int64_t era = floor_div(days + kDaysTo1970, kDaysPerEra);
  const auto in_era = static_cast<uint32_t>(days + kDaysTo1970 - era * kDaysPerEra);
  const uint32_t year = (in_era - in_era / 1460 + in_era / 36'524 - in_era / 146'096) / 365;
  const uint32_t in_year = in_era - (365 * year + year / 4 - year / 100);
  const uint32_t month = (5 * in_year + 2) / 153;
  return of(era * 400 + year + (month >= 10 ? 1 : 0), month < 10 ? month + 3 : month - 9,
            in_year - (153 * month + 2) / 5 + 1);
}

std::optional<Date> Date::of_year_day(int64_t year, int64_t day) {
  if (!of(year, 1, 1) || day < 1 || day > days_in_year(year)) return std::nullopt;
  return of_epoch_day(epoch_day_of(year, 1, 0) + day);
}

std::optional<Date> Date::plus_days(int64_t days) const {
  if (days < -2 * kFarDays || days > 2 * kFarDays) return std::nullopt;
  if (day + days >= 1 && day + days <= 28) return of(year, month, day + days);
  return of_epoch_day(epoch_day() + days);
}

std::optional<Date> Date::plus_months(int64_t months) const {
  if (months < -kFarDays || months > kFarDays) return std::nullopt;
  const int64_t total = epoch_month() + months;
  return clamped(floor_div(total, 12), floor_mod(total, 12) + 1, day);
}

std::optional<DateTime> DateTime::of_seconds(int64_t seconds, int64_t nanos) {
  const auto date = Date::of_epoch_day(floor_div(seconds, kSecondsPerDay));
  if (!date) return std::nullopt;
  return DateTime{*date, floor_mod(seconds, kSecondsPerDay) * kNanosPerSecond + nanos};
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
