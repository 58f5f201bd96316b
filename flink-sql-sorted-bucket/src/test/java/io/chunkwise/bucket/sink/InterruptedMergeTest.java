package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;
import io.chunkwise.testing.Project;
import io.chunkwise.testing.SourceDriver;
import io.chunkwise.testing.TestStorage;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;

/** A commit that merges small files loses and repeats no row, whatever happens beside it. */
class InterruptedMergeTest {

    @TempDir Path folder;

    private enum MergeMishap {
        /** The committer dies, and the job is restored. */
        CRASH,
        /** The job is restored and merges again, and only then does the old committer go on. */
        PAUSE,
        /** Another job merges the same files meanwhile. */
        SECOND_WRITER
    }

    @ParameterizedTest
    @CsvSource({"CRASH, LOCAL_DISK", "PAUSE, OBJECT_STORE", "SECOND_WRITER, OBJECT_STORE"})
    void atSomeChanges(MergeMishap mishap, TestStorage.Kind kind) throws Exception {
        assertThat(tryAtChanges(mishap, kind, 5)).isGreaterThan(1);
    }

    @Tag(Project.CONFORMANCE)
    @ParameterizedTest
    @CsvSource({
        "CRASH, LOCAL_DISK",
        "CRASH, OBJECT_STORE",
        "PAUSE, LOCAL_DISK",
        "PAUSE, REPLACING_OBJECT_STORE",
        "SECOND_WRITER, LOCAL_DISK",
        "SECOND_WRITER, OBJECT_STORE"
    })
    void atEachChange(MergeMishap mishap, TestStorage.Kind kind) throws Exception {
        assertThat(tryAtChanges(mishap, kind, 1)).isGreaterThan(6);
    }

    @Test
    void aQueryOnAnObjectStoreGoesOnInFilesThatAMergeHasMoved() throws Exception {
        // A file must be longer than the two windows that a reader holds of it.
        long each = 100_000;
        try (TestStorage storage = TestStorage.objects(folder).losingMovedFiles()) {
            BucketTable table = TestTable.longs(storage.path(), 1).build();
            try (Run writer = job(table).start(1, null)) {
                for (int file = 0; file < 3; file++) {
                    writer.write(rows(file * each, (file + 1) * each)).checkpoint();
                }
                List<BucketFile> small = files(table);
                try (var query =
                        SourceDriver.start(
                                SortedBucketSource.of(table)
                                        .withMemoryBudget(MemorySize.ofMebiBytes(4)),
                                1,
                                row -> row.getLong(1))) {
                    query.advance(0);
                    writer.write(rows(3 * each, 3 * each + 1)).checkpoint();

                    assertThat(files(table)).doesNotContainAnyElementsOf(small);
                    assertThat(query.finishAll().stream().sorted().toList())
                            .isEqualTo(upTo(3 * each));
                }
            }
        }
    }

    /** Returns at how many of the commit's changes to the storage the mishap was tried. */
    private int tryAtChanges(MergeMishap mishap, TestStorage.Kind kind, int stride)
            throws Exception {
        for (int tried = 0; ; tried++) {
            try (TestStorage storage = new TestStorage(folder.resolve("table" + tried), kind)) {
                if (!tryOnce(mishap, storage, tried * stride)) {
                    return tried;
                }
            }
        }
    }

    /** Returns false if the commit ended before it had made that many changes. */
    private static boolean tryOnce(MergeMishap mishap, TestStorage storage, int changesBefore)
            throws Exception {
        BucketTable table = TestTable.longs(storage.path(), 1).build();
        DrivenJob job = job(table);
        try (Run first = job.start(1, null)) {
            checkpoints(first, 0, 3);
            List<BucketFile> small = files(table);
            SavedState merging = first.write(rows(3, 4)).save();
            FutureTask<Boolean> meanwhile =
                    new FutureTask<>(
                            () -> {
                                assertThat(values(table)).isIn(upTo(3), upTo(4));
                                try (Run next =
                                        mishap == MergeMishap.SECOND_WRITER
                                                ? job(table).start(1, null)
                                                : job.start(1, merging)) {
                                    checkpoints(next, 4, 8);
                                }
                                return true;
                            });
            AtomicInteger changesLeft = new AtomicInteger(changesBefore);
            storage.beforeEachChange(
                    change -> {
                        int left = changesLeft.getAndDecrement();
                        if (mishap == MergeMishap.CRASH && left <= 0) {
                            throw new IOException("injected");
                        } else if (left == 0) {
                            meanwhile.run();
                        }
                    });

            try (var query =
                    SourceDriver.start(SortedBucketSource.of(table), 1, row -> row.getLong(1))) {
                try {
                    first.complete(merging);
                } catch (IOException | RuntimeException e) {
                    if (mishap != MergeMishap.CRASH) {
                        throw e;
                    }
                    assertThat(e).hasStackTraceContaining("injected");
                }
                boolean happened = changesLeft.get() < 0;
                storage.beforeEachChange(change -> {});
                // This does nothing if the mishap has already done it.
                meanwhile.run();
                meanwhile.get();

                assertThat(query.finishAll()).containsExactlyInAnyOrderElementsOf(upTo(3));
                assertThat(values(table)).isEqualTo(upTo(8));
                assertThat(files(table)).doesNotContainAnyElementsOf(small);
                // Spark knows no log, and reads the files that are in sight.
                assertThat(new TableFolder(table.path()).filesOf("")).isEqualTo(files(table));
                return happened;
            }
        }
    }

    private static DrivenJob job(BucketTable table) {
        return new DrivenJob(SortedBucketSink.appendTo(table), Mode.CHECKPOINTED);
    }

    private static void checkpoints(Run run, int from, int to) throws Exception {
        for (int value = from; value < to; value++) {
            run.write(rows(value, value + 1)).checkpoint();
        }
    }

    private static List<RowData> rows(long from, long to) {
        return LongStream.range(from, to)
                .<RowData>mapToObj(v -> GenericRowData.of(v * 0x9E3779B97F4A7C15L, v))
                .toList();
    }

    private static List<Long> upTo(long end) {
        return LongStream.range(0, end).boxed().toList();
    }

    private static List<BucketFile> files(BucketTable table) throws IOException {
        return new CommitLog(new TableFolder(table.path())).files();
    }

    private static List<Long> values(BucketTable table) throws Exception {
        try (var query =
                SourceDriver.start(SortedBucketSource.of(table), 1, row -> row.getLong(1))) {
            return query.finishAll().stream().sorted().toList();
        }
    }
}
