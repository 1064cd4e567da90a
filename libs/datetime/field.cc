#include "datetime/field.h"

namespace penstock::datetime {

using enum Field;

int64_t derived_field_value(const DateTime& local, Field field) {
  constexpr int64_t kModifiedJulianDayOf1970 = 40'587;
  const Date date = local.date;
  const int64_t hour = local.nano_of_day / kNanosPerHour;
  switch (field) {
    case kEra:
      return date.year > 0 ? 1 : 0;
    case kCentury:
      return std::abs(date.year) / 100;
    case kYear:
      return date.year;
    case kUsWeekYear:
      return kUsWeeks.week_year(date);
    case kIsoWeekYear:
      return kIsoWeeks.week_year(date);
    case kQuarter:
      return (date.month + 2) / 3;
    case kUsWeek:
      return kUsWeeks.week_of_year(date);
    case kIsoWeek:
      return kIsoWeeks.week_of_year(date);
    case kWeekOfMonth:
      return kUsWeeks.week_of_month(date);
    case kWeekdayInMonth:
      return (date.day + 6) / 7;
    case kAlignedWeekday:
      return (date.day + 6) % 7 + 1;
    case kDayOfYear:
      return date.day_of_year();
    case kWeekday:
      return date.day_of_week();
    case kUsWeekday:
      return kUsWeeks.day_number(date);
    case kModifiedJulianDay:
      return date.epoch_day() + kModifiedJulianDayOf1970;
    case kAmPm:
      return hour / 12;
    case kClockHour:
      return hour == 0 ? 24 : hour;
    case kHourOfAmPm:
      return hour % 12;
    case kClockHourOfAmPm:
      return (hour + 11) % 12 + 1;
    case kMilli:
      return local.nanos() / kNanosPerMilli;
    case kNano:
      return local.nanos();
    case kMilliOfDay:
      return local.nano_of_day / kNanosPerMilli;
    default:
      return local.nano_of_day;
  }
}

namespace {

// Combines fields into a Moment, noting which it has used so that the rest can be checked.
class Resolver {
 public:
  Resolver(const ParsedFields& fields, Dialect dialect)
      : fields_(fields), dialect_(dialect), unused_(fields.present) {}

  std::optional<Moment> resolve() {
    moment_.offset = fields_.offset;
    moment_.zone = fields_.zone;
    if ((fields_.present & kDateFields) != 0) resolve_date();
    if ((fields_.present & ~kDateFields) != 0) resolve_time();
    if (joda()) moment_.has_date = moment_.has_time = true;
    if (!valid_ || (!joda() && !unused_fields_agree())) return std::nullopt;
    if (moment_.local.nano_of_day == kNanosPerDay) {
      moment_.local.nano_of_day = 0;
      set_date(moment_.local.date.plus_days(1), moment_.has_date);
    }
    return valid_ ? std::optional(moment_) : std::nullopt;
  }

 private:
  bool joda() const { return dialect_ == Dialect::kJoda; }
  bool smart() const { return dialect_ == Dialect::kJavaTime; }
  bool has(Field field) const { return fields_.has(field); }

  int64_t take(Field field, int64_t least, int64_t most) {
    if (!has(field)) return least;
    unused_ &= ~bit_of(field);
    const int64_t value = fields_.get(field);
    if (value >= least && value <= most) return value;
    valid_ = false;
    return least;
  }

  void set_date(std::optional<Date> date, bool known = true) {
    valid_ = valid_ && date;
    moment_.has_date = known;
    if (date) moment_.local.date = *date;
  }

  std::optional<int64_t> take_year() {
    if (has(kYear)) return take(kYear, -kMaxYear, kMaxYear);
    if (has(kYearOfEra)) {
      const int64_t year = take(kYearOfEra, 1, kMaxYear);
      return fields_.get(kEra, 1) == 1 ? year : 1 - year;
    }
    if (!joda()) return std::nullopt;
    return has(kMonth) || has(kDay) || has(kDayOfYear) ? 2000 : 1970;
  }

