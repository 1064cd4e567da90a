#pragma once

#include "script/library/library.h"
#include "script/values/times.h"

// What the files for java.time and Joda-Time share.
namespace penstock::script {

using Temporal = Of<kTemporals>;
using WithDate = Of<kWithDate>;
using WithTime = Of<kWithTime>;
using Zoned = Of<kZonedTimes>;

template <>
struct Binding<const datetime::Zone*> : Takes<kinds(Kind::kZone)> {
  static const datetime::Zone* from(Machine& /*m*/, Value value) {
    return value.pointer<const datetime::Zone>();
  }
};
template <>
struct Binding<datetime::Seconds> : Takes<kinds(Kind::kDuration)> {
  static datetime::Seconds from(Machine& /*m*/, Value value) { return seconds_of(value); }
};
template <>
struct Binding<datetime::Period> : Takes<kinds(Kind::kPeriod)> {
  static datetime::Period from(Machine& /*m*/, Value value) { return period_of(value); }
};

// Each of these fails with a message for the script's author.
const datetime::Zone* zone_named(Machine& m, std::string_view id);
const datetime::Pattern& date_pattern(Machine& m, std::string_view text, datetime::Dialect dialect);
Value format_moment(Machine& m, const datetime::Pattern& pattern, const datetime::Moment& moment,
                    const datetime::Locale& locale);

// A value of the same class and zone with another wall-clock reading.
[[gnu::always_inline]] inline Value with_local(Machine& m, Value like, datetime::DateTime local) {
  if (!like.in(kZonedTimes)) return local_value(like.kind(), local);
  const datetime::ZonedTime& time = zoned_of(like);
  return zoned_value(m, in_range(datetime::ZonedTime::of_local(local, time.zone, time.offset)),
                     like.kind());
}
// Moves any of kTemporals, or a duration, along the time line.
Value plus_nanos(Machine& m, Value time, __int128 nanos);
// As the class's from(): the parts of `value` that `kind` has.
Value convert_temporal(Machine& m, Kind kind, Value value);

inline int64_t checked_field(const char* name, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most)
    fail("{} is not a valid {}; it goes from {} to {}", value, name, least, most);
  return value;
}

}  // namespace penstock::script
