#include "datetime/iso.h"
#include "script/library/time_bindings.h"
#include "script/values/objects.h"

// DateTimeFormatter, and the parse and format methods.
namespace penstock::script {

template <>
struct Binding<const Formatter&> : Takes<kinds(Kind::kFormatter)> {
  static const Formatter& from(Machine& /*m*/, Value value) {
    return *value.pointer<const Formatter>();
  }
};

namespace {

using enum Kind;
using namespace datetime;  // NOLINT(google-build-using-namespace)
using std::string_view;

Is<kFormatter> formatter_value(Machine& m, const Formatter& formatter) {
  return Value::pointing(kFormatter, m.arena.make(formatter));
}

Text format(Machine& m, Value time, const Formatter& formatter) {
  Moment moment = moment_of(time);
  if (formatter.zone != nullptr && time.in(kZonedTimes | kinds(kInstant))) {
    moment = Moment::of(in_range(ZonedTime::of_instant(seconds_of(time), formatter.zone)));
  } else if (formatter.zone != nullptr) {
    moment.zone = formatter.zone;
  }
  return format_moment(m, *formatter.pattern, moment, Locale::us());
}

[[gnu::always_inline]] inline Moment parse(string_view text, const Formatter& formatter) {
  Moment moment;
  if (!formatter.pattern->parse(text, Locale::us(), moment))
    fail("{} is not a date or time of the form {}", cite(text), cite(formatter.pattern->text()));
  if (moment.zone == nullptr) moment.zone = formatter.zone;
  return moment;
}

Value parse_iso(Machine& m, Kind kind, string_view text) {
  // Only an instant may name a leap second or the end of a day.
  if (const size_t mark = text.find('T'); kind == kInstant && mark != string_view::npos) {
    for (const auto& [odd, plain, later] :
         {std::tuple{"T23:59:60", "T23:59:59", 0L}, {"T24:00:00", "T00:00:00", kNanosPerDay}}) {
      if (text.substr(mark).starts_with(odd))
        return plus_nanos(m, parse_iso(m, kind, replace_all(std::string(text), odd, plain)), later);
    }
  }
  string_view rest = text;
  if (kind == kTime) {
    if (const auto time = read_time(rest); time && rest.empty())
      return local_value(kTime, {{}, *time});
  } else if (const auto moment = parse_moment(text)) {
    const bool placed = kind != kDate && kind != kDateTime;
    if (moment->has_time == (kind != kDate) && moment->offset.has_value() == placed &&
        (moment->zone == nullptr || kind == kZonedDateTime)) {
      return value_of(m, kind, *moment);
    }
  }
  fail("{} is not the ISO 8601 form of the class {}", cite(text), class_name(kind));
}

template <Kind kKind>
void add_parsers(Library& library) {
  const std::string name = std::string(class_name(kKind)) + ":parse";
  library.add(name,
              [](Machine& m, string_view text) -> Is<kKind> { return parse_iso(m, kKind, text); });
  if (kKind == kInstant) return;
  library.add(name, [](Machine& m, string_view text, const Formatter& formatter) -> Is<kKind> {
    return value_of(m, kKind, parse(text, formatter));
  });
}

}  // namespace

const Pattern& date_pattern(Machine& m, string_view text, Dialect dialect) {
  return (dialect == Dialect::kJoda ? m.joda_patterns : m.java_patterns).get(text, [&] {
    m.spend_on_compiling(text);
    auto pattern = Pattern::compile(text, dialect);
    if (!pattern) fail("{}", pattern.error().message());
    if (std::string mistake = Pattern::likely_mistake(text, dialect);
        m.advice != nullptr && !mistake.empty()) {
      m.advice->push_back(std::move(mistake));
    }
    return std::make_shared<Pattern>(pattern.take());
  });
}

Value format_moment(Machine& m, const Pattern& pattern, const Moment& moment,
                    const Locale& locale) {
  m.spend(static_cast<int64_t>(pattern.text().size() / 4));
  TextBuilder text(m);
  if (!pattern.format(moment, locale, text.out())) {
    fail("the pattern {} asks for a part, such as a time or a zone, that the value lacks",
         cite(pattern.text()));
  }
  return text.finish();
}

void add_date_texts(Library& library) {
  for (const auto add :
       {add_parsers<kDate>, add_parsers<kTime>, add_parsers<kDateTime>, add_parsers<kZonedDateTime>,
        add_parsers<kOffsetDateTime>, add_parsers<kInstant>}) {
    add(library);
  }
  library.add("DateTimeFormatter:ofPattern", [](Machine& m, string_view text) {
    return formatter_value(m, {&date_pattern(m, text, Dialect::kJavaTime), nullptr});
  });
  library.add(".withZone", [](Machine& m, const Formatter& self, Is<kZone, kNull> zone) {
    return formatter_value(m, {self.pattern, zone.pointer<const Zone>()});
  });
  library.add(".getZone", [](Machine&, const Formatter& self) {
    return self.zone != nullptr ? Value::pointing(kZone, self.zone) : Value();
  });
  library.add(".format", [](Machine& m, Of<kWithDate | kWithTime> time,
                            const Formatter& formatter) { return format(m, time, formatter); });
  library.add(".format", [](Machine& m, const Formatter& formatter, Temporal time) {
    return format(m, time, formatter);
  });
  // Java gives a bag of fields here. This gives the fullest class that they make.
  library.add(".parse", [](Machine& m, const Formatter& formatter, string_view text) -> Temporal {
    const Moment moment = parse(text, formatter);
    const bool placed = moment.zone != nullptr || moment.offset;
    return value_of(m,
                    !moment.has_time   ? kDate
                    : !moment.has_date ? kTime
                    : placed           ? kZonedDateTime
                                       : kDateTime,
                    moment);
  });
}

}  // namespace penstock::script
