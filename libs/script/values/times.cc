#include "script/values/times.h"

#include "datetime/iso.h"
#include "script/values/numbers.h"
#include "script/values/objects.h"
#include "script/values/strings.h"

namespace penstock::script {

using datetime::DateTime;
using datetime::Moment;

Moment moment_of(Value value) {
  if (value.in(kZonedTimes)) {
    Moment moment = Moment::of(zoned_of(value));
    if (value.is(Kind::kOffsetDateTime)) moment.zone = nullptr;
    return moment;
  }
  if (value.is(Kind::kInstant)) return {};
  return {
      .local = local_of(value), .has_date = value.in(kWithDate), .has_time = value.in(kWithTime)};
}

Value checked_value_of(Machine& m, Kind kind, const Moment& moment) {
  const auto require = [kind](bool present, const char* part) {
    if (!present) fail("a {} needs {}", class_name(kind), part);
  };
  require(moment.has_date || kind == Kind::kTime, "a year, a month and a day");
  require(moment.has_time || kind == Kind::kDate, "a time of day");
  if (kind == Kind::kDate || kind == Kind::kTime || kind == Kind::kDateTime)
    return local_value(kind, moment.local);
  require(moment.offset || moment.zone, "an offset or a zone");
  const datetime::ZonedTime time = in_range(moment.zoned());
  return kind == Kind::kInstant ? seconds_value(kind, time.instant()) : zoned_value(m, time, kind);
}

void append_temporal(ByteBuffer& out, Value value) {
  static constexpr std::array kMonths{"JANUARY",   "FEBRUARY", "MARCH",    "APRIL",
                                      "MAY",       "JUNE",     "JULY",     "AUGUST",
                                      "SEPTEMBER", "OCTOBER",  "NOVEMBER", "DECEMBER"};
  static constexpr std::array kDays{"MONDAY", "TUESDAY",  "WEDNESDAY", "THURSDAY",
                                    "FRIDAY", "SATURDAY", "SUNDAY"};
  switch (value.kind()) {
    case Kind::kDate:
      return datetime::append_date(out, local_of(value).date);
    case Kind::kTime:
      return datetime::append_time(out, value.integer());
    case Kind::kDateTime:
      return datetime::append_date_time(out, local_of(value));
    case Kind::kDuration:
      return datetime::append_duration(out, seconds_of(value));
    case Kind::kPeriod:
      return datetime::append_period(out, period_of(value));
    case Kind::kMonth:
      return out.append(kMonths.at(value.integer() - 1));
    case Kind::kWeekday:
      return out.append(kDays.at(value.integer() - 1));
    case Kind::kZone:
      return out.append(value.pointer<const datetime::Zone>()->id());
    case Kind::kFormatter:
      return out.append(value.pointer<const Formatter>()->pattern->text());
    case Kind::kInstant:
      datetime::append_date_time(
          out, in_range(DateTime::of_seconds(value.integer(), value.extra())), true);
      return out.push('Z');
    default:
      const datetime::ZonedTime& time = zoned_of(value);
      datetime::append_date_time(out, time.local);
      datetime::append_offset(out, time.offset);
      if (time.zone->is_offset()) return;
      out.push('[');
      out.append(time.zone->id());
      out.push(']');
  }
}

int32_t compare_temporals(Value left, Value right) {
  if (left.in(kinds(Kind::kMonth, Kind::kWeekday)))
    return static_cast<int32_t>(left.integer() - right.integer());
  if (left.in(kZonedTimes | kinds(Kind::kInstant, Kind::kDuration))) {
    const datetime::Seconds a = seconds_of(left);
    const datetime::Seconds b = seconds_of(right);
    if (a.seconds != b.seconds) return three_way(a.seconds, b.seconds);
    if (a.nanos != b.nanos || !left.in(kZonedTimes)) return a.nanos - b.nanos;
  }
  const DateTime a = local_of(left);
  const DateTime b = local_of(right);
  if (a.date.year != b.date.year) return a.date.year - b.date.year;
  if (a.date.month != b.date.month) return a.date.month - b.date.month;
  if (a.date.day != b.date.day) return a.date.day - b.date.day;
  if (a != b || !left.in(kZonedTimes)) return three_way(a.nano_of_day, b.nano_of_day);
  return compare_texts(Value::of_text(zoned_of(left).zone->id()),
                       Value::of_text(zoned_of(right).zone->id()));
}

}  // namespace penstock::script
