#pragma once

#include "datetime/pattern.h"
#include "script/machine.h"
#include "script/values/numbers.h"

// How java.time's classes sit in a Value.
namespace penstock::script {

constexpr Kinds kZonedTimes = kinds(Kind::kZonedDateTime, Kind::kOffsetDateTime);
constexpr Kinds kWithDate = kZonedTimes | kinds(Kind::kDate, Kind::kDateTime);
constexpr Kinds kWithTime = kZonedTimes | kinds(Kind::kTime, Kind::kDateTime);
constexpr Kinds kTemporals = kWithDate | kWithTime | kinds(Kind::kInstant);

struct Formatter {
  const datetime::Pattern* pattern;
  const datetime::Zone* zone;  // May be null.
};

// Unwraps the result of calendar arithmetic.
template <class T>
T in_range(const std::optional<T>& result) {
  if (!result) fail("the date or time is out of range");
  return *result;
}

// For kDate, kTime and kDateTime; the part that the kind lacks is dropped.
inline Value local_value(Kind kind, datetime::DateTime local) {
  const datetime::Date date = kind == Kind::kTime ? datetime::Date() : local.date;
  return Value::make(kind, kind == Kind::kDate ? 0 : local.nano_of_day, date.year,
                     date.month << 8 | date.day);
}
inline Value zoned_value(Machine& m, const datetime::ZonedTime& time,
                         Kind kind = Kind::kZonedDateTime) {
  auto* stored = m.arena.allocate_array<datetime::ZonedTime>(1);
  stored->local.date = time.local.date;  // By parts, which are still in registers.
  stored->local.nano_of_day = time.local.nano_of_day;
  stored->offset = time.offset;
  stored->zone = time.zone;
  if (kind == Kind::kOffsetDateTime) stored->zone = datetime::Zone::of_offset(time.offset);
  return Value::pointing(kind, stored);
}
// For kInstant and kDuration.
inline Value seconds_value(Kind kind, datetime::Seconds time) {
  constexpr int64_t kLatestInstant = 31'556'889'864'403'199;
  constexpr int64_t kEarliestInstant = -31'557'014'167'219'200;
  if (kind == Kind::kInstant &&
      (time.seconds > kLatestInstant || time.seconds < kEarliestInstant)) {
    fail("the instant is out of range");
  }
  return Value::make(kind, time.seconds, time.nanos);
}
inline Value period_value(datetime::Period period) {
  const uint64_t years = static_cast<uint32_t>(period.years);
  return Value::make(Kind::kPeriod, years << 32 | static_cast<uint32_t>(period.months),
                     period.days);
}

inline const datetime::ZonedTime& zoned_of(Value value) {
  return *value.pointer<const datetime::ZonedTime>();
}
// The wall-clock reading of anything in kWithDate or kWithTime.
inline datetime::DateTime local_of(Value value) {
  if (value.in(kZonedTimes)) return zoned_of(value).local;
  const datetime::Date date{static_cast<int32_t>(value.extra()),
                            static_cast<uint8_t>(value.flags() >> 8),
                            static_cast<uint8_t>(value.flags())};
  return {date, value.integer()};
}
// Of a duration, an instant or a zoned time.
inline datetime::Seconds seconds_of(Value value) {
  if (value.in(kZonedTimes)) return zoned_of(value).instant();
  return {value.integer(), static_cast<int32_t>(value.extra())};
}
inline datetime::Period period_of(Value value) {
  return {static_cast<int32_t>(value.bits >> 32), static_cast<int32_t>(value.bits),
          static_cast<int32_t>(value.extra())};
}

inline int64_t epoch_millis(datetime::Seconds time) {
  return exactly<int64_t>(__int128{time.seconds} * 1000 + time.nanos / datetime::kNanosPerMilli);
}

// Any of kTemporals; an instant has no calendar fields until it is given a zone.
datetime::Moment moment_of(Value value);
// Takes from `moment` what `kind` needs, or fails.
Value checked_value_of(Machine& m, Kind kind, const datetime::Moment& moment);
inline Value value_of(Machine& m, Kind kind, const datetime::Moment& moment) {
  const bool is_local =
      moment.has_date && (kind == Kind::kDate || (kind == Kind::kDateTime && moment.has_time));
  return is_local ? local_value(kind, moment.local) : checked_value_of(m, kind, moment);
}

void append_temporal(ByteBuffer& out, Value value);
// As compareTo, for two values of one kind.
int32_t compare_temporals(Value left, Value right);

}  // namespace penstock::script
