package penstock.jexl;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.jexl3.JexlScript;
import org.apache.commons.jexl3.MapContext;

/** One input row as a script sees it. JEXL reaches the public members by reflection. */
public final class Row {
    /** {@code $src}. */
    public static final class Src {
        private final Map<String, String> columns = new LinkedHashMap<>();
        private String value;

        public String getVal() {
            return value;
        }

        public Map<String, String> getFields() {
            return columns;
        }
    }

    /** {@code $tgt}. */
    public static final class Tgt {
        private boolean written;
        private Object value;

        public Object getVal() {
            return value;
        }

        public void setVal(Object result) {
            written = true;
            value = result;
        }
    }

    /** {@code $ctx}. */
    public static final class Ctx {
        private final List<String> messages = new ArrayList<>();
        private int index;
        private String rejection;

        public int getRowIndex() {
            return index;
        }

        public void info(Object text) {
            messages.add(String.valueOf(text));
        }

        public void setInfo(Object text) {
            info(text);
        }

        public void error(Object text) {
            rejection = String.valueOf(text);
            stopIfRejected();
        }

        public void setError(Object text) {
            error(text);
        }

        private void stopIfRejected() {
            if (rejection != null) {
                throw new IllegalStateException(rejection);
            }
        }
    }

    private final MapContext globals = new MapContext();
    private final Tgt tgt = new Tgt();
    private final Ctx ctx = new Ctx();

    Row(JsonNode item) {
        Src src = new Src();
        src.value = item.path("val").textValue();
        for (Map.Entry<String, JsonNode> column : item.path("fields").properties()) {
            src.columns.put(column.getKey(), column.getValue().textValue());
        }
        ctx.index = item.path("row").intValue();
        globals.set("$src", src);
        globals.set("$tgt", tgt);
        globals.set("$ctx", ctx);
    }

    /** Returns the script's result as text, or null for null. */
    String evaluate(JexlScript script) {
        tgt.written = false;
        tgt.value = null;
        ctx.rejection = null;
        ctx.messages.clear();

        Object last = script.execute(globals);
        // A rejection stands even if the script, or an operator such as ??, caught the exception.
        ctx.stopIfRejected();
        Object result = tgt.written ? tgt.value : last;
        return result == null ? null : result.toString();
    }

    List<String> log() {
        return ctx.messages;
    }
}
