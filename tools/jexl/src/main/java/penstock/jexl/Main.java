package penstock.jexl;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;

/** The command line. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) throws IOException {
        // The host's settings must never change an answer.
        Locale.setDefault(Locale.US);
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));

        List<String> words = List.of(arguments);
        if (words.equals(List.of("answer")) || words.equals(List.of("answer", "--why"))) {
            Answerer answerer = new Answerer(words.contains("--why"));
            JsonLines.read(System.in).forEach(item -> JsonLines.print(answerer.answer(item)));
        } else if (words.size() == 2 && words.get(0).equals("time")) {
            try (InputStream file = Files.newInputStream(Path.of(words.get(1)))) {
                Benchmark.run(JsonLines.read(file));
            }
        } else {
            System.err.println("usage: run answer [--why] < CASES | run time FILE | run build");
            System.exit(2);
        }
    }
}
