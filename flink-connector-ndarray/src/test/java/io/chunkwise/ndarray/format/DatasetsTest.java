package io.chunkwise.ndarray.format;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.BlockLoader;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.TruncatedFileException;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.testing.ObservedFiles;

import com.sun.management.ThreadMXBean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

import static io.chunkwise.ndarray.format.FormatFixtures.file;
import static io.chunkwise.ndarray.format.FormatFixtures.open;
import static io.chunkwise.ndarray.format.FormatFixtures.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Recognising files, and what each format adds to its cells. */
class DatasetsTest {

    @TempDir Path folder;

    @Test
    void aFormatIsRecognisedByContent() throws Exception {
        assertThat(find("a.tif", Files.readAllBytes(file("cdf5.nc"))).open(0).format())
                .isEqualTo("NetCDF-3 (CDF-5)");
        assertThat(find("wrfout_00:00", Files.readAllBytes(file("model.nc"))).open(0).format())
                .isEqualTo("NetCDF-4");
    }

    @Test
    void strayFilesArePassedOver() throws Exception {
        assertThat(find("README", "CDF files of 2020".getBytes(UTF_8))).isNull();
        assertThat(find("a.nc.md5", new byte[0])).isNull();
        assertThat(find("a.tif.ovr", Files.readAllBytes(file("plain.tif")))).isNull();
    }

    @Test
    void dataFilesThatCannotBeReadFailByName() {
        assertThatThrownBy(() -> find("a.nc", new byte[0]))
                .isInstanceOf(TruncatedFileException.class)
                .hasMessageContaining("a.nc");
        assertThatThrownBy(() -> find("b.NC", "<html>Please log in".getBytes(UTF_8)))
                .isNotInstanceOf(TruncatedFileException.class)
                .hasMessageContaining("b.NC: the file is damaged");
        assertThatThrownBy(() -> find("c", new byte[] {0x0e, 0x03, 0x13, 0x01}))
                .hasMessageContaining("c: HDF4");
        assertThatThrownBy(() -> find("atlas.json", "{}".getBytes(UTF_8)))
                .hasMessageContaining("atlas 0.14 or older");
        assertThatThrownBy(() -> find("data.atlas", new byte[] {'A', 'T', 'L', 'S', 7, 0, 0, 0}))
                .hasMessageContaining("data.atlas: this is atlas container version 7");
    }

    @Test
    void aMissingGroupIsRefused() {
        assertThatThrownBy(() -> open(file("model.nc"), "outer/other"))
                .hasMessageContainingAll("model.nc", "no group 'outer/other'", "[inner]");
        assertThatThrownBy(() -> open(file("cdf1.nc"), "g"))
                .hasMessageContainingAll("cdf1.nc", "no group 'g'");
    }

    @Test
    void netcdfAttributesAreThoseThatItsLibraryShows() throws Exception {
        assertThat(open("cdf1.nc").attributes().values())
                .isEqualTo(Map.of("title", "made up é", "levels", List.of(1.5f, 2.5f)));
        Dataset model = open("model.nc");
        assertThat(model.attributes().values())
                .hasSize(15)
                .containsEntry("history", "long ".repeat(1200))
                .containsEntry("note_11", "text 11")
                .containsEntry("keywords", List.of("one", "twö"))
                .containsEntry("big", new BigInteger("18446744073709551615"));
        assertThat(model.variable("x").orElseThrow().attributes().values()).isEmpty();
        assertThat(model.groups()).containsExactly("outer");
    }

    @Test
    void netcdfCellsThatNobodyWroteAreNull() throws Exception {
        Dataset model = open("model.nc");
        assertThat(values(model, "short")).isEqualTo("1 2 3 null null");
        assertThat(values(model, "cloud")).isEqualTo("4 0 null");
        assertThat(values(model, "unwritten").split(" ", -1)).hasSize(15).containsOnly("null");
    }

    @Test
    void aNetcdf3FileThatWasStreamedHasItsWholeRecords() throws Exception {
        byte[] bytes = Files.readAllBytes(file("cdf1.nc"));
        Arrays.fill(bytes, 4, 8, (byte) -1);
        assertThat(values(find("a.nc", bytes).open(0), "record_f8"))
                .isEqualTo(values(open("cdf1.nc"), "record_f8"));
    }

