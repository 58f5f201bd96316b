package io.chunkwise.ndarray.sink;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.format.zarr.commit.ConcurrentWriterException;
import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.sink.commit.StagedBatch;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.util.FileUtils;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import static io.chunkwise.ndarray.sink.DrivenSink.ids;
import static io.chunkwise.ndarray.sink.DrivenSink.range;
import static io.chunkwise.ndarray.sink.DrivenSink.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Appending writers and their committer, without a cluster. */
class AppendTest {

    @TempDir Path folder;

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("chunkwise.seeds", 8));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void rowsLandOnceWithoutGapsAndNeverMove(int seed) throws Exception {
        Random random = new Random(seed);
        int chunk = 1 + random.nextInt(6);
        NdArraySinkBuilder table =
                table(folder).setChunks(chunk).setShards(chunk * (1 + random.nextInt(3)));
        List<Long> committed = List.of();
        List<StagedBatch> last = List.of();
        long next = 0;
        for (int attempt = 0; attempt < 3; attempt++) {
            int writers = 1 + random.nextInt(3);
            try (DrivenSink sink = new DrivenSink(table, "job", writers)) {
                sink.commit(last);
                for (int i = 0; i < 3; i++) {
                    for (int writer = 0; writer < writers; writer++) {
                        long from = next;
                        next += (long) random.nextInt(3) * random.nextInt(3 * chunk);
                        sink.write(writer, from, next);
                    }
                    last = sink.checkpoint();
                    sink.commit(last);
                    List<Long> now = ids(folder);
                    assertThat(now).containsExactlyInAnyOrderElementsOf(range(0, next));
                    assertThat(now.subList(0, committed.size())).isEqualTo(committed);
                    if (writers == 1) {
                        assertThat(now.subList(committed.size(), now.size())).isSorted();
                    }
                    committed = now;
                }
                // Staged, and lost with the attempt.
                sink.write(0, -20, 0).checkpoint();
            }
        }
    }

    @Test
    void anOnlyWritersFullChunksAreRenamedAndNotEncodedAgain() throws Exception {
        DrivenSink.append(table(folder).setChunks(4), "first", 0, 5);
        try (DrivenSink sink = new DrivenSink(table(folder), "second", 1)) {
            List<StagedBatch> batches = sink.write(0, 5, 18).checkpoint();
            List<StagedBatch.Piece> pieces = ((StagedBatch.Rows) batches.get(0)).pieces();
            assertThat(pieces).extracting(StagedBatch.Piece::rows).containsExactly(3, 4, 4, 2);
            Path link =
                    Files.createLink(
                            folder.resolve("link"),
                            folder.resolve(Staging.key(pieces.get(1).files().get(0))));
            sink.commit(batches);
            assertThat(Files.isSameFile(link, folder.resolve("id/c/2"))).isTrue();
        }
        assertThat(ids(folder)).isEqualTo(range(0, 18));
    }

    @Test
    void chunksAreSizedByTheRowsAndWritersThatDisagreeStillAddUp() throws Exception {
        try (DrivenSink sink = new DrivenSink(table(folder), "job", 2)) {
            for (long id = 0; id < 300; id++) {
                sink.write(0, wide(id, 60_000));
            }
            sink.commit(sink.write(1, 300, 400).checkpoint());
            assertThat(chunkRows()).isBetween(16, 128);
            sink.commit(sink.write(1, 400, 900).checkpoint());
        }
        assertThat(ids(folder)).containsExactlyInAnyOrderElementsOf(range(0, 900));
    }

    @Test
    void slowStorageFillsTheBudgetAndNoMore() throws Exception {
        try (ObjectStore store = new ObjectStore(folder);
                DrivenSink sink =
                        new DrivenSink(
                                table(store.path())
                                        .setMemoryBudget(MemorySize.parse("1mb"))
                                        .setChunks(1024),
                                "job",
                                1)) {
            store.beforeEachChange(
                    change -> LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10)));
            sink.write(0, 0, 20_000);
            assertThat(sink.gauge("peakBytesInFlight"))
                    .isBetween(sink.gauge("budgetBytes") / 2, sink.gauge("budgetBytes"));
            sink.checkpoint();
            assertThat(sink.gauge("bytesInFlight")).isZero();
        }
    }

    @Test
    void aSecondWriterIsDetectedAndNeitherLosesCommittedRows() throws Exception {
        List<StagedBatch> refused;
        try (DrivenSink first = new DrivenSink(table(folder), "first", 1);
                DrivenSink second = new DrivenSink(table(folder), "second", 1)) {
            first.commit(first.write(0, 0, 3).checkpoint());
            assertSecondWriter(second, second.write(0, 50, 53).checkpoint());
            DrivenSink.append(table(folder), "third", 3, 5);
            refused = first.write(0, 60, 63).checkpoint();
            assertSecondWriter(first, refused);
        }
        try (DrivenSink restarted = new DrivenSink(table(folder), "first", 1)) {
            assertSecondWriter(restarted, refused);
            assertSecondWriter(restarted, restarted.write(0, 70, 73).checkpoint());
        }
        assertThat(ids(folder)).isEqualTo(range(0, 5));

        try (DrivenSink restoredByHand = new DrivenSink(table(folder), "fourth", 1)) {
            restoredByHand.commit(refused);
            restoredByHand.commit(restoredByHand.write(0, 63, 64).checkpoint());
        }
        assertThat(ids(folder)).containsExactly(0L, 1L, 2L, 3L, 4L, 60L, 61L, 62L, 63L);
    }

    @Test
    void aCheckpointThatNoLongerFitsIsRefusedAndChangesNothing() throws Exception {
        List<StagedBatch> batches;
        try (DrivenSink sink = new DrivenSink(table(folder).setChunks(4), "job", 1)) {
            batches = sink.write(0, 0, 4).checkpoint();
        }
        try (DrivenSink other = new DrivenSink(table(folder).setFillValue("id", "-1"), "job", 1)) {
            assertThatThrownBy(() -> other.commit(batches))
                    .hasMessageContaining("a table with other columns");
        }
        FileUtils.deleteDirectory(folder.resolve(".chunkwise/staged").toFile());
        try (DrivenSink restored = new DrivenSink(table(folder), "job", 1)) {
            assertThatThrownBy(() -> restored.commit(batches))
                    .hasMessageContaining("the staged file is gone");
        }
        assertThat(folder.toFile().list()).containsExactly(".chunkwise");
    }

    @Test
    void onlyAMatchingStoreIsAddedTo() throws Exception {
        DrivenSink.append(
                table(folder).setChunks(4).setColumnAttribute("id", "units", "m"), "first", 0, 3);
        Supplier<NdArraySinkBuilder> bare = () -> NdArraySink.builder().setPath(folder.toString());
        Map.of(
                        "it is Zarr 3", table(folder).setZarrVersion(2),
                        "but no 'more'", table(folder).addColumn("more", DataTypes.INT()),
                        "[name] must grow along 'row' too",
                                bare.get().addColumn("id", DataTypes.INT()),
                        "'id': its fill values are", table(folder).setFillValue("id", "0"),
                        "'id': it has the units 'm'",
                                table(folder).setColumnAttribute("id", "units", "km"),
                        "the table asks for chunks of [5]", table(folder).setChunks(5),
                        "the dimensions [row], but the table has the primary key [id]",
                                table(folder).setDimensions("id"),
                        "'id': it holds int64, which cannot be written from DATE",
                                bare.get().addColumn("id", DataTypes.DATE()))
                .forEach(
                        (message, table) ->
                                assertThatThrownBy(() -> table.build().spec().fitted())
                                        .hasMessageContaining(message));
        DrivenSink.append(table(folder).setAttribute("title", "more"), "second", 3, 5);
        Dataset dataset = Datasets.open(new Storage(), Storage.parse(folder.toString()), "");
        assertThat(dataset.attributes().text("title")).isEqualTo("more");
        assertThat(dataset.variable("id").orElseThrow().attributes().text("units")).isEqualTo("m");
    }

    @Test
    void overwritingSparesWhatIsNoStoreAndWhatLinksLeadTo() throws Exception {
        Path precious =
                Files.writeString(
                        Files.createDirectory(folder.resolve("home")).resolve("thesis"), "text");
        assertThatThrownBy(
                        () ->
                                DrivenSink.append(
                                        table(precious.getParent()).setOverwrite(true),
                                        "job",
                                        0,
                                        1))
                .hasMessageContaining("is not a Zarr store");
        assertThatThrownBy(() -> DrivenSink.append(table(precious).setOverwrite(true), "job", 0, 1))
                .hasMessageContaining("it is a file");

        Path store = folder.resolve("store");
        DrivenSink.append(table(store).setZarrVersion(2), "first", 0, 3);
        Files.createSymbolicLink(store.resolve("link"), precious.getParent());
        Path foreignArray = Files.writeString(precious.resolveSibling("zarr.json"), "{}");
        DrivenSink.append(table(store).setOverwrite(true), "second", 5, 7);

        assertThat(ids(store)).isEqualTo(range(5, 7));
        assertThat(store.toFile().list())
                .containsExactlyInAnyOrder(".chunkwise", "zarr.json", "id", "name");
        assertThat(precious).hasContent("text");
        assertThat(foreignArray).exists();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "..",
                "../out",
                "a/b",
                "/abs",
                "a\\b",
                ".chunkwise",
                ".zarray",
                "zarr.json",
                "__x",
                "a\0b",
                "a\n"
            })
    void aColumnNameCannotLeaveTheStoreOrTakeAFilesPlace(String name) {
        assertThatThrownBy(() -> table(folder).addColumn(name, DataTypes.INT()).build())
                .isInstanceOf(ValidationException.class)
                .hasMessageContaining("a variable's name is a folder's");
    }

    @Test
    void aValueThatWouldNotReadBackIsAnError() {
        DataType floats = DataTypes.ARRAY(DataTypes.FLOAT());
        assertRefused(
                DataTypes.INT(), Integer.MIN_VALUE, "holds -2147483648, which is its fill value");
        assertRefused(
                DataTypes.STRING(), StringData.fromString("<NA>"), "Set 'fields.v.fill-value'");
        assertRefused(DataTypes.DOUBLE(), Double.NaN, "holds NaN");
        assertRefused(DataTypes.INT().notNull(), null, "declared NOT NULL");
        assertRefused(
                DataTypes.DECIMAL(20, 0),
                DecimalData.fromBigDecimal(BigDecimal.valueOf(-2), 20, 0),
                "does not fit uint64");
        assertRefused(
                DataTypes.TIMESTAMP(9),
                TimestampData.fromEpochMillis(Long.MAX_VALUE / 100_000),
                "years 1678 to 2261");
        assertRefused(floats, new GenericArrayData(new float[] {1, Float.NaN}), "holds NaN");
        assertRefused(
                floats,
                new GenericArrayData(new float[3]),
                "an array of 3 elements, but its declared length is 2");
        assertRefused(floats, new GenericArrayData(new Object[2]), "an array of only NULLs");
    }

    private static void assertSecondWriter(DrivenSink sink, List<StagedBatch> batches) {
        assertThatThrownBy(() -> sink.commit(batches))
                .isInstanceOf(SuppressRestartsException.class)
                .hasCauseInstanceOf(ConcurrentWriterException.class);
    }

    private void assertRefused(DataType type, @Nullable Object value, String message) {
        NdArraySinkBuilder table =
                NdArraySink.builder().setPath(folder.toString()).addColumn("v", type);
        if (type.getLogicalType() instanceof ArrayType) {
            table.setArrayLength("v", 2);
        }
        assertThatThrownBy(
                        () -> {
                            try (DrivenSink sink = new DrivenSink(table, "job", 1)) {
                                sink.write(0, GenericRowData.of(value));
                            }
                        })
                .hasMessageContaining(folder + ": the column 'v'")
                .hasMessageContaining(message);
    }

    private int chunkRows() throws IOException {
        return Datasets.open(new Storage(), Storage.parse(folder.toString()), "")
                .variable("name")
                .orElseThrow()
                .chunks()
                .chunkShape()[0];
    }

    private static RowData wide(long id, int length) {
        return GenericRowData.of(id, StringData.fromString("n" + id + "x".repeat(length)));
    }
}
