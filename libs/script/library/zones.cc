#include "script/library/time_bindings.h"
#include "script/values/collections.h"
#include "script/values/objects.h"

// ZoneId, and the methods that move a time between zones.
namespace penstock::script {
namespace {

using enum Kind;
using namespace datetime;  // NOLINT(google-build-using-namespace)
using ZonedDateTime = Is<kZonedDateTime>;
using OffsetDateTime = Is<kOffsetDateTime>;

Is<kZone> zone_value(const Zone* zone) { return Value::pointing(kZone, zone); }

int seconds_of_offset(const Zone* zone) {
  if (!zone->is_offset()) fail("{} is a region, not an offset such as +01:00", zone->id());
  return zone->offset_at(0);
}
const Zone* require_offset(const Zone* zone) { return Zone::of_offset(seconds_of_offset(zone)); }

[[gnu::flatten]] Value same_instant(Machine& m, Kind kind, Value time, const Zone* zone) {
  return zoned_value(m, in_range(ZonedTime::of_instant(seconds_of(time), zone)), kind);
}
Value same_reading(Machine& m, Kind kind, Value time, const Zone* zone) {
  const auto preferred = time.in(kZonedTimes) ? std::optional(zoned_of(time).offset) : std::nullopt;
  return zoned_value(m, in_range(ZonedTime::of_local(local_of(time), zone, preferred)), kind);
}

}  // namespace

const Zone* zone_named(Machine& m, std::string_view id) {
  return m.zones.get(id, [&] {
    m.spend_on_compiling(id);
    const Zone* zone = Zone::find(id);
    if (zone == nullptr)
      fail("{} is not a time zone such as Europe/Paris, UTC or +01:00", cite(id));
    return std::make_shared<const Zone*>(zone);
  });
}

void add_zones(Library& library) {
  library.add("ZoneId:of",
              [](Machine& m, Text id) { return zone_value(zone_named(m, id.text())); });
  library.add("ZoneId:of", [](Machine& m, Text id, Is<kMap> aliases) {
    return zone_value(zone_named(m, to_text(m, map_of(aliases).get(m, id, id)).text()));
  });
  library.add("ZoneId:systemDefault", [](Machine&) { return zone_value(Zone::find("UTC")); });
  library.add("ZoneId:ofOffset", [](Machine& m, std::string_view prefix, const Zone* offset) {
    return zone_value(
        zone_named(m, std::string(prefix) +
                          (seconds_of_offset(offset) == 0 && !prefix.empty() ? "" : offset->id())));
  });
  library.add(".getZone", [](Machine&, Zoned time) { return zone_value(zoned_of(time).zone); });
  library.alias("ZoneId:from", ".getZone");
  library.add(".getOffset", [](Machine&, Zoned time) {
    return zone_value(Zone::of_offset(zoned_of(time).offset));
  });
  library.add(".getId",
              [](Machine&, const Zone* zone) -> Text { return Value::of_text(zone->id()); });
  library.add(".getTotalSeconds",
              [](Machine&, const Zone* zone) { return seconds_of_offset(zone); });
  library.add(".normalized", [](Machine&, const Zone* zone) {
    return zone_value(zone->is_fixed() ? Zone::of_offset(zone->offset_at(0)) : zone);
  });
  // A zone serves as its own ZoneRules.
  library.add(".getRules", [](Machine&, Is<kZone> zone) { return zone; });
  library.add(".isFixedOffset", [](Machine&, const Zone* zone) { return zone->is_fixed(); });
  library.add(".getOffset", [](Machine&, const Zone* zone, Is<kInstant> time) {
    return zone_value(Zone::of_offset(zone->offset_at(time.integer())));
  });
  library.add(".getOffset", [](Machine&, const Zone* zone, Is<kDateTime> time) {
    return zone_value(Zone::of_offset(zone->offsets_of(local_of(time).seconds()).before));
  });

  library.add(
      ".withZoneSameInstant",
      [](Machine& m, Of<kZonedTimes | kinds(kInstant)> time, const Zone* zone) -> ZonedDateTime {
        return same_instant(m, kZonedDateTime, time, zone);
      });
  library.alias(".atZoneSameInstant", ".withZoneSameInstant");
  library.add(".atZone", [](Machine& m, Is<kInstant> time, const Zone* zone) -> ZonedDateTime {
    return same_instant(m, kZonedDateTime, time, zone);
  });
  library.add(".withZoneSameLocal", [](Machine& m, Zoned time, const Zone* zone) -> ZonedDateTime {
    return same_reading(m, kZonedDateTime, time, zone);
  });
  library.alias(".atZoneSimilarLocal", ".withZoneSameLocal");
  library.add(".atOffset",
              [](Machine& m, Is<kInstant, kDateTime> time, const Zone* offset) -> OffsetDateTime {
                return (time.is(kInstant) ? same_instant : same_reading)(m, kOffsetDateTime, time,
                                                                         require_offset(offset));
              });
  library.add(".withOffsetSameInstant",
              [](Machine& m, OffsetDateTime time, const Zone* offset) -> OffsetDateTime {
                return same_instant(m, kOffsetDateTime, time, require_offset(offset));
              });
  library.add(".withOffsetSameLocal",
              [](Machine& m, OffsetDateTime time, const Zone* offset) -> OffsetDateTime {
                return same_reading(m, kOffsetDateTime, time, require_offset(offset));
              });
  library.add(".withFixedOffsetZone", [](Machine& m, ZonedDateTime time) -> ZonedDateTime {
    return same_instant(m, kZonedDateTime, time, Zone::of_offset(zoned_of(time).offset));
  });
  for (const bool later : {false, true}) {
    library.add(later ? ".withLaterOffsetAtOverlap" : ".withEarlierOffsetAtOverlap",
                [later](Machine& m, ZonedDateTime self) -> ZonedDateTime {
                  ZonedTime time = zoned_of(self);
                  const Zone::Offsets offsets = time.zone->offsets_of(time.local.seconds());
                  time.offset = later ? offsets.after : offsets.before;
                  return zoned_value(m, time);
                });
  }
  library.add("ZonedDateTime:ofLocal",
              [](Machine& m, Is<kDateTime> time, const Zone* zone,
                 Is<kZone, kNull> preferred) -> ZonedDateTime {
                const auto offset =
                    preferred.is_null()
                        ? std::nullopt
                        : std::optional(seconds_of_offset(preferred.pointer<const Zone>()));
                return zoned_value(m, in_range(ZonedTime::of_local(local_of(time), zone, offset)));
              });
  library.add(
      "ZonedDateTime:ofInstant",
      [](Machine& m, Is<kDateTime> time, const Zone* offset, const Zone* zone) -> ZonedDateTime {
        return same_instant(m, kZonedDateTime,
                            same_reading(m, kOffsetDateTime, time, require_offset(offset)), zone);
      });
  library.add(".toEpochSecond", [](Machine&, Is<kDate> date, Is<kTime> time, const Zone* offset) {
    return DateTime{local_of(date).date, time.integer()}.seconds() - seconds_of_offset(offset);
  });
  library.add(".toEpochSecond", [](Machine&, Is<kTime> time, Is<kDate> date, const Zone* offset) {
    return DateTime{local_of(date).date, time.integer()}.seconds() - seconds_of_offset(offset);
  });
  library.add(".toInstant", [](Machine& m, Is<kDateTime> time, const Zone* offset) -> Is<kInstant> {
    return convert_temporal(m, kInstant,
                            same_reading(m, kOffsetDateTime, time, require_offset(offset)));
  });
  library.add(".toEpochSecond", [](Machine&, Is<kDateTime> time, const Zone* offset) {
    return local_of(time).seconds() - seconds_of_offset(offset);
  });
}

}  // namespace penstock::script
