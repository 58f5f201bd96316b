package io.chunkwise.ndarray.sink;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.Seeds;
import io.chunkwise.testing.TestStorage;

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

import java.io.File;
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
import java.util.stream.Stream;

import static io.chunkwise.ndarray.sink.IdTable.ids;
import static io.chunkwise.ndarray.sink.IdTable.range;
import static io.chunkwise.ndarray.sink.IdTable.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Appending writers and their committer, without a cluster. */
class AppendTest {

    @TempDir Path folder;

    static IntStream seeds() {
        return Seeds.stream(8);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void rowsLandOnceWithoutGapsAndNeverMove(int seed) throws Exception {
        Random random = new Random(seed);
        int chunk = 1 + random.nextInt(6);
        NdArraySinkBuilder table =
                table(folder).setChunks(chunk).setShards(chunk * (1 + random.nextInt(3)));
        List<Long> committed = List.of();
        DrivenJob job = IdTable.job(table);
        DrivenJob.SavedState last = null;
        long next = 0;
        for (int attempt = 0; attempt < 3; attempt++) {
            int writers = 1 + random.nextInt(3);
            try (DrivenJob.Run sink = job.start(writers, last)) {
                for (int i = 0; i < 3; i++) {
                    for (int writer = 0; writer < writers; writer++) {
                        long from = next;
                        next += (long) random.nextInt(3) * random.nextInt(3 * chunk);
                        sink.write(writer, IdTable.rows(from, next));
                    }
                    last = sink.checkpoint();
                    List<Long> now = ids(folder);
                    assertThat(now).containsExactlyInAnyOrderElementsOf(range(0, next));
                    assertThat(now.subList(0, committed.size())).isEqualTo(committed);
                    if (writers == 1) {
                        assertThat(now.subList(committed.size(), now.size())).isSorted();
                    }
                    committed = now;
                }
                // Staged, and lost with the attempt.
                sink.write(0, IdTable.rows(-20, 0)).save();
            }
        }
    }

    @Test
    void anOnlyWritersFullChunksAreRenamedAndNotEncodedAgain() throws Exception {
        IdTable.append(table(folder).setChunks(4), 0, 5);
        try (DrivenJob.Run sink = IdTable.job(table(folder)).start(1, null)) {
            DrivenJob.SavedState saved = sink.write(0, IdTable.rows(5, 18)).save();
            // Three rows that top up the last chunk, two chunks of two columns, and two more rows.
            File staged = folder.resolve(".chunkwise/staged").toFile().listFiles()[0];
            assertThat(staged.list()).hasSize(6);
            Path link = Files.createLink(folder.resolve("link"), staged.toPath().resolve("1"));

            sink.complete(saved);
            assertThat(Files.isSameFile(link, folder.resolve("id/c/2"))).isTrue();
        }
        assertThat(ids(folder)).isEqualTo(range(0, 18));
    }

    @Test
    void chunksAreSizedByTheRowsAndWritersThatDisagreeStillAddUp() throws Exception {
        try (DrivenJob.Run sink = IdTable.job(table(folder)).start(2, null)) {
            for (long id = 0; id < 300; id++) {
                sink.write(0, List.of(wide(id, 60_000)));
            }
            sink.write(1, IdTable.rows(300, 400)).checkpoint();
            assertThat(chunkRows()).isBetween(16, 128);
            sink.write(1, IdTable.rows(400, 900)).checkpoint();
        }
        assertThat(ids(folder)).containsExactlyInAnyOrderElementsOf(range(0, 900));
    }

    @Test
    void slowStorageFillsTheBudgetAndNoMore() throws Exception {
        try (TestStorage store = TestStorage.objects(folder);
                DrivenJob.Run sink =
                        IdTable.job(
                                        table(store.path())
                                                .setMemoryBudget(MemorySize.parse("1mb"))
                                                .setChunks(1024))
                                .start(1, null)) {
            store.beforeEachChange(
                    change -> LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10)));
            sink.write(0, IdTable.rows(0, 20_000));
            assertThat(sink.gauge("peakBytesInFlight"))
                    .isBetween(sink.gauge("budgetBytes") / 2, sink.gauge("budgetBytes"));
            sink.checkpoint();
            assertThat(sink.gauge("bytesInFlight")).isZero();
        }
    }

    @Test
    void anOverwriteLosesToACommitSinceItWasPlanned() throws Exception {
        IdTable.append(table(folder), 0, 3);
        DrivenJob overwrite =
                new DrivenJob(table(folder).setOverwrite(true).build(), DrivenJob.Mode.BATCH);
        IdTable.append(table(folder), 3, 5);

        try (DrivenJob.Run run = overwrite.start(1, null)) {
            assertThatThrownBy(run.write(IdTable.rows(50, 53))::finish)
                    .isInstanceOf(SuppressRestartsException.class)
                    .hasStackTraceContaining("another writer has changed the store");
        }
        assertThat(ids(folder)).isEqualTo(range(0, 5));
        assertThat(folder.resolve(".chunkwise/staged")).isEmptyDirectory();
    }

    @Test
    void aCheckpointThatNoLongerFitsIsRefusedAndChangesNothing() throws Exception {
        DrivenJob.SavedState saved;
        try (DrivenJob.Run sink = IdTable.job(table(folder).setChunks(4)).start(1, null)) {
            saved = sink.write(0, IdTable.rows(0, 4)).save();
        }
        assertThatThrownBy(
                        () -> IdTable.job(table(folder).setFillValue("id", "-1")).start(1, saved))
                .hasMessageContaining("a table with other columns");

        FileUtils.deleteDirectory(folder.resolve(".chunkwise/staged").toFile());
        assertThatThrownBy(() -> IdTable.job(table(folder)).start(1, saved))
                .hasMessageContaining("the staged file is gone");
        assertThat(folder.toFile().list()).containsExactly(".chunkwise");
    }

    @Test
    void onlyAMatchingStoreIsAddedTo() throws Exception {
        IdTable.append(table(folder).setChunks(4).setColumnAttribute("id", "units", "m"), 0, 3);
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
                                assertThatThrownBy(
                                                () ->
                                                        new DrivenJob(
                                                                table.build(),
                                                                DrivenJob.Mode.BATCH))
                                        .hasMessageContaining(message));
        IdTable.append(table(folder).setAttribute("title", "more"), 3, 5);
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
                        () -> IdTable.append(table(precious.getParent()).setOverwrite(true), 0, 1))
                .hasMessageContaining("is not a Zarr store");
        assertThatThrownBy(() -> IdTable.append(table(precious).setOverwrite(true), 0, 1))
                .hasMessageContaining("it is a file");

        Path store = folder.resolve("store");
        IdTable.append(table(store).setZarrVersion(2), 0, 3);
        Files.createSymbolicLink(store.resolve("link"), precious.getParent());
        Path foreignArray = Files.writeString(precious.resolveSibling("zarr.json"), "{}");
        IdTable.append(table(store).setOverwrite(true), 5, 7);

        assertThat(ids(store)).isEqualTo(range(5, 7));
        assertThat(store.toFile().list())
                .containsExactlyInAnyOrder(".chunkwise", "zarr.json", "id", "name");
        assertThat(precious).hasContent("text");
        assertThat(foreignArray).exists();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void overwritingDeletesOnlyZarrsOwnFiles(int version) throws Exception {
        IdTable.append(table(folder).setZarrVersion(version).setChunks(2), 0, 9);
        IdTable.append(table(folder).setGroup("member"), 0, 1);
        List<String> foreign =
                List.of(
                        "README.md",
                        "2024",
                        ".git/objects/12/34",
                        "figures/0.1",
                        "id/notes.txt",
                        "name/raw/0");
        for (String key : foreign) {
            Files.createDirectories(folder.resolve(key).getParent());
            Files.writeString(folder.resolve(key), key);
        }

        DrivenJob.run(
                NdArraySink.builder()
                        .setPath(folder.toString())
                        .addColumn("id", DataTypes.BIGINT())
                        .setOverwrite(true)
                        .build(),
                List.of(GenericRowData.of(1L)));

        try (Stream<Path> files = Files.walk(folder)) {
            assertThat(
                            files.filter(Files::isRegularFile)
                                    .map(file -> folder.relativize(file).toString())
                                    .filter(key -> !key.startsWith(".chunkwise")))
                    .containsExactlyInAnyOrderElementsOf(
                            Stream.concat(
                                            foreign.stream(),
                                            Stream.of("zarr.json", "id/zarr.json", "id/c/0"))
                                    .toList());
        }
        assertThat(folder.resolve("member")).doesNotExist();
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
        assertRefused(DataTypes.DOUBLE().notNull(), Double.NaN, "holds NaN");
        assertRefused(DataTypes.INT().notNull(), null, "declared NOT NULL");
        assertRefused(
                DataTypes.DECIMAL(20, 0),
                DecimalData.fromBigDecimal(BigDecimal.valueOf(-2), 20, 0),
                "does not fit uint64");
        assertRefused(
                DataTypes.TIMESTAMP(9),
                TimestampData.fromEpochMillis(Long.MAX_VALUE / 100_000),
                "years 1678 to 2261");
        assertRefused(
                DataTypes.ARRAY(DataTypes.FLOAT().notNull()).notNull(),
                new GenericArrayData(new float[] {1, Float.NaN}),
                "holds NaN");
        assertRefused(
                floats,
                new GenericArrayData(new float[3]),
                "an array of 3 elements, but its declared length is 2");
        assertRefused(floats, new GenericArrayData(new Object[2]), "an array of only NULLs");
    }

    private void assertRefused(DataType type, @Nullable Object value, String message) {
        NdArraySinkBuilder table =
                NdArraySink.builder().setPath(folder.toString()).addColumn("v", type);
        if (type.getLogicalType() instanceof ArrayType) {
            table.setArrayLength("v", 2);
        }
        assertThatThrownBy(
                        () -> {
                            try (DrivenJob.Run sink = IdTable.job(table).start(1, null)) {
                                sink.write(0, List.of(GenericRowData.of(value)));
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
