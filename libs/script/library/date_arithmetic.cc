#include "script/library/time_bindings.h"
#include "script/values/objects.h"

// The plus, minus and with methods of java.time.
namespace penstock::script {
namespace {

using enum Kind;
using namespace datetime;  // NOLINT(google-build-using-namespace)
using Wide = __int128;

[[gnu::always_inline]] inline Value with_date(Machine& m, Value time, std::optional<Date> date) {
  return with_local(m, time, {in_range(date), local_of(time).nano_of_day});
}

Value plus_period(Machine& m, Value time, Wide months, Wide days) {
  if (months != 0 && !time.in(kWithDate)) fail("{} has no months", describe(m, time));
  if (days != 0 && time.is(kTime)) fail("{} has no days", describe(m, time));
  if (!time.in(kWithDate)) return plus_nanos(m, time, days * kNanosPerDay);
  const Date date = local_of(time).date;
  return with_date(m, time,
                   (months == 0 ? date : in_range(date.plus_months(exactly<int64_t>(months))))
                       .plus_days(exactly<int64_t>(days)));
}

// As TemporalAdjuster: `time` with the parts that `part` has.
Value adjust(Machine& m, Value time, Value part) {
  if (part.kind() == time.kind()) return part;
  if (time.is(kInstant) || (!time.in(kWithDate) && !part.is(kTime)) ||
      (!time.in(kWithTime) && part.in(kWithTime))) {
    fail("{} cannot take its parts from {}", describe(m, time), describe(m, part));
  }
  const DateTime local = local_of(time);
  if (part.is(kMonth))
    return with_date(m, time, Date::clamped(local.date.year, part.integer(), local.date.day));
  if (part.is(kWeekday))
    return with_date(m, time, local.date.plus_days(part.integer() - local.date.day_of_week()));
  return with_local(m, time,
                    {(part.in(kWithDate) ? local_of(part) : local).date,
                     (part.in(kWithTime) ? local_of(part) : local).nano_of_day});
}

template <Kind kKind>
void add_steps(Library& library, const std::string& verb, int64_t sign) {
  using Same = Is<kKind>;
  constexpr bool kHasDate = (kinds(kKind) & kWithDate) != 0;
  if constexpr (kHasDate) {
    for (const auto& [unit, months, days] :
         {std::tuple{"Years", 12, 0}, {"Months", 1, 0}, {"Weeks", 0, 7}, {"Days", 0, 1}}) {
      library.add(verb + unit,
                  [by_months = months * sign, by_days = days * sign](Machine& m, Same time,
                                                                     int64_t count) -> Same {
                    return plus_period(m, time, Wide{count} * by_months, Wide{count} * by_days);
                  });
    }
  }
  for (const auto& [unit, nanos, owners] :
       {std::tuple{"Days", kNanosPerDay, kinds(kDuration)},
        {"Hours", kNanosPerHour, kWithTime | kinds(kDuration)},
        {"Minutes", kNanosPerMinute, kWithTime | kinds(kDuration)},
        {"Seconds", kNanosPerSecond, ~kinds(kDate)},
        {"Millis", kNanosPerMilli, kinds(kInstant, kDuration)},
        {"Nanos", 1, ~kinds(kDate)}}) {
    if ((owners & kinds(kKind)) == 0) continue;
    library.add(verb + unit, [by = nanos * sign](Machine& m, Same time, int64_t count) -> Same {
      return plus_nanos(m, time, Wide{count} * by);
    });
  }
}

void add_setters(Library& library) {
  const auto add_date_setter = [&](const char* name, std::optional<Date> (*set)(Date, int32_t)) {
    library.add(name, [set](Machine& m, WithDate time, int32_t value) -> WithDate {
      return with_date(m, time, set(local_of(time).date, value));
    });
  };
  add_date_setter(".withYear", [](Date date, int32_t year) {
    return Date::clamped(year, date.month, date.day);
  });
  add_date_setter(".withMonth", [](Date date, int32_t month) {
    return Date::clamped(date.year, month, date.day);
  });
  add_date_setter(".withDayOfMonth",
                  [](Date date, int32_t day) { return Date::of(date.year, date.month, day); });
  add_date_setter(".withDayOfYear",
                  [](Date date, int32_t day) { return Date::of_year_day(date.year, day); });
  for (const auto& [name, nanos, values] : {std::tuple{".withHour", kNanosPerHour, 24L},
                                            {".withMinute", kNanosPerMinute, 60},
                                            {".withSecond", kNanosPerSecond, 60},
                                            {".withNano", 1, kNanosPerSecond}}) {
    library.add(
        name, [unit = nanos, count = values](Machine& m, WithTime time, int32_t value) -> WithTime {
          DateTime local = local_of(time);
          local.nano_of_day +=
              (checked_field("value", value, 0, count - 1) - local.nano_of_day / unit % count) *
              unit;
          return with_local(m, time, local);
        });
  }
  using Adjuster = Is<kDate, kTime, kDateTime, kMonth, kWeekday>;
  library.add(".with", [](Machine& m, Temporal time, Adjuster part) -> Temporal {
    return adjust(m, time, part);
  });
  library.add(".adjustInto", [](Machine& m, Adjuster part, Temporal time) -> Temporal {
    return adjust(m, time, part);
  });
}

}  // namespace

Value plus_nanos(Machine& m, Value time, __int128 nanos) {
  if (time.is(kDate) && nanos != 0) fail("{} has no time of day", describe(m, time));
  if (time.in(kinds(kTime, kDate)))
    return with_local(m, time,
                      {local_of(time).date, floor_mod(time.integer() + nanos, kNanosPerDay)});
  const Seconds start = time.is(kDateTime)
                            ? Seconds{local_of(time).seconds(), local_of(time).nanos()}
                            : seconds_of(time);
  const Seconds end = in_range(Seconds::of_nanos(start.total_nanos() + nanos));
  if (time.is(kDateTime))
    return local_value(kDateTime, in_range(DateTime::of_seconds(end.seconds, end.nanos)));
  if (!time.in(kZonedTimes)) return seconds_value(time.kind(), end);
  return zoned_value(m, in_range(ZonedTime::of_instant(end, zoned_of(time).zone)), time.kind());
}

void add_date_arithmetic(Library& library) {
  for (const int64_t sign : {1, -1}) {
    const std::string verb = sign > 0 ? ".plus" : ".minus";
    for (const auto add :
         {add_steps<kDate>, add_steps<kDateTime>, add_steps<kZonedDateTime>, add_steps<kTime>,
          add_steps<kOffsetDateTime>, add_steps<kInstant>, add_steps<kDuration>}) {
      add(library, verb, sign);
    }
    using Movable = Of<kTemporals | kinds(kDuration)>;
    library.add(verb, [sign](Machine& m, Movable time, Seconds by) -> Movable {
      return plus_nanos(m, time, by.total_nanos() * sign);
    });
    library.add(verb, [sign](Machine& m, Temporal time, Period by) -> Temporal {
      return plus_period(m, time, by.total_months() * sign, by.days * sign);
    });
    const char* reversed = sign > 0 ? ".addTo" : ".subtractFrom";
    library.add(reversed, [sign](Machine& m, Seconds by, Temporal time) -> Temporal {
      return plus_nanos(m, time, by.total_nanos() * sign);
    });
    library.add(reversed, [sign](Machine& m, Period by, Temporal time) -> Temporal {
      return plus_period(m, time, by.total_months() * sign, by.days * sign);
    });
  }
  add_setters(library);
}

}  // namespace penstock::script
