#pragma once

#include "datetime/zone.h"

namespace penstock::datetime {

// What a pattern prints or has read: any of a date, a time of day, an offset and a zone.
struct Moment {
  DateTime local;
  bool has_date = false;
  bool has_time = false;
  std::optional<int32_t> offset;
  const Zone* zone = nullptr;

  static Moment of(Date date) { return {.local = {date, 0}, .has_date = true}; }
  static Moment of(DateTime local) { return {.local = local, .has_date = true, .has_time = true}; }
  static Moment of(const ZonedTime& time) {
    return {time.local, true, true, time.offset, time.zone};
  }

  // Places the reading in its own zone, else its offset, else `fallback`, which may be null.
  std::optional<ZonedTime> zoned(const Zone* fallback = nullptr) const {
    const Zone* place = zone ? zone : offset ? Zone::of_offset(*offset) : fallback;
    if (place == nullptr) return std::nullopt;
    if (offset) return ZonedTime::of_instant({local.seconds() - *offset, local.nanos()}, place);
    return ZonedTime::of_local(local, place);
  }
};

}  // namespace penstock::datetime
