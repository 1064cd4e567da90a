#include <chrono>

#include "script/library/time_bindings.h"
#include "script/values/objects.h"

// Making, reading and converting java.time's dates and times.
namespace penstock::script {
namespace {

using enum Kind;
using namespace datetime;  // NOLINT(google-build-using-namespace)
using MonthNumber = Of<kInts | kinds(kMonth)>;

Date date_of(int32_t year, Value month, int32_t day) {
  const auto date = Date::of(year, month.integer(), day);
  if (!date) fail("year {}, month {}, day {} is not a date", year, month.integer(), day);
  return *date;
}

// Hour and minute, then perhaps second and nanosecond.
int64_t time_of(Machine& m, Rest parts) {
  std::array<int64_t, 4> values{};
  if (parts.size() < 2 || parts.size() > values.size())
    fail("a time takes an hour, a minute, and perhaps a second and a nanosecond");
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].in(kNumbers) || double_value(m, parts[i]) != int_value(m, parts[i]))
      fail("{} is not a whole number", describe(m, parts[i]));
    values[i] = int_value(m, parts[i]);
  }
  return checked_field("hour", values[0], 0, 23) * kNanosPerHour +
         checked_field("minute", values[1], 0, 59) * kNanosPerMinute +
         checked_field("second", values[2], 0, 59) * kNanosPerSecond +
         checked_field("nanosecond", values[3], 0, kNanosPerSecond - 1);
}

Is<kDate> date_value(std::optional<Date> date) { return local_value(kDate, {in_range(date), 0}); }
Is<kTime> time_value(int64_t nano_of_day) { return local_value(kTime, {{}, nano_of_day}); }
Is<kDateTime> joined(Date date, int64_t nano_of_day) {
  return local_value(kDateTime, {date, nano_of_day});
}
[[gnu::flatten]] Is<kZonedDateTime> placed(Machine& m, DateTime local, const Zone* zone) {
  return zoned_value(m, in_range(ZonedTime::of_local(local, zone)));
}

Value shown_in(Machine& m, Kind kind, Seconds instant, const Zone* zone) {
  return convert_temporal(m, kind, zoned_value(m, in_range(ZonedTime::of_instant(instant, zone))));
}

Seconds now() {
  return *Seconds::of_nanos(
      std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())
          .time_since_epoch()
          .count() *
      1000);
}

template <Kind kKind>
void add_class(Library& library, const std::string& type) {
  library.add(type + ":from", [](Machine& m, Temporal time) -> Is<kKind> {
    return convert_temporal(m, kKind, time);
  });
  library.add(".to" + type,
              [](Machine& m, Of<kZonedTimes | (kKind < kDateTime ? kinds(kDateTime) : 0)> time)
                  -> Is<kKind> { return convert_temporal(m, kKind, time); });
  library.add(type + ":ofInstant",
              [](Machine& m, Is<kInstant> time, const Zone* zone) -> Is<kKind> {
                return shown_in(m, kKind, seconds_of(time), zone);
              });
  library.add_impure(type + ":now", [](Machine& m) -> Is<kKind> {
    return shown_in(m, kKind, now(), Zone::find("UTC"));
  });
  library.add_impure(type + ":now", [](Machine& m, const Zone* zone) -> Is<kKind> {
    return shown_in(m, kKind, now(), zone);
  });
}

