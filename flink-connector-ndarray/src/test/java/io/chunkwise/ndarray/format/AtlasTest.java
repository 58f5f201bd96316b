package io.chunkwise.ndarray.format;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.testing.Project;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

import static io.chunkwise.ndarray.format.FormatFixtures.values;
import static org.assertj.core.api.Assertions.assertThat;

/** The corpus's synthetic stores, against the output of a separate decoder. */
@Tag(Project.CONFORMANCE)
class AtlasTest {

    @Test
    void readsEveryArrayOfEveryDataset() throws Exception {
        JsonNode segments =
                new ObjectMapper()
                        .readTree(
                                Project.corpus("atlas")
                                        .resolve("synthetic-v8.expected.json")
                                        .toFile())
                        .get("segments");
        Store store = open("synthetic-v8");
        List<String> read = new ArrayList<>();
        for (int member = 0; member < store.size(); member++) {
            Dataset dataset = store.open(member);
            for (Variable variable : dataset.variables()) {
                JsonNode wanted = segments.get(variable.name()).get(dataset.name());
                assertThat(variable.dimensions().stream().map(Dimension::name))
                        .isEqualTo(wanted.get("dims").valueStream().map(JsonNode::asText).toList());
                assertThat(values(dataset, variable.name()))
                        .isEqualTo(
                                wanted.get("values")
                                        .valueStream()
                                        .map(value -> text(wanted.get("dtype").asText(), value))
                                        .collect(Collectors.joining(" ")));
                read.add(variable.name());
            }
        }
        assertThat(read).containsExactly("temperature", "counts", "name", "temperature", "time");
    }

    @Test
    void readsAttributesOfEveryType() throws Exception {
        Store store = open("synthetic-v8/data.atlas");
        assertThat(store.open(0).attributes().values())
                .isEqualTo(Map.of("month", 1L, "scale", 0.5, "tags", List.of("a", "b2")));
        assertThat(store.open(0).variables().get(0).attributes().text("units"))
                .isEqualTo("celsius");
        assertThat(store.open(2).attributes().values())
                .containsAllEntriesOf(
                        Map.of(
                                "b",
                                true,
                                "i8",
                                -8L,
                                "i16",
                                -16L,
                                "i32",
                                -32L,
                                "u8",
                                200L,
                                "u16",
                                60000L,
                                "u32",
                                4000000000L,
                                "f32",
                                1.5f))
                .containsEntry("u64", new BigInteger("18446744073709551615"))
                .containsEntry("s16", "1234567890123456")
                .containsEntry("s300", "x".repeat(300))
                .containsEntry("i16s", List.of(-1L, 2L, 3L))
                .containsEntry("bins", List.of("\1", "\2\3"));
    }

    @Test
    void theMaskHidesADatasetAndKeepsTheOthersNumbers() throws Exception {
        Store store = open("synthetic-v8-masked");
        assertThat(store.open(1)).isNull();
        assertThat(store.open(2).name()).isEqualTo("a_dataset_with_a_long_näme.nc");
    }

    private static String text(String type, JsonNode value) {
        return switch (type) {
            case "str" -> "'" + value.asText() + "'";
            case "ts" -> Long.toString(value.asLong() / 1000);
            default -> value.asText().replace("NaN", "null");
        };
    }

    private static Store open(String name) throws IOException {
        Path path = Project.corpus("atlas").resolve(name);
        return Datasets.openStore(new Storage(), Storage.parse(path.toString()), "");
    }
}
