package io.chunkwise.cli;

import io.chunkwise.cli.dataset.DatasetReader;
import io.chunkwise.cli.dataset.OutputDataset;
import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.testing.Project;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

/**
 * {@code chunkwise convert}, read back by our own readers. Other tools read it in the conformance
 * tests.
 */
class ConvertTest {

    private static final String WEATHER =
            Project.root().resolve("examples/weather.zarr").toString();

    @TempDir Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"copy.zarr", "copy.nc"})
    void keepsValuesAndAttributes(String name) throws IOException {
        Launch.run("convert", WEATHER, at(name)).output();
        OutputDataset source = open(WEATHER);
        OutputDataset copy = open(at(name));
        assertThat(copy.attributes()).isEqualTo(source.attributes());
        assertThat(copy.variables()).hasSameSizeAs(source.variables());
        for (OutputVariable variable : source.variables()) {
            OutputVariable written = copy.variable(variable.name()).orElseThrow();
            assertThat(written.dimensions()).isEqualTo(variable.dimensions());
            assertThat(written.attributes().text("units"))
                    .isEqualTo(variable.attributes().text("units"));
            assertThat(cells(written)).as(variable.name()).isEqualTo(cells(variable));
        }
    }

    @Test
    void rechunksAlsoThroughDisk() throws IOException {
        Launch.run(
                        "convert",
                        WEATHER,
                        at("series.zarr"),
                        "--chunks",
                        "time=48,lat=1,lon=1",
                        "-o",
                        "sink.memory-budget=1kb",
                        "-o",
                        "fields.t2m.attr.units=kelvin")
                .output();
        Variable written =
                Datasets.open(new Storage(), Storage.parse(at("series.zarr")), "")
                        .variable("t2m")
                        .orElseThrow();
        assertThat(written.chunks().chunkShape()).containsExactly(48, 1, 1);
        assertThat(written.attributes().text("units")).isEqualTo("kelvin");
        assertThat(cells(open(at("series.zarr")).variable("t2m").orElseThrow()))
                .isEqualTo(cells(open(WEATHER).variable("t2m").orElseThrow()));
    }

    @Test
    void namesBothFilesThatHoldATimeStepUnlessACaptureTellsThemApart() throws IOException {
        Launch.run("convert", WEATHER, at("runs/one.nc")).output();
        Launch.run("convert", WEATHER, at("runs/two.nc")).output();
        assertThat(Launch.run("convert", at("runs"), at("all.zarr")).err())
                .contains("one.nc", "two.nc", "time = 2024-06-01 00:00:00");
        assertThat(folder.resolve("all.zarr")).doesNotExist();

        Launch.run("convert", at("runs"), at("all.zarr"), "-o", "path.pattern={member}.nc")
                .output();
        OutputDataset all = open(at("all.zarr"));
        assertThat(all.variable("t2m").orElseThrow().dimensionNames())
                .containsExactly("member", "time", "lat", "lon");
        assertThat(all.coordinate("member").orElseThrow().values()).containsExactly("one", "two");
    }

    @ParameterizedTest
    @ValueSource(strings = {"copy.zarr", "copy.nc", "copy.tif"})
    void replacesATargetOnlyIfToldToAndOnlyWithAWholeOne(String name) throws IOException {
        String target = at("out/" + name);
        Launch.run("convert", WEATHER, target, "--variables", "land").output();
        assertThat(Launch.run("convert", WEATHER, target).err()).contains("--overwrite");
        int variables = open(target).variables().size();

        Launch.run("convert", WEATHER, at("damaged.zarr")).output();
        Files.write(folder.resolve("damaged.zarr/t2m/c/1/1/0"), new byte[3]);
        assertThat(Launch.run("convert", at("damaged.zarr"), target, "--overwrite").err())
                .contains("t2m/c/1/1/0", "corrupt");
        assertThat(open(target).variables()).hasSize(variables);
        assertThat(folder.resolve("out").toFile().list()).containsExactly(name);

        Launch.run("convert", WEATHER, target, "--overwrite").output();
        assertThat(open(target).variables()).hasSizeGreaterThan(variables);
    }

    @Test
    void joinsFilesByTheirCoordinatesAndKeepsCopiesThatDiffer() throws IOException {
        // The names are in another order than the steps, and "Aa" and "BB" have one hash code.
        for (String part : List.of("a 3 Aa", "b 1 BB", "c 2 Aa")) {
            String[] words = part.split(" ", -1);
            Path store = folder.resolve("parts/" + words[0] + ".zarr");
            byte step = Byte.parseByte(words[1]);
            array(store, "step", "|i1", List.of("step"), "1", new byte[] {step});
            array(store, "x", "|i1", List.of("x"), "1", new byte[] {7});
            array(store, "v", "|i1", List.of("step", "x"), "1, 1", new byte[] {(byte) (10 * step)});
            array(store, "site", "|S2", List.of("x"), "1", words[2].getBytes(UTF_8));
        }
        Launch.run("convert", at("parts"), at("all.zarr")).output();

        OutputDataset all = open(at("all.zarr"));
        assertThat(all.coordinate("step").orElseThrow().values()).containsExactly(1L, 2L, 3L);
        assertThat(cells(all.variable("v").orElseThrow()))
                .isEqualTo(
                        Map.of(List.of(0L, 0L), 10L, List.of(1L, 0L), 20L, List.of(2L, 0L), 30L));
        assertThat(all.variable("site").orElseThrow().dimensionNames())
                .containsExactly("step", "x");
    }

    /** Adds an array of one uncompressed chunk to a Zarr 2 store. */
    private static void array(
            Path store,
            String name,
            String type,
            List<String> dimensions,
            String shape,
            byte[] cells)
            throws IOException {
        Path array = Files.createDirectories(store.resolve(name));
        Files.writeString(store.resolve(".zgroup"), "{\"zarr_format\": 2}");
        Files.writeString(
                array.resolve(".zarray"),
                """
                {"zarr_format": 2, "dtype": "%s", "shape": [%s], "chunks": [%2$s], "order": "C",
                 "compressor": null, "filters": null, "fill_value": null}"""
                        .formatted(type, shape));
        Files.writeString(
                array.resolve(".zattrs"),
                "{\"_ARRAY_DIMENSIONS\": [\"" + String.join("\", \"", dimensions) + "\"]}");
        Files.write(array.resolve(shape.replace('1', '0').replace(", ", ".")), cells);
    }

    private String at(String name) {
        return folder.resolve(name).toString();
    }

    static OutputDataset open(String path) throws IOException {
        return new DatasetReader(
                        new Storage(),
                        new Location(Storage.parse(path), ""),
                        DatasetReader.Request.EVERYTHING)
                .open("")
                .dataset();
    }

    private static Map<List<Long>, Number> cells(OutputVariable variable) throws IOException {
        Map<List<Long>, Number> cells = new HashMap<>();
        boolean floats = variable.field().kind() == ValueKind.FLOAT;
        variable.forEach(
                (start, values, count) -> {
                    for (int i = 0; i < count; i++, start[start.length - 1]++) {
                        cells.put(
                                LongStream.of(start).boxed().toList(),
                                floats ? (Number) values.doubles[i] : (Number) values.longs[i]);
                    }
                });
        return cells;
    }
}
