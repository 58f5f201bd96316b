package io.chunkwise.ndarray.table;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.schema.TableInference;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.test.junit5.MiniClusterExtension;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import static org.apache.flink.table.utils.EncodingUtils.escapeIdentifier;
import static org.assertj.core.api.Assertions.assertThat;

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

    @Test
    void noCaseIsMissing() throws IOException {
        assertThat(cases()).hasSizeGreaterThanOrEqualTo(49);
    }

    @ParameterizedTest
    @MethodSource("cases")
    void givesTheExpectedTableWhenDeclared(String name) {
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

    @ParameterizedTest
    @MethodSource("cases")
    void givesTheExpectedTableWhenInferred(String name) throws IOException {
        JsonNode expected = expected(name);
        Path path = Project.corpus("arrays").resolve(name).resolve(expected.get("path").asText());
        String group = expected.get("group").asText("");
        List<String> dimensions =
                expected.get("dimensions").valueStream().map(JsonNode::asText).toList();
        RowType inferred =
                new TableInference(
                                new Storage(),
                                new Location(Storage.parse(path.toString()), ""),
                                group)
                        .columns(dimensions, part -> false);
        String columns =
                inferred.getFields().stream()
                        .map(
                                column ->
                                        escapeIdentifier(column.getName())
                                                + " "
                                                + column.getType().asSerializableString())
                        .collect(Collectors.joining(", "));
        Sql sql =
                Sql.batch()
                        .execute(
                                TestStore.table(
                                        "t",
                                        columns,
                                        path,
                                        "group=" + group,
                                        "dimensions=" + String.join(",", dimensions)));
        new ExpectedTable(expected).check(sql, "t");
    }
}
