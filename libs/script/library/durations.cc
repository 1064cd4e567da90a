#include "datetime/iso.h"
#include "script/library/time_bindings.h"
#include "script/values/objects.h"

// Duration and Period.
namespace penstock::script {
namespace {

using enum Kind;
using namespace datetime;  // NOLINT(google-build-using-namespace)
using Wide = __int128;

Is<kDuration> duration(Wide nanos) {
  return seconds_value(kDuration, in_range(Seconds::of_nanos(nanos)));
}

Is<kPeriod> period(Wide years, Wide months, Wide days) {
  return period_value({exactly<int32_t>(years), exactly<int32_t>(months), exactly<int32_t>(days)});
}

Wide position(Value time) {
  if (time.in(kZonedTimes | kinds(kInstant))) return seconds_of(time).total_nanos();
  return Wide{local_of(time).date.epoch_day()} * kNanosPerDay + local_of(time).nano_of_day;
}

Is<kPeriod> period_between(Date from, Date to) {
  int64_t months = to.epoch_month() - from.epoch_month();
  int64_t days = to.day - from.day;
  if (months > 0 && days < 0) {
    days = to.epoch_day() - in_range(from.plus_months(--months)).epoch_day();
  } else if (months < 0 && days > 0) {
    ++months;
    days -= days_in_month(to.year, to.month);
  }
  return period(months / 12, months % 12, days);
}

void add_duration(Library& library) {
  for (const auto& [name, nanos, wraps] : {std::tuple{"Days", kNanosPerDay, 0L},
                                           {"Hours", kNanosPerHour, 24},
                                           {"Minutes", kNanosPerMinute, 60},
                                           {"Seconds", kNanosPerSecond, 60},
                                           {"Millis", kNanosPerMilli, 1000},
                                           {"Nanos", 1, kNanosPerSecond}}) {
    const std::string unit = name;
    library.add("Duration:of" + unit,
                [size = nanos](Machine&, int64_t count) { return duration(Wide{count} * size); });
    library.add(".to" + unit, [size = nanos](Machine&, Seconds self) {
      return size >= kNanosPerSecond ? self.seconds / (size / kNanosPerSecond)
                                     : exactly<int64_t>(self.total_nanos() / size);
    });
    if (wraps == 0) continue;
    library.add(".to" + unit + "Part", [size = nanos, count = wraps](Machine&, Seconds self) {
      return static_cast<int32_t>(size >= kNanosPerSecond
                                      ? self.seconds / (size / kNanosPerSecond) % count
                                      : self.nanos / size);
    });
  }
  library.alias(".toDaysPart", ".toDays");
  library.alias(".getSeconds", ".toSeconds");
  library.add("Duration:ofSeconds", [](Machine&, int64_t seconds, int64_t nanos) {
    return duration(Wide{seconds} * kNanosPerSecond + nanos);
  });
  library.add("Duration:from", [](Machine&, Is<kDuration> self) { return self; });
  library.add("Duration:between",
              [](Machine& m, Of<kWithTime | kinds(kInstant)> from, Temporal to) {
                return duration(position(convert_temporal(m, from.kind(), to)) - position(from));
              });
  library.add("Duration:parse", [](Machine&, std::string_view text) {
    const auto parsed = parse_duration(text);
    if (!parsed) fail("{} is not a duration such as PT1H30M", cite(text));
    return duration(parsed->total_nanos());
  });
  library.add(".isZero", [](Machine&, Seconds self) { return self.total_nanos() == 0; });
  library.add(".isNegative", [](Machine&, Seconds self) { return self.seconds < 0; });
  library.add(".negated", [](Machine&, Seconds self) { return duration(-self.total_nanos()); });
  library.add(".abs", [](Machine&, Seconds self) {
    return duration(self.total_nanos() * (self.seconds < 0 ? -1 : 1));
  });
  library.add(".multipliedBy", [](Machine&, Seconds self, int64_t by) {
    return duration(Wide{exactly<int64_t>(Wide{self.seconds} * by)} * kNanosPerSecond +
                    Wide{self.nanos} * by);
  });
  library.add(".dividedBy", [](Machine&, Seconds self, int64_t by) {
    return duration(self.total_nanos() / divisor(by));
  });
  library.add(".dividedBy", [](Machine&, Seconds self, Seconds by) {
    return exactly<int64_t>(self.total_nanos() / divisor(by.total_nanos()));
  });
  library.add(".withSeconds", [](Machine&, Seconds self, int64_t seconds) {
    return duration(Wide{seconds} * kNanosPerSecond + self.nanos);
  });
  library.add(".withNanos", [](Machine&, Seconds self, int32_t nanos) {
    return duration(self.total_nanos() - self.nanos +
                    checked_field("nanosecond", nanos, 0, kNanosPerSecond - 1));
  });
}

void add_period(Library& library) {
  for (const auto& [name, member] :
       {std::pair{"Years", &Period::years}, {"Months", &Period::months}, {"Days", &Period::days}}) {
    const std::string unit = name;
    const auto with = [part = member](Period self, Wide value) -> Is<kPeriod> {
      self.*part = exactly<int32_t>(value);
      return period_value(self);
    };
    library.add("Period:of" + unit, [with](Machine&, int32_t count) { return with({}, count); });
    library.add(".with" + unit,
                [with](Machine&, Period self, int32_t count) { return with(self, count); });
    library.add(".get" + unit, [part = member](Machine&, Period self) { return self.*part; });
    library.add(".plus" + unit, [with, part = member](Machine&, Period self, int64_t count) {
      return with(self, Wide{self.*part} + count);
    });
    library.add(".minus" + unit, [with, part = member](Machine&, Period self, int64_t count) {
      return with(self, Wide{self.*part} - count);
    });
  }
  library.add("Period:of", [](Machine&, int32_t years, int32_t months, int32_t days) {
    return period(years, months, days);
  });
  library.add("Period:ofWeeks",
              [](Machine&, int32_t weeks) { return period(0, 0, Wide{weeks} * 7); });
  library.add("Period:from", [](Machine&, Is<kPeriod> self) { return self; });
  library.add("Period:between", [](Machine&, Is<kDate> from, Is<kDate> to) {
    return period_between(local_of(from).date, local_of(to).date);
  });
  library.alias(".until", "Period:between");
  library.add("Period:parse", [](Machine&, std::string_view text) -> Is<kPeriod> {
    const auto parsed = parse_period(text);
    if (!parsed) fail("{} is not a period such as P1Y2M3D", cite(text));
    return period_value(*parsed);
  });
  for (const int64_t sign : {1, -1}) {
    library.add(sign > 0 ? ".plus" : ".minus", [sign](Machine&, Period a, Period b) {
      return period(a.years + b.years * sign, a.months + b.months * sign, a.days + b.days * sign);
    });
  }
  library.add(".multipliedBy", [](Machine&, Period self, int32_t by) {
    return period(Wide{self.years} * by, Wide{self.months} * by, Wide{self.days} * by);
  });
  library.add(".negated", [](Machine&, Period self) {
    return period(-Wide{self.years}, -Wide{self.months}, -Wide{self.days});
  });
  library.add(".normalized", [](Machine&, Period self) {
    return period(self.total_months() / 12, self.total_months() % 12, self.days);
  });
  library.add(".toTotalMonths", [](Machine&, Period self) { return self.total_months(); });
  library.add(".isZero", [](Machine&, Period self) { return self == Period(); });
  library.add(".isNegative", [](Machine&, Period self) {
    return self.years < 0 || self.months < 0 || self.days < 0;
  });
}

}  // namespace

void add_durations(Library& library) {
  add_duration(library);
  add_period(library);
}

}  // namespace penstock::script