  void resolve_date() {
    const auto year = take_year();
    if (has(kIsoWeekYear) || has(kIsoWeek)) {
      set_date(kIsoWeeks.date_of(fields_.get(kIsoWeekYear, *year), take(kIsoWeek, 1, 53),
                                 take(kWeekday, 1, 7)));
      valid_ = valid_ && kIsoWeeks.week_of_year(moment_.local.date) == fields_.get(kIsoWeek, 1);
    } else if (year && has(kDayOfYear)) {
      set_date(Date::of_year_day(*year, take(kDayOfYear, 1, 366)));
    } else if (year && (!smart() || (has(kMonth) && has(kDay)))) {
      const int64_t month = has(kMonth) ? take(kMonth, 1, 12) : take(kQuarter, 1, 4) * 3 - 2;
      const int64_t day = take(kDay, 1, 31);
      set_date(smart() ? Date::clamped(*year, month, day) : Date::of(*year, month, day));
    } else if (has(kUsWeekYear) && has(kUsWeek) && (has(kUsWeekday) || has(kWeekday))) {
      const int64_t day = has(kUsWeekday) ? take(kUsWeekday, 1, 7) : take(kWeekday, 1, 7) % 7 + 1;
      set_date(kUsWeeks.date_of(fields_.get(kUsWeekYear), fields_.get(kUsWeek), day));
    } else if (has(kModifiedJulianDay)) {
      const int64_t of_1970 = field_value({}, kModifiedJulianDay);
      set_date(Date::of_epoch_day(fields_.get(kModifiedJulianDay) - of_1970));
    }
    if (joda() && has(kWeekday)) {  // Joda moves to that day of the week instead of checking it.
      set_date(
          moment_.local.date.plus_days(take(kWeekday, 1, 7) - moment_.local.date.day_of_week()));
    }
  }

  std::optional<int64_t> take_hour() {
    if (has(kHour)) return take(kHour, 0, smart() ? 24 : 23);
    if (has(kClockHour)) return take(kClockHour, smart() ? 0 : 1, 24) % 24;
    const bool twelve_hours = has(kHourOfAmPm) || has(kClockHourOfAmPm);
    if (!joda() && !(twelve_hours && has(kAmPm))) {
      // A mapping must not pass off "03:15" as the morning.
      valid_ = valid_ && (smart() || !twelve_hours);
      return std::nullopt;
    }
    const int64_t hour = has(kClockHourOfAmPm) ? take(kClockHourOfAmPm, smart() ? 0 : 1, 12) % 12
                                               : take(kHourOfAmPm, 0, 11);
    return take(kAmPm, 0, 1) * 12 + hour;
  }

  void resolve_time() {
    int64_t& time = moment_.local.nano_of_day;
    if (has(kNanoOfDay)) {
      time = take(kNanoOfDay, 0, kNanosPerDay - 1);
    } else if (has(kMilliOfDay)) {
      time = take(kMilliOfDay, 0, kSecondsPerDay * 1000 - 1) * kNanosPerMilli;
    } else {
      const auto hour = take_hour();
      const bool has_hole = (has(kSecond) && !has(kMinute)) || (has(kNano) && !has(kSecond));
      if (!hour || (has_hole && !joda())) return;
      time = *hour * kNanosPerHour + take(kMinute, 0, 59) * kNanosPerMinute +
             take(kSecond, 0, 59) * kNanosPerSecond + take(kNano, 0, kNanosPerSecond - 1);
      valid_ = valid_ && time <= kNanosPerDay;
    }
    moment_.has_time = true;
  }

  bool unused_fields_agree() const {
    for (uint32_t rest = unused_; rest != 0; rest &= rest - 1) {
      const auto field = static_cast<Field>(std::countr_zero(rest));
      const bool known = is_date_field(field) ? moment_.has_date : moment_.has_time;
      if (known && field_value(moment_.local, field) != fields_.get(field)) return false;
    }
    return true;
  }

  const ParsedFields& fields_;
  Dialect dialect_;
  uint32_t unused_;
  bool valid_ = true;
  Moment moment_;
};

}  // namespace

[[gnu::flatten]] std::optional<Moment> resolve(const ParsedFields& fields, Dialect dialect) {
  return Resolver(fields, dialect).resolve();
}

}  // namespace penstock::datetime