void add_makers(Library& library) {
  library.add("LocalDate:of", [](Machine&, int32_t year, MonthNumber month, int32_t day) {
    return date_value(date_of(year, month, day));
  });
  library.add("LocalDate:ofYearDay", [](Machine&, int32_t year, int32_t day) {
    return date_value(Date::of_year_day(year, day));
  });
  library.add("LocalDate:ofEpochDay",
              [](Machine&, int64_t days) { return date_value(Date::of_epoch_day(days)); });
  library.add("LocalTime:of", [](Machine& m, Rest parts) { return time_value(time_of(m, parts)); });
  library.add("LocalTime:ofSecondOfDay", [](Machine&, int64_t second) {
    return time_value(checked_field("second", second, 0, kSecondsPerDay - 1) * kNanosPerSecond);
  });
  library.add("LocalTime:ofNanoOfDay", [](Machine&, int64_t nano) {
    return time_value(checked_field("nanosecond", nano, 0, kNanosPerDay - 1));
  });
  library.add(".atTime", [](Machine&, Is<kDate> date, Is<kTime> time) {
    return joined(local_of(date).date, time.integer());
  });
  library.alias("LocalDateTime:of", ".atTime");
  library.add(".atTime", [](Machine& m, Is<kDate> date, Rest parts) {
    return joined(local_of(date).date, time_of(m, parts));
  });
  library.add(".atDate", [](Machine&, Is<kTime> time, Is<kDate> date) {
    return joined(local_of(date).date, time.integer());
  });
  library.add("LocalDateTime:of",
              [](Machine& m, int32_t year, MonthNumber month, int32_t day, Rest time) {
                return joined(date_of(year, month, day), time_of(m, time));
              });
  library.add("LocalDateTime:ofEpochSecond",
              [](Machine& m, int64_t seconds, int32_t nanos, const Zone* offset) -> Is<kDateTime> {
                return shown_in(m, kDateTime,
                                {seconds, static_cast<int32_t>(checked_field("nanosecond", nanos, 0,
                                                                             kNanosPerSecond - 1))},
                                offset);
              });
  library.add(".atZone", [](Machine& m, Is<kDateTime> local, const Zone* zone) {
    return placed(m, local_of(local), zone);
  });
  library.alias("ZonedDateTime:of", ".atZone");
  library.add("ZonedDateTime:of", [](Machine& m, Is<kDate> date, Is<kTime> time, const Zone* zone) {
    return placed(m, {local_of(date).date, time.integer()}, zone);
  });
  library.add("ZonedDateTime:of",
              [](Machine& m, int32_t year, Of<kInts> month, int32_t day, Rest more) {
                if (more.size() != 5 || !more[4].is(kZone))
                  fail("after the date come an hour, a minute, a second, a nanosecond and a zone");
                return placed(m, {date_of(year, month, day), time_of(m, more.first(4))},
                              more[4].pointer<const Zone>());
              });
  library.add(".atStartOfDay",
              [](Machine&, Is<kDate> date) { return joined(local_of(date).date, 0); });
  library.add(".atStartOfDay", [](Machine& m, Is<kDate> date, const Zone* zone) {
    return placed(m, local_of(date), zone);
  });
  library.add("Instant:ofEpochMilli", [](Machine&, int64_t millis) -> Is<kInstant> {
    return seconds_value(kInstant, Seconds::of_millis(millis));
  });
  library.add("Instant:ofEpochSecond", [](Machine&, int64_t seconds) -> Is<kInstant> {
    return seconds_value(kInstant, {seconds, 0});
  });
  library.add("Instant:ofEpochSecond",
              [](Machine& m, int64_t seconds, int64_t nanos) -> Is<kInstant> {
                return plus_nanos(m, seconds_value(kInstant, {seconds, 0}), nanos);
              });
}

