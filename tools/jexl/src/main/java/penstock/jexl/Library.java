package penstock.jexl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The functions that scripts call without a prefix. Not thread-safe. */
public final class Library {
    record Event(String name, Map<String, String> params) {}

    private final List<Event> fired = new ArrayList<>();
    private final JodaDates dates = new JodaDates();
    // Reused, so that the benchmark does not charge Java for a provider look-up on every row.
    private final Map<String, Mac> macs = new HashMap<>();

    Library() {
        for (String flavor : List.of("HmacMD5", "HmacSHA1", "HmacSHA256")) {
            try {
                macs.put(flavor, Mac.getInstance(flavor));
            } catch (GeneralSecurityException missing) {
                throw new IllegalStateException(missing);
            }
        }
    }

    public byte[] encodeMac(String flavor, String secret, String text)
            throws GeneralSecurityException {
        Mac signer = Objects.requireNonNull(macs.get(flavor), "unknown MAC flavor");
        signer.init(new SecretKeySpec(secret.getBytes(UTF_8), flavor));
        return signer.doFinal(text.getBytes(UTF_8));
    }

    public byte[] encodeMacMd5(String secret, String text) throws GeneralSecurityException {
        return encodeMac("HmacMD5", secret, text);
    }

    public byte[] encodeMacSha1(String secret, String text) throws GeneralSecurityException {
        return encodeMac("HmacSHA1", secret, text);
    }

    public byte[] encodeMacSha256(String secret, String text) throws GeneralSecurityException {
        return encodeMac("HmacSHA256", secret, text);
    }

    public String byte2hex(byte[] data) {
        return HexFormat.of().formatHex(data);
    }

    public ZonedDateTime convertTimeZone(Object date, String from, String to) {
        return dates.convert(JodaDates.of(date), from, to);
    }

    public String jodaDate2str(Object date, String pattern, String locale, String zone) {
        return dates.print(JodaDates.of(date), pattern, locale, zone);
    }

    public int jodaSecondOfDay(Object date) {
        return JodaDates.of(date).toLocalTime().toSecondOfDay();
    }

    public ZonedDateTime jodaStr2date(
            String text, Object patterns, String locale, String from, String to) {
        Object[] choices = patterns instanceof List<?> list ? list.toArray() : (Object[]) patterns;
        return dates.parse(text, choices, locale, from, to);
    }

    public void fireEvent(String name, Map<?, ?> params) {
        Event event = new Event(Objects.requireNonNull(name, "event name"), new TreeMap<>());
        for (Map.Entry<?, ?> param : params.entrySet()) {
            event.params().put(String.valueOf(param.getKey()), String.valueOf(param.getValue()));
        }
        fired.add(event);
    }

    /** Returns the events fired since the last call. */
    List<Event> takeEvents() {
        List<Event> taken = List.copyOf(fired);
        fired.clear();
        return taken;
    }
}
