package io.chunkwise.ndarray.sink;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import com.fasterxml.jackson.databind.JsonNode;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Runs a script of another implementation of Zarr, and returns the lines that it prints. */
final class IndependentReader {

    /** Takes 1 and 1.0 for the same. */
    static final Comparator<JsonNode> BY_VALUE =
            (left, right) ->
                    left.isNumber() && right.isNumber()
                            ? Double.compare(left.asDouble(), right.asDouble())
                            : left.equals(right) ? 0 : 1;

    private IndependentReader() {}

    static List<String> run(String program, String script, List<?> arguments) throws Exception {
        Path file =
                Project.root()
                        .resolve("flink-connector-ndarray/src/test/resources/sink")
                        .resolve(script);
        String[] command =
                Stream.concat(Stream.of(program, file), arguments.stream())
                        .map(Object::toString)
                        .toArray(String[]::new);
        return Command.run(Project.root(), Map.of("PYTHONUTF8", "1"), command)
                .output()
                .lines()
                .toList();
    }
}
