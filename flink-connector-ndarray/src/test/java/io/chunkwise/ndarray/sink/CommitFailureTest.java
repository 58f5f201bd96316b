package io.chunkwise.ndarray.sink;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.TestStorage;

import org.apache.flink.util.FileUtils;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

import static io.chunkwise.ndarray.sink.IdTable.ids;
import static io.chunkwise.ndarray.sink.IdTable.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** A commit dies at each of its steps in turn, on a store that replaces nothing atomically. */
class CommitFailureTest {

    @TempDir Path folder;
    @TempDir Path copies;

    @ParameterizedTest
    @CsvSource({
        "3, 4, 4, false",
        "2, 4, 4, false",
        "3, 2, 4, false",
        "3, 4, 4, true",
        "2, 4, 4, true"
    })
    void everyReaderSeesAWholeCommitAndAReplayAddsEachRowOnce(
            int version, int chunk, int shard, boolean overwrite) throws Exception {
        List<Long> before = range(0, overwrite ? 14 : 6);
        List<Long> after =
                Stream.concat(
                                overwrite ? Stream.empty() : before.stream(),
                                range(100, 109).stream())
                        .toList();
        Set<List<Long>> outcomes = new HashSet<>();
        for (int steps = 0; ; steps++) {
            Path local = folder.resolve("store" + steps);
            try (TestStorage store = TestStorage.objects(local)) {
                NdArraySinkBuilder table =
                        IdTable.table(store.path()).setZarrVersion(version).setChunks(chunk);
                if (shard != chunk) {
                    table.setShards(shard);
                }
                IdTable.append(table, 0, before.size());
                Dataset earlier = Datasets.open(new Storage(), Storage.parse(store.path()), "");
                DrivenJob job =
                        new DrivenJob(table.setOverwrite(overwrite).build(), DrivenJob.Mode.BATCH);
                DrivenJob.SavedState saved;
                try (DrivenJob.Run sink = job.start(2, null)) {
                    saved =
                            sink.write(0, IdTable.rows(100, 106))
                                    .write(1, IdTable.rows(106, 109))
                                    .save();
                    if (commitsWithin(steps, store, sink)) {
                        break;
                    }
                }

                List<Long> seen = ids(store.path());
                assertThat(sorted(seen)).isIn(before, after);
                outcomes.add(sorted(seen));
                assertOtherToolsSeeNoMixture(local, before, after);
                if (!overwrite) {
                    assertThat(idAt(earlier, 5))
                            .as("the last row of a scan that began earlier")
                            .isEqualTo(5);
                }

                for (int restore = 0; restore < 2; restore++) {
                    try (DrivenJob.Run restored = job.start(3, saved)) {
                        restored.finish();
                    }
                }
                assertThat(sorted(ids(store.path()))).isEqualTo(after);
                assertThat(ids(withoutLog(local))).isEqualTo(ids(store.path()));
                assertThat(local.resolve(".chunkwise/staged")).isEmptyDirectory();
            }
        }
        assertThat(outcomes).as("failures before and after the intent").hasSize(2);
    }

    @Test
    void aBatchThatFailedAfterItsIntentLandsOnceWhenItIsRunAgain() throws Exception {
        try (TestStorage store = TestStorage.objects(folder)) {
            NdArraySinkBuilder table = IdTable.table(store.path()).setChunks(4);
            IdTable.append(table, 0, 6);
            failAfterTheIntent(store, table, 6, 13);
            assertThat(folder.resolve("id/c/1")).doesNotExist();

            try (DrivenJob.Run again =
                    new DrivenJob(table.build(), DrivenJob.Mode.BATCH).start(2, null)) {
                again.write(0, IdTable.rows(9, 13)).write(1, IdTable.rows(6, 9)).finish();
            }
            assertThat(ids(withoutLog(folder))).isEqualTo(range(0, 13));
            assertThat(folder.resolve(".chunkwise/staged")).isEmptyDirectory();

            IdTable.append(table, 6, 13);
            assertThat(ids(store.path())).hasSize(20);
        }
    }

    @Test
    void aScanThatBeganBeforeTheFirstCommitFindsALastChunkThatIsBeingReplaced() throws Exception {
        try (TestStorage store = TestStorage.objects(folder)) {
            NdArraySinkBuilder table = IdTable.table(store.path()).setChunks(4);
            IdTable.append(table, 0, 6);
            FileUtils.deleteDirectory(folder.resolve(".chunkwise").toFile());
            Dataset earlier = Datasets.open(new Storage(), Storage.parse(store.path()), "");

            failAfterTheIntent(store, table, 6, 13);

            assertThat(folder.resolve("id/c/1")).doesNotExist();
            assertThat(idAt(earlier, 5)).isEqualTo(5);
        }
    }

