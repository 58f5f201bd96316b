package io.chunkwise.ndarray.sink;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.format.zarr.commit.ConcurrentWriterException;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.commit.Transaction;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.sink.commit.StagedBatch;

import org.apache.flink.util.FileUtils;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

import static io.chunkwise.ndarray.sink.DrivenSink.ids;
import static io.chunkwise.ndarray.sink.DrivenSink.range;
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
            try (ObjectStore store = new ObjectStore(local)) {
                NdArraySinkBuilder table =
                        DrivenSink.table(store.path()).setZarrVersion(version).setChunks(chunk);
                if (shard != chunk) {
                    table.setShards(shard);
                }
                DrivenSink.append(table, "first", 0, before.size());
                Dataset earlier = Datasets.open(new Storage(), Storage.parse(store.path()), "");
                List<StagedBatch> batches;
                try (DrivenSink sink = new DrivenSink(table.setOverwrite(overwrite), "second", 2)) {
                    batches = sink.write(0, 100, 106).write(1, 106, 109).checkpoint();
                    if (commitsWithin(steps, store, sink, batches)) {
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

                try (DrivenSink restored = new DrivenSink(table, "third", 3)) {
                    restored.commit(batches);
                    restored.commit(batches);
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
        try (ObjectStore store = new ObjectStore(folder)) {
            NdArraySinkBuilder table = DrivenSink.table(store.path()).setChunks(4);
            DrivenSink.append(table, "first", 0, 6);
            failAfterTheIntent(store, table, 6, 13);
            assertThat(folder.resolve("id/c/1")).doesNotExist();

            try (DrivenSink again = new DrivenSink(table, "again", 2, false)) {
                again.commit(again.write(0, 9, 13).write(1, 6, 9).checkpoint());
            }
            assertThat(ids(withoutLog(folder))).isEqualTo(range(0, 13));
            assertThat(folder.resolve(".chunkwise/staged")).isEmptyDirectory();

            DrivenSink.append(table, "on purpose", 6, 13);
            assertThat(ids(store.path())).hasSize(20);
        }
    }

    @Test
    void aScanThatBeganBeforeTheFirstCommitFindsALastChunkThatIsBeingReplaced() throws Exception {
        try (ObjectStore store = new ObjectStore(folder)) {
            NdArraySinkBuilder table = DrivenSink.table(store.path()).setChunks(4);
            DrivenSink.append(table, "another tool", 0, 6);
            FileUtils.deleteDirectory(folder.resolve(".chunkwise").toFile());
            Dataset earlier = Datasets.open(new Storage(), Storage.parse(store.path()), "");

            failAfterTheIntent(store, table, 6, 13);

            assertThat(folder.resolve("id/c/1")).doesNotExist();
            assertThat(idAt(earlier, 5)).isEqualTo(5);
        }
    }

    @Test
    void anotherJobFinishesAnInterruptedCommitAndKeepsItsOwnRows() throws Exception {
        try (ObjectStore store = new ObjectStore(folder)) {
            NdArraySinkBuilder table = DrivenSink.table(store.path()).setChunks(4);
            DrivenSink.append(table, "first", 0, 6);
            failAfterTheIntent(store, table, 6, 9);
            DrivenSink.append(table, "as many other rows", 9, 12);
            assertThat(ids(store.path())).isEqualTo(range(0, 12));
            DrivenSink.append(table, "again, later", 6, 9);
            assertThat(ids(store.path())).isEqualTo(range(0, 12));
        }
    }

    @Test
    void aCommitThatIsStillUnderWayIsLeftToItsWriter() throws Exception {
        try (ObjectStore store = new ObjectStore(folder)) {
            StoreFiles files = StoreFiles.of(new Storage(), Storage.parse(store.path()));
            FutureTask<Transaction> second =
                    new FutureTask<>(() -> Transaction.begin(files, "second", "second", Set.of()));
            Thread other = new Thread(second);
            store.beforeEachChange(
                    change -> {
                        if (change.equals("copy zarr.json")) {
                            other.start();
                            while (other.isAlive()
                                    && other.getState() != Thread.State.TIMED_WAITING) {
                                Thread.onSpinWait();
                            }
                        }
                    });
            DrivenSink.append(DrivenSink.table(store.path()), "first", 0, 3);

            assertThatThrownBy(second::get).hasCauseInstanceOf(ConcurrentWriterException.class);
            assertThat(ids(store.path())).isEqualTo(range(0, 3));
        }
    }

    @Test
    void ofTwoWritersThatRaceForOneCommitTheLoserChangesNothing() throws Exception {
        DrivenSink.append(DrivenSink.table(folder), "first", 0, 3);
        StoreFiles files = StoreFiles.of(new Storage(), Storage.parse(folder.toString()));
        Transaction slow = Transaction.begin(files, "slow", "slow", Set.of());
        slow.putDocument("zarr.json", new byte[0]);
        DrivenSink.append(DrivenSink.table(folder), "quick", 3, 5);

        assertThatThrownBy(() -> slow.commit(true, staged -> true))
                .isInstanceOf(ConcurrentWriterException.class);
        assertThat(ids(folder)).isEqualTo(range(0, 5));
    }

    @Test
    void aScanThatOutlivesAnOverwriteOfItsLastShardFails() throws Exception {
        NdArraySinkBuilder table = DrivenSink.table(folder).setChunks(2).setShards(4);
        DrivenSink.append(table, "first", 0, 6);
        Dataset earlier = Datasets.open(new Storage(), Storage.parse(folder.toString()), "");
        DrivenSink.append(table.setOverwrite(true), "second", 10, 16);

        assertThatThrownBy(() -> idAt(earlier, 5))
                .hasMessageContaining("overwritten while it was being read");
    }

    private static void failAfterTheIntent(
            ObjectStore store, NdArraySinkBuilder table, long from, long to) {
        store.beforeEachChange(
                change -> {
                    if (change.equals("copy id/c/1")) {
                        throw new IOException("injected");
                    }
                });
        assertThatThrownBy(() -> DrivenSink.append(table, "failing", from, to))
                .hasMessage("injected");
        store.beforeEachChange(change -> {});
    }

    /** A dead process changes nothing more, so every step from that one on fails. */
    private static boolean commitsWithin(
            int steps, ObjectStore store, DrivenSink sink, List<StagedBatch> batches)
            throws InterruptedException {
        AtomicInteger left = new AtomicInteger(steps);
        store.beforeEachChange(
                change -> {
                    if (left.getAndDecrement() <= 0) {
                        throw new IOException("injected");
                    }
                });
        try {
            sink.commit(batches);
            return true;
        } catch (IOException e) {
            assertThat(e).hasMessageContaining("injected");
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
