package io.chunkwise.cli;

import io.chunkwise.testing.Command;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.DoubleStream;

import static org.assertj.core.api.Assertions.assertThat;

class DescribeTest {

    @TempDir Path folder;

    /** Three days from the given one, on a float32 axis whose steps differ by rounding. */
    private Path store(String name, String variable, int firstDay) throws IOException {
        Path store = Files.createDirectory(folder.resolve(name));
        Files.writeString(store.resolve(".zgroup"), "{\"zarr_format\": 2}");
        Files.writeString(store.resolve(".zattrs"), "{\"title\": \"Made\\nup\"}");
        array(
                store,
                "time",
                "time",
                "\"units\": \"days since 2050-01-01\", \"calendar\": \"360_day\"",
                firstDay,
                firstDay + 1,
                firstDay + 2);
        array(store, "lat", "lat", "\"units\": \"degrees_north\"", 50.3, 50.2, 50.1, 50.0);
        array(store, "depth", "depth", "\"units\": \"m\"", 0, 10, 50);
        array(
                store,
                variable,
                "time",
                "\"long_name\": \"Rain\", \"units\": \"mm\", \"scale_factor\": 0.5, \"_FillValue\": -999",
                1,
                2,
                3);
        array(
                store,
                "qc",
                "time",
                "\"flag_values\": [0, 4], \"flag_meanings\": \"good bad\"",
                0,
                0,
                4);
        return store;
    }

    private static void array(
            Path store, String name, String dimension, String attributes, double... values)
            throws IOException {
        Path array = Files.createDirectory(store.resolve(name));
        Files.writeString(
                array.resolve(".zarray"),
                "{\"zarr_format\": 2, \"shape\": [%d], \"chunks\": [%<d], \"dtype\": \">f4\", \"order\": \"C\"}"
                        .formatted(values.length));
        Files.writeString(
                array.resolve(".zattrs"),
                "{\"_ARRAY_DIMENSIONS\": [\"%s\"], %s}".formatted(dimension, attributes));
        ByteBuffer cells = ByteBuffer.allocate(values.length * Float.BYTES);
        DoubleStream.of(values).forEach(value -> cells.putFloat((float) value));
        Files.write(array.resolve("0"), cells.array());
    }

    @Test
    void tellsWhatIsInADataset() throws IOException {
        assertThat(Launch.run("describe", store("a.zarr", "rr", 29).toString()).output())
                .containsPattern("2050-01-30 00:00:00 to 2050-02-02 00:00:00, step 1 d")
                .contains(
                        "64 bytes uncompressed",
                        "calendar 360_day",
                        "50.3 to 50, step -0.1",
                        "0 to 50, steps of 10 to 40",
                        "Rain [mm]",
                        "nodata -999, packed with scale 0.5 and offset 0.0",
                        "flags: 0 = good, 4 = bad",
                        "title = Made up");
    }

    private Path group(String name) throws IOException {
        Path group = Files.createDirectory(folder.resolve(name));
        Files.writeString(group.resolve(".zgroup"), "{\"zarr_format\": 2}");
        return group;
    }

    @Test
    void listsTheGroupsOfALevelWithoutArraysAndSaysHowToDescribeOne() throws IOException {
        String root = group("tree.zarr").toString();
        group("tree.zarr/forecast");
        store("tree.zarr/forecast/daily", "rr", 0);
        store("tree.zarr/observed", "rr", 0);

        assertThat(Launch.run("describe", root).output())
                .contains("forecast, observed", "To describe a group", "-o group=forecast\n")
                .doesNotContain("CREATE TABLE");
        assertThat(Launch.run("describe", root, "-o", "group=forecast").output())
                .contains("\n  forecast/daily\n", "-o group=forecast/daily\n");
        assertThat(Launch.run("describe", root, "-o", "group=forecast/daily").output())
                .contains("Rain [mm]", "CREATE TABLE");
    }

    @Test
    void failsOnAStoreWithNeitherArraysNorGroups() throws IOException {
        Command result = Launch.run("describe", group("empty.zarr").toString());
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err()).contains("it holds no array that can be read");
    }

    @Test
    void tellsTheCrsOfAnImage() {
        Path image =
                Project.root()
                        .resolve(
                                "flink-connector-ndarray/src/test/resources/formats/deflate-chunky.tif");
        assertThat(Launch.run("describe", image.toString()).output())
                .containsPattern("CRS\n  EPSG:\\d+\n")
                .contains("in a file of");
    }

    @Test
    void tellsACollectionsSpanAndWhereTheSameVariablesOverlap() throws IOException {
        store("a.zarr", "rr", 0);
        store("b.zarr", "rr", 2);
        store("c.zarr", "rr", 5);
        store("other.zarr", "snow", 0);
        assertThat(Launch.run("describe", folder.toString()).output())
                .contains("a collection of 4 datasets")
                .containsPattern("Times from 2050-01-01 00:00:00 to 2050-01-08 00:00:00")
                .containsPattern(
                        "overlap\n  \\S+a.zarr and \\S+b.zarr: 2050-01-03 00:00:00 to 2050-01-03 00:00:00\n\n");
    }
}
