package penstock.jexl;

import static java.time.ZoneOffset.UTC;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.joda.time.DateTimeZone;
import org.joda.time.format.DateTimeFormat;
import org.joda.time.format.DateTimeFormatter;

/** Joda-Time's parsing, printing and zone rules, applied to java.time values. */
final class JodaDates {
    // Cached, so that the benchmark does not charge Java for setting these up on every row.
    private final Map<List<String>, DateTimeFormatter> formatters = new HashMap<>();
    private final Map<String, ZoneId> zones = new HashMap<>();

    /** Reads a script's value as a date, in UTC if it has no zone. */
    static ZonedDateTime of(Object date) {
        if (date instanceof Integer || date instanceof Long) {
            return of(Instant.ofEpochMilli(((Number) date).longValue()));
        } else if (date instanceof LocalDate day) {
            return of(day.atStartOfDay());
        } else if (date instanceof LocalDateTime clock) {
            return ZonedDateTime.of(clock, UTC);
        } else if (date instanceof Instant moment) {
            return ZonedDateTime.ofInstant(moment, UTC);
        } else if (date instanceof ZonedDateTime complete) {
            return complete;
        }
        throw new IllegalArgumentException("expected a date, got " + date);
    }

    ZonedDateTime convert(ZonedDateTime date, String from, String to) {
        long reading = date.toLocalDateTime().toInstant(UTC).toEpochMilli();
        org.joda.time.DateTime moment = new org.joda.time.LocalDateTime(reading, DateTimeZone.UTC)
                .toDateTime(DateTimeZone.forID(bare(from)));
        return show(moment.getMillis(), to);
    }

    String print(ZonedDateTime date, String pattern, String locale, String zone) {
        return formatter(pattern, locale, zone).print(date.toInstant().toEpochMilli());
    }

    ZonedDateTime parse(String text, Object[] patterns, String locale, String from, String to) {
        IllegalArgumentException mismatch = null;
        for (Object pattern : patterns) {
            // Outside the try: a malformed pattern is an error, not a mismatch.
            DateTimeFormatter formatter = formatter((String) pattern, locale, from);
            try {
                return show(formatter.parseDateTime(text).getMillis(), to);
            } catch (IllegalArgumentException problem) {
                mismatch = problem;
            }
        }
        throw new IllegalArgumentException("cannot read \"" + text + "\" as a date", mismatch);
    }

    private ZonedDateTime show(long millis, String zone) {
        ZoneId place = zones.computeIfAbsent(zone, id -> ZoneId.of(bare(id)));
        return ZonedDateTime.ofInstant(Instant.ofEpochMilli(millis), place);
    }

    private DateTimeFormatter formatter(String pattern, String locale, String zone) {
        return formatters.computeIfAbsent(
                List.of(pattern, locale, zone),
                key -> DateTimeFormat.forPattern(bare(pattern))
                        .withZone(DateTimeZone.forID(bare(zone)))
                        .withLocale(Locale.forLanguageTag(locale.replaceAll("[_.]", "-"))));
    }

    private static String bare(String name) {
        String prefix = "joda:";
        return name.substring(name.startsWith(prefix) ? prefix.length() : 0);
    }
}
