package io.chunkwise.ndarray.sink;

import io.chunkwise.testing.Project;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

import static org.assertj.core.api.Assertions.assertThat;

/** Every type comes back as it went in, to our source and to independent readers. */
class SinkTypesITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    /** What both scripts print for {@link AllTypes#ROWS}: times in UTC, and booleans as numbers. */
    private static final String EXPECTED =
            """
            {"title": "all types", "units": "°C", "values": {
              "k": ["", "\uff21", "\ud83c\udf0d"], "flag": [1, null, 0], "i8": [127, null, -127], "i16": [32767, null, 0],
              "i32": [-2147483648, null, 7], "i64": [9007199254740992, null, -5], "u64": [1e19, null, 0],
              "f32": [1.5, null, -0.25], "f64": [1e300, null, "-Infinity"], "text: é": ["", null, "grüße"],
              "day": ["2024-02-29T00:00:00.000000", null, "1900-01-01T00:00:00.000000"],
              "ts0": ["1969-12-31T23:59:59.000000", null, "2100-01-01T00:00:00.000000"],
              "ts3": ["2024-06-01T12:00:00.123000", null, "1960-01-01T00:00:00.001000"],
              "ts6": ["2024-06-01T12:00:00.123456", null, "1969-12-31T23:59:59.999999"],
              "vec": [1, -2.5, null, null, null, 3], "words": ["a", "", null, null, "b", null], "sure": [1, 0, 1]}}
            """;

    @TempDir static Path folder;

    private static @Nullable Sql written;

    private static Sql written() {
        if (written == null) {
            written = AllTypes.write(folder);
        }
        return written;
    }

    @Test
    void ourSourceReadsTheSameRows() {
        List<Row> given = written().rows("SELECT * FROM given");
        String all =
                AllTypes.STORES.stream()
                        .map(store -> "SELECT * FROM " + store)
                        .collect(Collectors.joining(" UNION ALL "));
        assertThat(written().rows(all))
                .containsExactlyInAnyOrderElementsOf(
                        AllTypes.STORES.stream().flatMap(store -> given.stream()).toList());
    }

    @Test
    @Tag(Project.CONFORMANCE)
    void xarrayReadsVersion2() throws Exception {
        check(List.of("grid2", "rows2"), "/usr/bin/python3", "read_with_xarray.py");
    }

    @Test
    @Tag(Project.CONFORMANCE)
    void zarritaReadsVersion3() throws Exception {
        check(
                List.of("grid3", "grid3sharded", "rows3", "rows3sharded"),
                "node",
                "read_with_zarrita.mjs");
    }

    private static void check(List<String> stores, String program, String script) throws Exception {
        written();
        ObjectMapper json = new ObjectMapper();
        List<String> printed =
                IndependentReader.run(
                        program, script, stores.stream().map(folder::resolve).toList());
        assertThat(printed).hasSameSizeAs(stores);
        for (int i = 0; i < stores.size(); i++) {
            ObjectNode expected = (ObjectNode) json.readTree(EXPECTED);
            expected.putArray("dimensions")
                    .add(stores.get(i).startsWith("grid") ? "k" : "row")
                    .add("vec_index");
            assertThat(json.readTree(printed.get(i)).equals(IndependentReader.BY_VALUE, expected))
                    .as("%s: %s", stores.get(i), printed.get(i))
                    .isTrue();
        }
    }
}
