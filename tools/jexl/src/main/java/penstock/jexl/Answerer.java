package penstock.jexl;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.StringJoiner;

/** Fills in a case's expected outcome by running it. */
final class Answerer {
    private final Library library = new Library();
    private final Engine engine = new Engine(library);
    private final boolean withReason;

    Answerer(boolean withReason) {
        this.withReason = withReason;
    }

    ObjectNode answer(ObjectNode item) {
        ObjectNode answered = item.deepCopy();
        answered.remove(List.of("error", "events", "log", "want", "why"));
        Row row = new Row(item);
        try {
            answered.put("want", row.evaluate(engine.compile(item.required("script").asText())));
        } catch (RuntimeException | StackOverflowError problem) {
            answered.put("error", true);
            if (withReason) {
                answered.put("why", describe(problem));
            }
        }
        row.log().forEach(message -> answered.withArrayProperty("log").add(message));
        for (Library.Event event : library.takeEvents()) {
            ObjectNode entry = answered.withArrayProperty("events").addObject();
            event.params().forEach(entry.put("name", event.name()).putObject("params")::put);
        }
        return answered;
    }

    private static String describe(Throwable problem) {
        StringJoiner chain = new StringJoiner("; caused by ");
        for (Throwable link = problem; link != null; link = link.getCause()) {
            chain.add(link.getClass().getSimpleName() + ": " + link.getMessage());
        }
        return chain.toString();
    }
}
