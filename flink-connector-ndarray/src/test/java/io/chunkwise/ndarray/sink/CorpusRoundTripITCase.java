package io.chunkwise.ndarray.sink;

import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.ndarray.source.NdArraySourceBuilder;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.SourceDriver;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.test.junit5.MiniClusterExtension;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Every gridded case of the corpus whose coordinates are unique reads the same after it is written.
 */
@Tag(Project.CONFORMANCE)
class CorpusRoundTripITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    /**
     * Each file of the first counts its profiles from 0, and two files of the second share a month.
     */
    private static final Set<String> REPEATED_KEYS =
            Set.of("collection-differing-argo", "collection-same-hadgem");

    @TempDir Path folder;

    static Stream<String> cases() throws IOException {
        try (Stream<Path> folders = Files.list(Project.corpus("arrays"))) {
            return folders
                    .filter(Files::isDirectory)
                    .map(path -> path.getFileName().toString())
                    .filter(name -> !name.startsWith("ragged-"))
                    .sorted()
                    .toList()
                    .stream();
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void survives(String name) throws Exception {
        Path origin = Project.corpus("arrays").resolve(name);
        JsonNode expected = new ObjectMapper().readTree(origin.resolve("expected.json").toFile());
        NdArraySourceBuilder original =
                NdArraySource.builder()
                        .setPath(origin.resolve(expected.get("path").asText()).toString())
                        .setGroup(expected.get("group").asText(""));
        NdArraySourceBuilder copy = NdArraySource.builder().setPath(folder.toString());
        List<String> dimensions = new ArrayList<>();
        expected.get("dimensions").forEach(dimension -> dimensions.add(dimension.asText()));
        NdArraySinkBuilder sink =
                NdArraySink.builder()
                        .setPath(folder.toString())
                        .setDimensions(dimensions.toArray(String[]::new))
                        .setZarrVersion(2 + name.length() % 2);
        List<RowData.FieldGetter> getters = new ArrayList<>();
        for (Map.Entry<String, JsonNode> column : expected.get("columns").properties()) {
            DataType type = type(column.getValue().get("kind").asText());
            original.addColumn(column.getKey(), type);
            copy.addColumn(column.getKey(), type);
            sink.addColumn(column.getKey(), type);
            getters.add(RowData.createFieldGetter(type.getLogicalType(), getters.size()));
        }

        StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
        env.setRuntimeMode(RuntimeExecutionMode.BATCH)
                .setParallelism(2)
                .getConfig()
                .enableObjectReuse();
        sink.build()
                .addTo(env.fromSource(original.build(), WatermarkStrategy.noWatermarks(), name));
        if (REPEATED_KEYS.contains(name)) {
            assertThatThrownBy(env::execute).hasStackTraceContaining("two rows have the key");
            return;
        }
        env.execute();

        long[] written = sortedHashes(copy.build(), getters);
        assertThat(written).hasSize(expected.get("rows").asInt());
        assertThat(Arrays.equals(written, sortedHashes(original.build(), getters)))
                .as("the same rows")
                .isTrue();
    }

    private static DataType type(String kind) {
        return switch (kind) {
            case "float" -> DataTypes.DOUBLE();
            case "int" -> DataTypes.BIGINT();
            case "bool" -> DataTypes.BOOLEAN();
            case "timestamp" -> DataTypes.TIMESTAMP(6);
            default -> DataTypes.STRING();
        };
    }

    private static long[] sortedHashes(NdArraySource source, List<RowData.FieldGetter> getters)
            throws Exception {
        try (var driver =
                SourceDriver.start(
                        source,
                        1,
                        row -> {
                            long hash = 0;
                            for (RowData.FieldGetter getter : getters) {
                                Object value = getter.getFieldOrNull(row);
                                // A key of -0.0 is written as 0.0.
                                long bits =
                                        value instanceof Double number
                                                ? Double.doubleToLongBits(number + 0.0)
                                                : value == null ? -7 : value.hashCode();
                                hash = Long.rotateLeft(hash + bits, 29) * 0x9e3779b97f4a7c15L;
                            }
                            return hash;
                        })) {
            return driver.finishAll().stream().mapToLong(Long::longValue).sorted().toArray();
        }
    }
}
