package io.chunkwise.index.sink;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.BatchBuilder;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.lance.Dataset;
import org.lance.index.OptimizeOptions;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Operation;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

import static io.chunkwise.index.LanceJudge.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class LanceCommitterTest {

    private static final RowType COLUMNS = LanceJudge.rowType("id BIGINT");

    @TempDir Path folder;

    private LanceJudge lance;
    private LanceTarget target;

    @BeforeEach
    void create() {
        lance = new LanceJudge(folder).create("2.1", LanceJudge.idField()).appendIds(0, 10);
        target =
                new LanceTarget(lance.location(), COLUMNS, Map.of(), false, 1 << 30, 1 << 20, null);
    }

    private LanceCommit stage(long from, long to, boolean checkpointed) throws IOException {
        try (Snapshot snapshot = lance.location().latest();
                BatchBuilder rows = new BatchBuilder(snapshot.schema(), COLUMNS, true);
                DataFiles files = new DataFiles(lance.location(), "2.1", 1 << 20)) {
            for (long id = from; id < to; id++) {
                rows.append(GenericRowData.of(id));
            }
            try (VectorSchemaRoot batch = rows.finish()) {
                files.write(batch, 0);
            }
            String name = files.finish().keySet().iterator().next();
            StagedFile file =
                    new StagedFile(
                            name, to - from, snapshot.version(), FileLayout.of(snapshot, false));
            return new LanceCommit(
                    "sink",
                    checkpointed ? "run" : "job " + from,
                    from,
                    snapshot.version(),
                    checkpointed,
                    false,
                    List.of(file));
        }
    }

    private static LanceCommit as(LanceCommit commit, String sink, String run, boolean last) {
        return new LanceCommit(
                sink, run, commit.checkpoint(), commit.version(), true, last, commit.files());
    }

    private void forgetHistory() {
        lance.run(Dataset::compact);
        lance.removeOldVersions();
    }

    private void installMarker(String sample, String path) throws IOException {
        Files.createDirectories(folder.resolve(path).getParent());
        try (InputStream bytes = getClass().getResourceAsStream("/markers/" + sample)) {
            Files.copy(bytes, folder.resolve(path));
        }
    }

    private boolean replay(LanceCommit commit) throws IOException {
        return new LanceCommitter(target, Long.MAX_VALUE).commit(commit);
    }

    @Test
    void aReplayAddsNothingAfterCompactionAndCleanup() throws IOException {
        LanceCommit commit = stage(10, 20, true);
        lance.appendIds(20, 30);
        assertThat(replay(commit)).isTrue();
        assertThat(replay(commit)).isFalse();
        lance.run(Dataset::compact);
        lance.removeOldVersions();
        assertThat(replay(commit)).isFalse();
        assertThat(replay(stage(30, 40, true))).isTrue();
        assertThat(lance.ids()).isEqualTo(range(0, 40));
    }

    @Test
    void withoutItsMarkerTheHistoryDecidesAndWithoutThatItFails() throws IOException {
        LanceCommit commit = stage(10, 20, false);
        assertThat(replay(commit)).isTrue();
        lance.run(Dataset::compact);
        assertThat(replay(commit)).isFalse();
        lance.removeOldVersions();
        assertThatThrownBy(() -> replay(commit))
                .hasMessageStartingWith(
                        "Cannot tell whether checkpoint 10 was committed to " + folder);
        assertThat(lance.ids()).isEqualTo(range(0, 20));
    }

    @ParameterizedTest
    @CsvSource({
        "false,false,true",
        "false,true,true",
        "false,true,false",
        "true,false,true",
        "true,false,false"
    })
    void aCommitterThatStallsAfterItsCheckConflictsWithItsReplacement(
            boolean overwrite, boolean compacted, boolean checkpointed) throws IOException {
        target =
                new LanceTarget(
                        lance.location(), COLUMNS, Map.of(), overwrite, 1 << 30, 1 << 20, null);
        LanceCommit commit = stage(10, 20, checkpointed);
        // Without a checkpoint, the replacement has written the rows again.
        LanceCommit again = checkpointed ? commit : stage(10, 20, false);
        LanceCommitter lost = new LanceCommitter(target, -1);
        AtomicInteger checks = new AtomicInteger();
        boolean committedAgain =
                Commits.publish(
                        lance.location(),
                        Map.of(),
                        latest -> {
                            Operation operation = lost.against(latest, commit);
                            if (checks.incrementAndGet() == 1) {
                                assertThat(replay(again)).isTrue();
                                lance.appendIds(20, 30);
                                if (compacted) {
                                    lance.run(Dataset::compact);
                                }
                            }
                            return operation;
                        });
        assertThat(committedAgain).isFalse();
        assertThat(checks).hasValue(2);
        assertThat(lance.ids()).isEqualTo(range(overwrite ? 10 : 0, 30));
    }

    @Test
    void aCommitterThatStallsBeforeItsCheckFindsTheCommit() throws IOException {
        LanceCommit commit = stage(10, 20, true);
        assertThat(replay(commit)).isTrue();
        forgetHistory();
        assertThat(new LanceCommitter(target, -1).commit(commit)).isFalse();
        assertThat(lance.ids()).isEqualTo(range(0, 20));
    }

    @Test
    void ofCommittersThatRaceJustOneCommits() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(3);
        try {
            for (long from = 10; from < 110; from += 10) {
                LanceCommit commit = stage(from, from + 10, true);
                List<Boolean> outcomes = new ArrayList<>();
                for (Future<Boolean> outcome :
                        threads.invokeAll(
                                Collections.<Callable<Boolean>>nCopies(3, () -> replay(commit)))) {
                    outcomes.add(outcome.get());
                }
                assertThat(outcomes).containsOnlyOnce(true);
            }
        } finally {
            threads.shutdown();
        }
        assertThat(lance.ids()).isEqualTo(range(0, 110));
    }

    @Test
    void otherWritersDoNotConflictWithACommit() throws IOException {
        lance.appendIds(10, 20).createBTree("id");
        List<Consumer<Dataset>> others =
                List.of(
                        dataset -> dataset.delete("id = 0"),
                        Dataset::compact,
                        dataset -> dataset.optimizeIndices(OptimizeOptions.builder().build()));
        long next = 20;
        for (Consumer<Dataset> other : others) {
            try (Dataset stale = lance.open()) {
                assertThat(replay(stage(next, ++next, false))).isTrue();
                other.accept(stale);
            }
        }
        LanceCommit commit = stage(23, 24, false);
        try (Snapshot stale = lance.location().latest()) {
            lance.appendIds(24, 25);
            replay(stage(25, 26, false));
            lance.run(dataset -> dataset.delete("id = 1"));
            lance.run(Dataset::compact);
            stale.commit(new LanceCommitter(target, -1).against(stale, commit), Map.of());
        }
        assertThat(lance.ids(new ScanOptions.Builder().filter("id >= 0"))).isEqualTo(range(2, 26));
    }

    @Test
    void withStableRowIdsTheRowsGetIdsAndCountAsInserted() throws IOException {
        lance = new LanceJudge(folder.resolve("stable"));
        Dataset.write()
                .allocator(LanceJudge.ALLOCATOR)
                .uri(lance.path())
                .schema(new Schema(List.of(LanceJudge.idField())))
                .enableStableRowIds(true)
                .execute()
                .close();
        target =
                new LanceTarget(lance.location(), COLUMNS, Map.of(), false, 1 << 30, 1 << 20, null);
        replay(stage(0, 2, false));
        lance.createBTree("id");
        replay(stage(2, 5, false));
        assertThat(lance.column("_row_created_at_version", new ScanOptions.Builder()))
                .containsExactly(2L, 2L, 4L, 4L, 4L);
        assertThat(lance.column("_rowid", new ScanOptions.Builder())).isEqualTo(range(0, 5));
        assertThat(lance.get(Dataset::getIndexes).get(0).fragments().orElseThrow())
                .containsExactly(0);
        assertThat(lance.ids(new ScanOptions.Builder().filter("id >= 1"))).isEqualTo(range(1, 5));
        try (Dataset dataset = lance.open()) {
            assertThat(LanceJudge.values(dataset.takeRows(List.of(1L, 3L), List.of("id")), "id"))
                    .containsExactly(1L, 3L);
        }
    }

    @Test
    void aJobHasOneMarkerThroughItsRestartsWhichACleanupRemovesAWeekAfterItsEnd()
            throws IOException {
        LanceCommit first = as(stage(10, 20, true), "sink", "first", false);
        replay(first);
        replay(as(stage(20, 30, true), "sink", "second", false));
        assertThat(folder.resolve("_chunkwise").toFile().list()).containsExactly("sink");
        assertThat(folder.resolve("_chunkwise/sink").toFile().list()).hasSize(1);

        LanceCommit last = as(stage(30, 40, true), "sink", "third", true);
        replay(last);
        assertThat(folder.resolve("_chunkwise")).isEmptyDirectory();
        forgetHistory();
        assertThat(replay(first)).isFalse();
        assertThat(replay(last)).isFalse();

        Path ended = folder.resolve("data/chunkwise-commits-sink.lance");
        Files.setLastModifiedTime(ended, FileTime.from(Instant.now().minus(Duration.ofDays(8))));
        lance.removeOldVersions();
        assertThat(ended).doesNotExist();
        assertThat(lance.ids()).isEqualTo(range(0, 40));
    }

    /** Both samples say that the run "run" has committed checkpoint 10. */
    @ParameterizedTest
    @CsvSource({
        "v1.lance,_chunkwise/commits-v1/run.lance",
        "v2.lance,_chunkwise/sink/commits.lance"
    })
    void eachReleasesMarkerStillOpens(String sample, String path) throws IOException {
        LanceCommit marked = stage(10, 11, true);
        LanceCommit later = stage(11, 12, true);
        replay(as(marked, "other", "other", false));
        forgetHistory();
        installMarker(sample, path);
        assertThat(replay(marked)).isFalse();
        assertThatThrownBy(() -> replay(later)).hasMessageStartingWith("Cannot tell");
    }

    @Test
    void aNewerMarkerIsRefused() throws Exception {
        LanceCommit commit = stage(10, 20, true);
        replay(commit);
        forgetHistory();
        LanceJudge.setMetadata(
                folder + "/_chunkwise/sink/commits.lance", Map.of("chunkwise.version", "3"));
        assertThatThrownBy(() -> replay(commit))
                .hasMessageContaining(
                        "commits.lance has version 3, but this release of Chunkwise reads versions up to 2.");
    }

    @Test
    void aStagedFileThatIsGoneIsNotCommitted() throws IOException {
        LanceCommit commit = stage(10, 20, true);
        Files.delete(folder.resolve("data").resolve(commit.id()));
        assertThatThrownBy(() -> replay(commit)).hasMessageContaining(commit.id());
        assertThat(lance.ids()).isEqualTo(range(0, 10));
    }

    @Test
    void eachReleasesStateStillOpens() throws IOException {
        String file =
                "000166"
                        + "0000000000000005"
                        + "0000000000000003"
                        + "0003322e31"
                        + "0000000100000004"
                        + "000000010278";
        String rest =
                "000172"
                        + "0000000000000007"
                        + "0000000000000003"
                        + "0100"
                        + "0000000100000001"
                        + "00000026"
                        + file;
        List<StagedFile> files =
                List.of(new StagedFile("f", 5, 3, new FileLayout("2.1", List.of(4), List.of("x"))));
        assertThat(LanceCommit.SERIALIZER.deserialize(1, HexFormat.of().parseHex(rest)))
                .isEqualTo(new LanceCommit("r", "r", 7, 3, true, false, files));

        byte[] second = HexFormat.of().parseHex("000173" + rest);
        LanceCommit commit = new LanceCommit("s", "r", 7, 3, true, false, files);
        assertThat(LanceCommit.SERIALIZER.deserialize(2, second)).isEqualTo(commit);
        assertThat(LanceCommit.SERIALIZER.serialize(commit)).isEqualTo(second);
        assertThatThrownBy(() -> LanceCommit.SERIALIZER.deserialize(3, second))
                .hasMessageStartingWith("The pending Lance commit has version 3");
        assertThatThrownBy(() -> StagedFile.SERIALIZER.deserialize(2, second))
                .hasMessageStartingWith("The staged Lance file has version 2");
    }
}
