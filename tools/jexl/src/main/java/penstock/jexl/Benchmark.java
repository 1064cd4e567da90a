package penstock.jexl;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.commons.jexl3.JexlScript;

/** Times one kind of script over its rows, once the JIT compiler has finished with it. */
final class Benchmark {
    private static final Duration WARM_UP_SLICE = Duration.ofMillis(250);
    private static final Duration WARM_UP_LIMIT = Duration.ofSeconds(20);
    private static final int QUIET_SLICES = 8;
    private static final Duration QUIET_COMPILE_TIME = Duration.ofMillis(5);
    private static final Duration ROUND = Duration.ofMillis(200);
    private static final int ROUNDS = 15;

    private final JexlScript script;
    private final Row[] rows;
    // Keeping every result also stops the JIT compiler from discarding the work.
    private final String[] values;

    private Benchmark(Engine engine, List<ObjectNode> items) {
        script = engine.compile(items.get(0).required("script").asText());
        rows = items.stream().map(Row::new).toArray(Row[]::new);
        values = new String[rows.length];
    }

    /** Prints one line for each id among the cases. */
    static void run(List<ObjectNode> items) {
        Engine engine = new Engine(new Library());
        Map<String, List<ObjectNode>> kinds = items.stream().collect(Collectors.groupingBy(
                item -> item.required("id").asText(), LinkedHashMap::new, Collectors.toList()));
        kinds.forEach((id, itemsOfKind) -> {
            Benchmark benchmark = new Benchmark(engine, itemsOfKind);
            if (!benchmark.warmUp()) {
                System.err.println("warning: the JIT compiler was still busy when timing " + id);
            }
            ObjectNode line = JsonNodeFactory.instance.objectNode();
            line.put("id", id).put("nanoseconds", benchmark.medianNanoseconds());
            ArrayNode values = line.putArray("values");
            Arrays.stream(benchmark.values).forEach(values::add);
            JsonLines.print(line);
        });
    }

    /** Compiler threads share the pinned core, so a fixed warm-up could end while they work. */
    private boolean warmUp() {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long deadline = System.nanoTime() + WARM_UP_LIMIT.toNanos();
        int quiet = 0;
        while (quiet < QUIET_SLICES && System.nanoTime() < deadline) {
            long before = compiler.getTotalCompilationTime();
            repeatFor(WARM_UP_SLICE);
            long spent = compiler.getTotalCompilationTime() - before;
            quiet = spent <= QUIET_COMPILE_TIME.toMillis() ? quiet + 1 : 0;
        }
        return quiet == QUIET_SLICES;
    }

    private double medianNanoseconds() {
        double[] rounds = new double[ROUNDS];
        Arrays.setAll(rounds, round -> repeatFor(ROUND));
        Arrays.sort(rounds);
        return rounds[ROUNDS / 2];
    }

    /** Makes whole passes over the rows and returns the nanoseconds per evaluation. */
    private double repeatFor(Duration length) {
        long start = System.nanoTime();
        long evaluations = 0;
        long elapsed;
        do {
            pass();
            evaluations += rows.length;
            elapsed = System.nanoTime() - start;
        } while (elapsed < length.toNanos());
        return (double) elapsed / evaluations;
    }

    private void pass() {
        for (int i = 0; i < rows.length; i++) {
            values[i] = rows[i].evaluate(script);
        }
    }
}
