package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.apache.flink.table.utils.EncodingUtils.escapeIdentifier;

/** Files that other tools wrote give those tools' answers through SQL. */
@Tag(Project.CONFORMANCE)
class CorpusITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final Map<String, String> TYPES =
            Map.of(
                    "float",
                    "DOUBLE",
                    "int",
                    "BIGINT",
                    "bool",
                    "BOOLEAN",
                    "string",
                    "STRING",
                    "calendar-date",
                    "STRING",
                    "timestamp",
                    "TIMESTAMP(6)");

    static Stream<String> cases() throws IOException {
        try (Stream<Path> folders = Files.list(Project.corpus("arrays"))) {
            return folders
                    .filter(Files::isDirectory)
                    .map(folder -> folder.getFileName().toString())
                    .filter(name -> expected(name).get("format").asText().equals("zarr"))
                    .sorted()
                    .toList()
                    .stream();
        }
    }

    private static JsonNode expected(String name) {
        try {
            return new ObjectMapper()
                    .readTree(
                            Project.corpus("arrays")
                                    .resolve(name)
                                    .resolve("expected.json")
                                    .toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void givesTheExpectedTable(String name) throws Exception {
        JsonNode expected = expected(name);
        String columns =
                expected.get("columns").properties().stream()
                        .map(
                                column ->
                                        escapeIdentifier(column.getKey())
                                                + " "
                                                + TYPES.get(column.getValue().get("kind").asText()))
                        .collect(Collectors.joining(", "));
        Path path = Project.corpus("arrays").resolve(name).resolve(expected.get("path").asText());
        Sql sql =
                Sql.batch()
                        .execute(
                                TestStore.table(
                                        "t",
                                        columns,
                                        path,
                                        "group=" + expected.get("group").asText("")));
        new ExpectedTable(expected).check(sql, "t");
    }
}