    @Test
    void anotherJobFinishesAnInterruptedCommitAndKeepsItsOwnRows() throws Exception {
        try (TestStorage store = TestStorage.objects(folder)) {
            NdArraySinkBuilder table = IdTable.table(store.path()).setChunks(4);
            IdTable.append(table, 0, 6);
            failAfterTheIntent(store, table, 6, 9);
            IdTable.append(table, 9, 12);
            assertThat(ids(store.path())).isEqualTo(range(0, 12));
            IdTable.append(table, 6, 9);
            assertThat(ids(store.path())).isEqualTo(range(0, 12));
        }
    }

    @Test
    void theSameRowsFromAJobThatWasPlannedBeforeTheFailureAreNewOnes() throws Exception {
        try (TestStorage store = TestStorage.objects(folder)) {
            NdArraySinkBuilder table = IdTable.table(store.path()).setChunks(4);
            IdTable.append(table, 0, 6);
            DrivenJob beside = new DrivenJob(table.build(), DrivenJob.Mode.BATCH);
            failAfterTheIntent(store, table, 6, 9);

            try (DrivenJob.Run run = beside.start(1, null)) {
                run.write(IdTable.rows(6, 9)).finish();
            }

            assertThat(ids(store.path())).hasSize(12);
        }
    }

    @Test
    void spareCopiesGoAWeekAfterTheCommitThatWasTakenOver() throws Exception {
        try (TestStorage store = TestStorage.objects(folder)) {
            NdArraySinkBuilder table = IdTable.table(store.path()).setChunks(4);
            IdTable.append(table, 0, 6);
            assertThat(folder.resolve(".chunkwise/spare")).doesNotExist();
            failAfterTheIntent(store, table, 6, 9);
            IdTable.append(table, 9, 10);
            // As by the first committer, which then dies.
            Files.delete(folder.resolve("id/c/1"));
            assertThat(ids(store.path())).isEqualTo(range(0, 10));

            Files.setLastModifiedTime(
                    folder.resolve(".chunkwise/log/2.shared"),
                    FileTime.from(Instant.now().minus(Duration.ofDays(8))));
            IdTable.append(table, 10, 11);

            assertThat(folder.resolve(".chunkwise/spare")).isEmptyDirectory();
            assertThat(ids(withoutLog(folder))).isEqualTo(range(0, 11));
        }
    }

    @Test
    void aScanThatOutlivesAnOverwriteOfItsLastShardFails() throws Exception {
        NdArraySinkBuilder table = IdTable.table(folder).setChunks(2).setShards(4);
        IdTable.append(table, 0, 6);
        Dataset earlier = Datasets.open(new Storage(), Storage.parse(folder.toString()), "");
        IdTable.append(table.setOverwrite(true), 10, 16);

        assertThatThrownBy(() -> idAt(earlier, 5))
                .hasMessageContaining("overwritten while it was being read");
    }

    private static void failAfterTheIntent(
            TestStorage store, NdArraySinkBuilder table, long from, long to) {
        store.beforeEachChange(
                change -> {
                    if (change.equals("copy id/c/1")) {
                        throw new IOException("injected");
                    }
                });
        assertThatThrownBy(() -> IdTable.append(table, from, to))
                .hasStackTraceContaining("injected");
        store.beforeEachChange(change -> {});
    }

    /** A dead process changes nothing more, so every step from that one on fails. */
    private static boolean commitsWithin(int steps, TestStorage store, DrivenJob.Run sink)
            throws Exception {
        AtomicInteger left = new AtomicInteger(steps);
        store.beforeEachChange(
                change -> {
                    if (left.getAndDecrement() <= 0) {
                        throw new IOException("injected");
                    }
                });
        try {
            sink.finish();
            return true;
        } catch (IOException e) {
            assertThat(e).hasStackTraceContaining("injected");
            return false;
        } finally {
            store.beforeEachChange(change -> {});
        }
    }

    private void assertOtherToolsSeeNoMixture(Path store, List<Long> before, List<Long> after)
            throws Exception {
        if (Stream.of("zarr.json", ".zgroup", ".zmetadata")
                .anyMatch(root -> Files.exists(store.resolve(root)))) {
            assertThat(sorted(ids(withoutLog(store)))).isIn(before, after);
        }
    }

    /** The store as tools see it that know nothing of the log. */
    private Path withoutLog(Path store) throws IOException {
        Path copy = Files.createTempDirectory(copies, "copy").resolve("store");
        FileUtils.copy(Storage.parse(store.toString()), Storage.parse(copy.toString()), false);
        FileUtils.deleteDirectory(copy.resolve(".chunkwise").toFile());
        return copy;
    }

    private static long idAt(Dataset dataset, int row) throws IOException {
        Variable id = dataset.variable("id").orElseThrow();
        Region region =
                new RegionReader(
                                new Storage(),
                                new Placement(id, List.of(0), false),
                                0,
                                new LongAdder())
                        .read(new Box(List.of(IndexRanges.of(row, row + 1))));
        try (Cells cells = region.cells()) {
            return id.type().longAt(cells.bytes(), (int) region.base() + row * cells.stride(0));
        }
    }

    private static List<Long> sorted(List<Long> ids) {
        return ids.stream().sorted().toList();
    }
}
