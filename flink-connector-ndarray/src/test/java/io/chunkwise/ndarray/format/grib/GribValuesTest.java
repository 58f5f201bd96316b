package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.format.FormatFixtures;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.Seeds;

import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;

/** Every packing, scanning mode and grid, against what ecCodes reads from the same message. */
class GribValuesTest {

    /** In degrees. ecCodes unrotates a grid in single precision. */
    private static final double PLACE_TOLERANCE = 1e-5;

    static Stream<String> fixtures() throws IOException {
        return cases(GribFixtures.file("")).stream();
    }

    @ParameterizedTest
    @MethodSource("fixtures")
    void readsWhatEcCodesReads(String name) throws IOException {
        check(GribFixtures.file(""), name);
    }

    @Test
    @Tag(Project.CONFORMANCE)
    void readsSeededFieldsAsEcCodesDoes(@TempDir Path folder) throws Exception {
        SoftAssertions softly = new SoftAssertions();
        for (int seed : Seeds.stream(1).map(index -> index + 1).toArray()) {
            String script = GribFixtures.file("make.py").toString();
            Command.run(folder, Map.of(), "/usr/bin/python3", script, ".", Integer.toString(seed))
                    .output();
            assertThat(cases(folder)).hasSizeGreaterThan(200);
            for (String name : cases(folder)) {
                softly.assertThatCode(() -> check(folder, name))
                        .as("%s, seed %d", name, seed)
                        .doesNotThrowAnyException();
            }
        }
        softly.assertAll();
    }

    private static List<String> cases(Path folder) throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".f8"))
                    .map(name -> name.replace(".f8", ""))
                    .sorted()
                    .toList();
        }
    }

    private static void check(Path folder, String name) throws IOException {
        Dataset dataset = FormatFixtures.open(folder.resolve(name + ".grib"), "");
        Variable data = dataset.variables().get(dataset.variables().size() - 1);
        DoubleBuffer expected =
                ByteBuffer.wrap(Files.readAllBytes(folder.resolve(name + ".f8")))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .asDoubleBuffer();
        assertThat(3 * Box.whole(data.dimensions()).size()).isEqualTo(expected.remaining());

        double[] values = cells(data, data.dimensions());
        double[] rounded = new double[values.length];
        Arrays.setAll(rounded, i -> data.type().round(expected.get()));
        assertThat(Arrays.mismatch(values, rounded)).as("the first wrong value").isEqualTo(-1);
        for (String coordinate : List.of("latitude", "longitude")) {
            double worst = 0;
            for (double degrees :
                    cells(dataset.variable(coordinate).orElseThrow(), data.dimensions())) {
                worst =
                        Math.max(
                                worst, Math.abs(Math.IEEEremainder(degrees - expected.get(), 360)));
            }
            assertThat(worst).as("the error of %s", coordinate).isLessThan(PLACE_TOLERANCE);
        }
    }

    /** The variable's value at each point of a grid of one or two dimensions, rows first. */
    private static double[] cells(Variable variable, List<Dimension> grid) throws IOException {
        Region region = FormatFixtures.read(variable, Box.whole(variable.dimensions()));
        int[] strides =
                grid.stream()
                        .mapToInt(variable.dimensions()::indexOf)
                        .map(axis -> axis < 0 ? 0 : region.cells().stride(axis))
                        .toArray();
        int columns = (int) grid.get(grid.size() - 1).length();
        double[] cells = new double[(int) Box.whole(grid).size()];
        Arrays.setAll(
                cells,
                i -> {
                    long at =
                            region.base()
                                    + (long) (i / columns) * strides[0]
                                    + (long) (i % columns) * strides[strides.length - 1];
                    return variable.type().doubleAt(region.cells().bytes(), (int) at);
                });
        return cells;
    }
}
