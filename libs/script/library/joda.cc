#include "script/library/time_bindings.h"
#include "script/values/collections.h"
#include "script/values/objects.h"

// The time-zone functions, which follow Joda-Time's patterns and rules.
namespace penstock::script {
namespace {

using enum Kind;
using namespace datetime;  // NOLINT(google-build-using-namespace)
using std::string_view;

string_view bare(Value name) {
  string_view text = name.text();
  consume(text, "joda:");
  return text;
}

struct JodaZone {
  const Zone* zone;
};
struct JodaPatterns {
  Rest texts;
};

const Pattern& joda_pattern(Machine& m, Value text) {
  if (!text.is(kText)) fail("{} is not a date pattern", describe(m, text));
  return date_pattern(m, bare(text), Dialect::kJoda);
}

// Joda-Time counts in milliseconds.
ZonedTime shown_in(Seconds instant, JodaZone place) {
  instant.nanos -= static_cast<int32_t>(instant.nanos % kNanosPerMilli);
  return in_range(ZonedTime::of_instant(instant, place.zone));
}

// Nothing if the clocks skip that reading.
std::optional<Seconds> instant_of(DateTime local, const Zone* zone) {
  const Zone::Offsets offsets = zone->offsets_of(local.seconds());
  if (offsets.is_gap()) return std::nullopt;
  return Seconds{local.seconds() - offsets.before, local.nanos()};
}

}  // namespace

template <>
struct Binding<JodaZone> : Takes<kinds(kText)> {
  static JodaZone from(Machine& m, Value id) { return {zone_named(m, bare(id))}; }
};
template <>
struct Binding<const Pattern&> : Takes<kinds(kText)> {
  static const Pattern& from(Machine& m, Value text) { return joda_pattern(m, text); }
};
template <>
struct Binding<JodaPatterns> : Takes<kLists> {
  static JodaPatterns from(Machine& m, Value list) {
    const Rest texts = list_of(list).items();
    for (size_t i = 0; m.advice != nullptr && i < texts.size(); ++i) joda_pattern(m, texts[i]);
    return {texts};
  }
};
template <>
struct Binding<const Locale&> : Takes<kinds(kText)> {
  static const Locale& from(Machine& m, Value tag) {
    return *m.locales.get(tag.text(), [&] {
      m.spend_on_compiling(tag.text());
      const Locale* locale = Locale::find(replace_all(std::string(tag.text()), ".", "_"));
      if (locale == nullptr) fail("{} is not a locale such as en_US", cite(tag.text()));
      return std::make_shared<const Locale*>(locale);
    });
  }
};
// Whatever has no zone is read in UTC.
template <>
struct Binding<ZonedTime> : Takes<kinds(kZonedDateTime, kInstant, kDateTime, kDate, kInt, kLong)> {
  static ZonedTime from(Machine& /*m*/, Value date) {
    if (date.is(kZonedDateTime)) return zoned_of(date);
    if (date.in(kWithDate)) return {local_of(date), 0, Zone::utc()};
    return in_range(ZonedTime::of_instant(
        date.is(kInstant) ? seconds_of(date) : Seconds::of_millis(date.integer()), Zone::utc()));
  }
};

void add_joda(Library& library) {
  library.add("convertTimeZone",
              [](Machine& m, ZonedTime date, JodaZone from, JodaZone to) -> Is<kZonedDateTime> {
                const auto instant = instant_of(date.local, from.zone);
                if (!instant)
                  fail("the clocks in {} skip {}", from.zone->id(),
                       to_text(m, local_value(kDateTime, date.local)).text());
                return zoned_value(m, shown_in(*instant, to));
              });
  library.add("jodaSecondOfDay", [](Machine&, ZonedTime date) {
    return static_cast<int32_t>(date.local.nano_of_day / kNanosPerSecond);
  });
  library.add("jodaDate2str",
              [](Machine& m, ZonedTime date, const Pattern& pattern, const Locale& locale,
                 JodaZone zone) -> Text {
                return format_moment(m, pattern, Moment::of(shown_in(date.instant(), zone)),
                                     locale);
              });
  library.add("jodaStr2date",
              [](Machine& m, string_view text, JodaPatterns patterns, const Locale& locale,
                 JodaZone from, JodaZone to) -> Is<kZonedDateTime> {
                for (const Value pattern : patterns.texts) {
                  m.spend(4 + pattern.extra() / 4);
                  Moment moment;
                  if (!joda_pattern(m, pattern).parse(text, locale, moment)) continue;
                  const Zone* zone = moment.offset            ? Zone::of_offset(*moment.offset)
                                     : moment.zone != nullptr ? moment.zone
                                                              : from.zone;
                  if (const auto instant = instant_of(moment.local, zone))
                    return zoned_value(m, shown_in(*instant, to));
                }
                fail("{} is not an existing time in any of the given formats", cite(text));
              });
}

}  // namespace penstock::script
