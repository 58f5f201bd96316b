package io.chunkwise.ndarray.format.zarr;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;
import org.apache.flink.util.FileUtils;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Files;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** Every codec and layout, against what zarr-python reads from the files that it wrote. */
class ZarrCodecsTest {

    @TempDir java.nio.file.Path folder;

    static Stream<Arguments> arrays() throws IOException {
        List<Arguments> arrays = new ArrayList<>();
        for (String store : List.of("codecs-v2", "codecs-v3")) {
            new ObjectMapper()
                    .readTree(TestStore.fixture(store + ".json").toFile())
                    .properties()
                    .forEach(
                            digest ->
                                    arrays.add(
                                            Arguments.of(
                                                    store,
                                                    digest.getKey(),
                                                    digest.getValue().asText())));
        }
        return arrays.stream();
    }

    @ParameterizedTest(name = "{0}/{1}")
    @MethodSource("arrays")
    void readsWhatZarrPythonReads(String store, String name, String digest) throws Exception {
        Variable variable =
                Datasets.open(
                                new Storage(),
                                new Path(TestStore.fixture(store + ".zarr").toString()),
                                "")
                        .variable(name)
                        .orElseThrow();
        assertThat(
                        HexFormat.of()
                                .formatHex(
                                        MessageDigest.getInstance("SHA-256")
                                                .digest(cells(variable))))
                .isEqualTo(digest);
    }

    @ParameterizedTest(name = "{0}/{1}")
    @MethodSource("arrays")
    @Timeout(60)
    void damageGivesCellsOrAnErrorThatNamesTheFile(String store, String name, String digest)
            throws Exception {
        java.nio.file.Path original = TestStore.fixture(store + ".zarr").resolve(name);
        FileUtils.copy(new Path(original.toString()), new Path(folder + "/a"), false);
        java.nio.file.Path chunk;
        try (Stream<java.nio.file.Path> files = Files.walk(folder)) {
            chunk =
                    files.filter(Files::isRegularFile)
                            .filter(file -> file.getFileName().toString().matches("[c\\d.]+"))
                            .sorted()
                            .findFirst()
                            .orElseThrow();
        }
        byte[] whole = Files.readAllBytes(chunk);
        Random random = new Random(digest.hashCode());
        for (int round = 0; round < 40; round++) {
            boolean truncated = round % 4 == 0;
            byte[] damaged =
                    Arrays.copyOf(whole, truncated ? random.nextInt(whole.length) : whole.length);
            if (!truncated) {
                damaged[
                                random.nextInt(
                                        round % 2 == 0
                                                ? damaged.length
                                                : Math.min(24, damaged.length))] ^=
                        (byte) (1 + random.nextInt(255));
            }
            Files.write(chunk, damaged);
            Variable variable =
                    Datasets.open(new Storage(), new Path(folder + "/a"), "").variables().get(0);
            try {
                cells(variable);
                assertThat(truncated)
                        .as("a chunk cut to %d bytes was read", damaged.length)
                        .isFalse();
            } catch (IOException e) {
                assertThat(e).hasMessageContaining(chunk.toString());
            }
        }
    }

    /** In C order. */
    private static byte[] cells(Variable variable) throws IOException {
        Box whole = Box.whole(variable.dimensions());
        Placement placement =
                new Placement(variable, IntStream.range(0, whole.rank()).boxed().toList(), false);
        Region region = new RegionReader(new Storage(), placement, 0, new LongAdder()).read(whole);
        int[] shape =
                variable.dimensions().stream()
                        .mapToInt(dimension -> (int) dimension.length())
                        .toArray();
        byte[] packed = new byte[(int) whole.size() * variable.type().width()];
        Cells target =
                Cells.of(Bytes.wrap(packed), Cells.packedStrides(shape, variable.type().width()));
        region.cells()
                .copyTo(
                        new int[shape.length],
                        target,
                        new int[shape.length],
                        shape,
                        variable.type().width());
        return packed;
    }
}