    @Test
    void unnamedHdf5DimensionsOfOneLengthAreShared() throws Exception {
        Dataset dataset = open("indexes-new.h5");
        assertThat(dataset.variable("first_0").orElseThrow().dimensions())
                .isEqualTo(dataset.variable("fixed_3").orElseThrow().dimensions());
        assertThat(dataset.variable("implicit").orElseThrow().dimensions()).doesNotHaveDuplicates();
    }

    @Test
    void aGeoTiffStatesItsCrs() throws Exception {
        assertThat(open("plain.tif").attributes().text(Dataset.CRS)).isEqualTo("EPSG:4326");
        assertThat(open("rotated.tif").attributes().text(Dataset.CRS)).isEqualTo("EPSG:32633");
        assertThat(open("deflate-strips.tif").attributes().text(Dataset.CRS))
                .startsWith("GeoKeys ")
                .contains("3088=34.0", "3089=12.0");
    }

    @Test
    void geoTiffBandsAreMaskedAndScaled() throws Exception {
        Dataset scaled = open("scaled.tif");
        assertThat(values(scaled, "band_1")).isEqualTo("10.0 11.0 11.5 null 12.5 12.5");
        assertThat(values(scaled, "band_2")).isEqualTo("1 3 null null 5 7");
        assertThat(scaled.attributes().text("source")).isEqualTo("made up");
        assertThat(scaled.variable("band_1").orElseThrow().attributes().values())
                .containsEntry("units", "K")
                .containsEntry("long_name", "heat & light");
    }

    @Test
    void theBandsOfABlockShareOneReadOfTheirTile() throws Exception {
        try (ObservedFiles files = ObservedFiles.in(file(""))) {
            Dataset image = open(files.path() + "deflate-chunky.tif", "");
            List<Placement> bands =
                    image.variables().subList(2, 5).stream()
                            .map(band -> new Placement(band, List.of(0, 1), false))
                            .toList();
            List<Dimension> grid = bands.get(0).variable().dimensions();
            LongAdder decoded = new LongAdder();
            files.reset();
            Box twoTiles = new Box(List.of(IndexRanges.of(0, 16), IndexRanges.of(0, 32)));
            new BlockLoader(new Storage(), grid, bands, new int[] {16, 32}, 0, decoded)
                    .piece(twoTiles, false)
                    .load()
                    .close();
            assertThat(decoded.sum()).isEqualTo(2);
            assertThat(files.opened()).hasSize(1);
        }
    }

    @Test
    void oneVariableOfManyRecordsIsReadWithoutHoldingTheOthers() throws Exception {
        byte[] start = Files.readAllBytes(file("cdf1.nc"));
        int records = 1_000_000;
        ByteBuffer.wrap(start).putInt(4, records);
        Path path = Files.write(folder.resolve("long.nc"), start);
        try (RandomAccessFile sparse = new RandomAccessFile(path.toFile(), "rw")) {
            sparse.setLength(101_000_000);
        }
        Variable variable = open(path, "").variable("record_i1").orElseThrow();
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        FormatFixtures.read(variable, Box.whole(variable.dimensions())).cells().close();
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(30 << 20);
    }

    @Test
    void aSmallFileIsReadOnce() throws Exception {
        try (ObservedFiles files = ObservedFiles.in(file(""))) {
            Dataset model = open(files.path() + "model.nc", "");
            assertThat(values(model, "names")).isEqualTo("'Zürich' '' ''");
            assertThat(values(model, "x")).isEqualTo("0.0 1.0 2.0 3.0 4.0");
            assertThat(values(open(files.path() + "cdf1.nc", ""), "record_i2")).isNotEmpty();
            assertThat(files.opened()).containsExactly("model.nc", "cdf1.nc");
        }
    }

    private Store find(String name, byte[] content) throws IOException {
        Path path = Files.write(folder.resolve(name), content);
        return Datasets.find(new Storage(), Storage.parse(path.toString()), content.length, "");
    }
}
