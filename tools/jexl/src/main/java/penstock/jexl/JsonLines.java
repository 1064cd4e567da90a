package penstock.jexl;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;

/** Reads and writes one JSON object a line. */
final class JsonLines {
    private static final ObjectMapper MAPPER = new ObjectMapper();

    private JsonLines() {}

    static List<ObjectNode> read(InputStream input) throws IOException {
        return MAPPER.readerFor(ObjectNode.class).<ObjectNode>readValues(input).readAll();
    }

    /** Prints ASCII only, since half a surrogate pair has no UTF-8 form. */
    static void print(ObjectNode line) {
        try {
            System.out.println(MAPPER.writer()
                    .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .writeValueAsString(line));
        } catch (JsonProcessingException problem) {
            throw new UncheckedIOException(problem);
        }
    }
}
