package penstock.jexl;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.jexl3.JexlBuilder;
import org.apache.commons.jexl3.JexlEngine;
import org.apache.commons.jexl3.JexlFeatures;
import org.apache.commons.jexl3.JexlScript;
import org.apache.commons.jexl3.introspection.JexlPermissions;
import org.apache.commons.logging.impl.NoOpLog;

/** Commons JEXL, set up for the dialect of mapping scripts. */
final class Engine {
    private static final char NO_BREAK_SPACE = '\u00a0';

    private final JexlEngine jexl;

    Engine(Library library) {
        Map<String, Object> namespaces = new HashMap<>();
        Stream.of(Boolean.class, DateTimeFormatter.class, Double.class, Duration.class,
                        Instant.class, Integer.class, LocalDate.class, LocalDateTime.class,
                        LocalTime.class, Long.class, Math.class, Period.class, String.class,
                        ZoneId.class, ZonedDateTime.class)
                .forEach(type -> namespaces.put(type.getSimpleName(), type));
        // JEXL looks up functions without a prefix under the null name.
        namespaces.put(null, library);

        jexl = new JexlBuilder()
                .features(new JexlFeatures().fatArrow(true).newInstance(false))
                .permissions(JexlPermissions.UNRESTRICTED)
                .namespaces(namespaces)
                .safe(false)
                .silent(false)
                .strict(true)
                // Any cache size also makes each call site remember the method it resolved.
                .cache(512)
                .logger(new NoOpLog())
                .create();
    }

    JexlScript compile(String source) {
        return jexl.createScript(Stream.of(source.split("(?<=[\\r\\n])"))
                .map(Engine::indentWithSpaces)
                .collect(Collectors.joining()));
    }

    /** Penstock accepts no-break spaces in indentation, which JEXL does not. */
    private static String indentWithSpaces(String line) {
        char[] text = line.toCharArray();
        for (int i = 0; i < text.length; i++) {
            if (text[i] == NO_BREAK_SPACE) {
                text[i] = ' ';
            } else if (text[i] != ' ' && text[i] != '\t') {
                break;
            }
        }
        return new String(text);
    }
}
