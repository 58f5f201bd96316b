package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.bucket.parquet.ParquetFile;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAdder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class TableCommitterTest {

    @TempDir Path root;

    private BucketTable table;
    private TableFolder folder;
    private CommitLog log;

    @BeforeEach
    void declare() {
        table = TestTable.longs(root, 1).build();
        folder = new TableFolder(table.path());
        log = new CommitLog(folder);
    }

    @Test
    void aCommitCountsOnceHoweverItIsRepeated() throws IOException {
        Commit first = append("one", 2);
        commit(first);
        commit(first);
        commit(append("one", 2));

        assertThat(log.files()).containsExactlyInAnyOrderElementsOf(first.files());
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4})
    void anOverwriteThatStopsHalfwayShowsOnlyTheNewFiles(int movesMade) throws IOException {
        Commit old = append("old", 2);
        commit(old);
        Commit next = overwrite("new");
        log.append(
                2,
                new LogEntry(
                        next.id(),
                        0,
                        next.files(),
                        old.files().stream().map(DataFile::name).toList(),
                        List.of()));
        for (int move = 0; move < movesMade; move++) {
            String name = (move < 2 ? next : old).files().get(move % 2).name();
            folder.move(
                    move < 2 ? folder.staged(name) : folder.path(name),
                    move < 2 ? folder.path(name) : folder.replaced(name));
        }

        assertThat(log.files()).containsExactlyInAnyOrderElementsOf(next.files());
        assertReadable(next.files());
        assertReadable(old.files());

        commit(next);
        assertThat(folder.walk().values()).containsExactlyInAnyOrderElementsOf(next.files());
        assertThat(root.resolve("_chunkwise/replaced")).isEmptyDirectory();
    }

    @Test
    void anOverwriteLosesToACommitSinceItsPlanning() throws IOException {
        commit(append("old", 1));
        Commit overwrite = overwrite("compaction");
        commit(append("later", 1));
        List<DataFile> before = log.files();

        assertThatThrownBy(() -> commit(overwrite))
                .hasStackTraceContaining("another commit landed here");
        assertThat(log.files()).isEqualTo(before).hasSize(2);
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
    }

    @Test
    void aStagedFileThatWasDeletedIsNoSilentLoss() throws IOException {
        Commit commit = append("one", 1);
        folder.delete(folder.staged(commit.files().get(0).name()));

        assertThatThrownBy(() -> commit(commit)).hasMessageContaining("deleted before its commit");
    }

    @Test
    void aCommitSweepsWhatWasStagedOverAWeekBeforeItsOwnFiles() throws IOException {
        Commit abandoned = stagedDaysAgo(20, "abandoned");
        Commit restored = stagedDaysAgo(10, "restored");
        Commit nextOfRestored = stagedDaysAgo(9, "next");
        Commit waiting = stagedDaysAgo(6, "waiting");

        commit(restored);
        commit(nextOfRestored);
        commit(append("fresh", 1));
        commit(waiting);

        assertThat(log.files()).hasSize(4).doesNotContainAnyElementsOf(abandoned.files());
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
    }

    @Test
    void aSweptCommitFailsEvenIfTheLogHasForgottenTheSweep() throws IOException {
        Commit abandoned = stagedDaysAgo(8, "abandoned");
        Commit sweeping = append("sweeping", 1);
        commit(sweeping);
        commit(append("later", 1));
        log.forget(1);

        commit(sweeping);
        assertThatThrownBy(() -> commit(abandoned)).hasMessageContaining("waited over a week");
        assertThat(log.files()).hasSize(2);
    }

    @Test
    void readersSeeWholeCommitsWhileTwoJobsWrite() throws Exception {
        ExecutorService jobs = Executors.newFixedThreadPool(2);
        List<Future<?>> running = new ArrayList<>();
        for (String job : List.of("a", "b")) {
            running.add(
                    jobs.submit(
                            () -> {
                                TableCommitter committer = new TableCommitter(table, Duration.ZERO);
                                for (int i = 0; i < 55; i++) {
                                    committer.commit(append(job + i, 3));
                                }
                                return null;
                            }));
        }
        jobs.shutdown();
        while (!jobs.isTerminated()) {
            assertThat(log.files().size() % 3).isZero();
        }
        for (Future<?> job : running) {
            job.get();
        }

        assertThat(log.files()).hasSize(330);
        assertThat(log.span()).isEqualTo(new CommitLog.Span(11, 110, true));
    }

    private void assertReadable(List<DataFile> files) throws IOException {
        for (DataFile file : files) {
            try (ParquetFile parquet = folder.open(file, new LongAdder())) {
                assertThat(parquet.rowGroups()).hasSize(1);
            }
        }
    }

    private void commit(Commit commit) throws IOException {
        new TableCommitter(table, Duration.ofHours(1)).commit(commit);
    }

    private Commit stagedDaysAgo(int days, String id) throws IOException {
        Commit commit = append(id, 1);
        Files.setLastModifiedTime(
                Path.of(folder.staged(commit.files().get(0).name()).getPath()),
                FileTime.from(Instant.now().minus(Duration.ofDays(days))));
        return commit;
    }

    private Commit overwrite(String id) throws IOException {
        return new Commit(id, append(id, 2).files(), Map.of("", Commit.fingerprint(log.files())));
    }

    private Commit append(String id, int count) throws IOException {
        List<DataFile> files = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            String name = DataFile.newName("", 0, 0);
            files.add(
                    new DataFile(
                            name,
                            TestTable.write(
                                    table, folder.staged(name), TestTable.rows(1, v -> v))));
        }
        return new Commit(id, files, Map.of());
    }
}
