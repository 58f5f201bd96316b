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
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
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
                        old.files().stream().map(DataFile::name).toList()));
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

    @Test
    void recordsOfVersionOneStayReadableAndNewerOnesAreRefused() throws IOException {
        String bucketing =
                """
                {"version": 1, "buckets": 1, "bucketColumns": [{"name": "k", "type": "BIGINT"}],
                 "sortColumns": ["k"], "partitionColumns": []}""";
        Files.writeString(root.resolve("_bucketing.json"), bucketing);
        Files.writeString(
                Files.createDirectories(root.resolve("_chunkwise/log"))
                        .resolve("000000000000000001.json"),
                """
                {"version": 1, "id": "x", "keepUntil": 5, "added": {"p_00000.parquet": 9}, "removed": ["q"]}""");
        byte[] commit =
                HexFormat.of()
                        .parseHex(
                                "000178"
                                        + "00000001"
                                        + "000161"
                                        + "0000000000000009"
                                        + "00000001"
                                        + "0000"
                                        + "000166");

        assertThat(Bucketing.check(table, folder, true)).isTrue();
        assertThat(log.files()).containsExactly(new DataFile("p_00000.parquet", 9));
        assertThat(Commit.SERIALIZER.deserialize(1, commit))
                .isEqualTo(new Commit("x", List.of(new DataFile("a", 9)), Map.of("", "f")));
        Files.writeString(
                root.resolve("_bucketing.json"),
                bucketing.replace("\"version\": 1", "\"version\": 2"));
        assertThatThrownBy(() -> Bucketing.read(folder))
                .hasMessageContainingAll("_bucketing.json", "version 2");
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