void add_readers(Library& library) {
  const auto add_of_date = [&](const char* name, int (*read)(Date)) {
    library.add(name, [read](Machine&, WithDate time) { return read(local_of(time).date); });
  };
  add_of_date(".getYear", [](Date date) { return date.year; });
  add_of_date(".getMonthValue", [](Date date) -> int { return date.month; });
  add_of_date(".getDayOfMonth", [](Date date) -> int { return date.day; });
  add_of_date(".getDayOfYear", [](Date date) { return date.day_of_year(); });
  library.add(".lengthOfMonth", [](Machine&, Is<kDate> time) {
    return days_in_month(local_of(time).date.year, local_of(time).date.month);
  });
  library.add(".lengthOfYear",
              [](Machine&, Is<kDate> time) { return days_in_year(local_of(time).date.year); });
  library.add(".isLeapYear",
              [](Machine&, Is<kDate> time) { return is_leap_year(local_of(time).date.year); });
  library.add(".toEpochDay",
              [](Machine&, Is<kDate> time) { return local_of(time).date.epoch_day(); });
  library.add(".getMonth", [](Machine&, WithDate time) -> Is<kMonth> {
    return Value::make(kMonth, local_of(time).date.month);
  });
  library.add(".getDayOfWeek", [](Machine&, WithDate time) -> Is<kWeekday> {
    return Value::make(kWeekday, local_of(time).date.day_of_week());
  });
  for (const auto& [name, field] : {std::pair{".getHour", Field::kHour},
                                    {".getMinute", Field::kMinute},
                                    {".getSecond", Field::kSecond},
                                    {".getNano", Field::kNano}}) {
    library.add(name, [wanted = field](Machine&, WithTime time) {
      return static_cast<int32_t>(field_value(local_of(time), wanted));
    });
  }
  library.add(".toSecondOfDay", [](Machine&, Is<kTime> time) {
    return static_cast<int32_t>(time.integer() / kNanosPerSecond);
  });
  library.add(".toNanoOfDay", [](Machine&, Is<kTime> time) { return time.integer(); });
  library.add(".getNano",
              [](Machine&, Is<kInstant, kDuration> time) { return seconds_of(time).nanos; });
  library.add(".getEpochSecond", [](Machine&, Is<kInstant> time) { return time.integer(); });
  library.add(".toEpochSecond", [](Machine&, Zoned time) { return seconds_of(time).seconds; });
  library.add(".toEpochMilli",
              [](Machine&, Is<kInstant> time) { return epoch_millis(seconds_of(time)); });

  for (const auto& [name, order] : {std::pair{".isBefore", -1}, {".isEqual", 0}, {".isAfter", 1}}) {
    library.add(name, [wanted = order](Machine& m, Temporal a, Temporal b) {
      if (a.kind() != b.kind()) fail("cannot compare {} with {}", describe(m, a), describe(m, b));
      return wanted == (a.in(kZonedTimes | kinds(kInstant))
                            ? three_way(seconds_of(a), seconds_of(b))
                            : three_way(local_of(a), local_of(b)));
    });
  }
}

void add_months_and_weekdays(Library& library) {
  using Named = Is<kMonth, kWeekday>;
  using Month = Is<kMonth>;
  constexpr int kLeapYear = 2000;
  library.add(".getValue",
              [](Machine&, Named self) { return static_cast<int32_t>(self.integer()); });
  library.add(".ordinal",
              [](Machine&, Named self) { return static_cast<int32_t>(self.integer() - 1); });
  library.add(".name", [](Machine& m, Named self) -> Text { return to_text(m, self); });
  for (const int sign : {1, -1}) {
    library.add(sign > 0 ? ".plus" : ".minus", [sign](Machine&, Named self, int64_t by) -> Named {
      const int count = self.is(kMonth) ? 12 : 7;
      return Value::make(self.kind(), floor_mod(self.integer() - 1 + by % count * sign, count) + 1);
    });
  }
  library.add(".length", [](Machine&, Month self, bool leap) {
    return days_in_month(kLeapYear + (leap ? 0 : 1), self.integer());
  });
  library.add(".minLength",
              [](Machine&, Month self) { return days_in_month(kLeapYear + 1, self.integer()); });
  library.add(".maxLength",
              [](Machine&, Month self) { return days_in_month(kLeapYear, self.integer()); });
  library.add(".firstDayOfYear", [](Machine&, Month self, bool leap) {
    return date_of(kLeapYear + (leap ? 0 : 1), self, 1).day_of_year();
  });
  library.add(".firstMonthOfQuarter", [](Machine&, Month self) -> Month {
    return Value::make(kMonth, (self.integer() - 1) / 3 * 3 + 1);
  });
}

}  // namespace

Value convert_temporal(Machine& m, Kind kind, Value value) {
  return value.is(kind) ? value : value_of(m, kind, moment_of(value));
}

void add_dates(Library& library) {
  add_class<kDate>(library, "LocalDate");
  add_class<kTime>(library, "LocalTime");
  add_class<kDateTime>(library, "LocalDateTime");
  add_class<kZonedDateTime>(library, "ZonedDateTime");
  add_class<kOffsetDateTime>(library, "OffsetDateTime");
  add_class<kInstant>(library, "Instant");
  add_makers(library);
  add_readers(library);
  add_months_and_weekdays(library);
}

}  // namespace penstock::script
