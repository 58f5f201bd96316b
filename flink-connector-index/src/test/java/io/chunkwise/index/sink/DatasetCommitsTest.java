package io.chunkwise.index.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.function.ThrowingRunnable;

import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.Dataset;
import org.lance.index.OptimizeOptions;
import org.lance.ipc.ScanOptions;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

import static io.chunkwise.index.LanceJudge.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What is Lance's own in a commit: compactions, cleanups, and other writers' transactions. */
class DatasetCommitsTest {

    private static final RowType COLUMNS = LanceJudge.rowType("id BIGINT");

    /** Runs once, before the change that it is put under. */
    private static final Map<String, ThrowingRunnable<IOException>> BEFORE =
            new ConcurrentHashMap<>();

    @TempDir Path folder;
    private LanceJudge lance;

    @BeforeEach
    void create() {
        BEFORE.clear();
        lance = new LanceJudge(folder).create("2.1", LanceJudge.idField()).appendIds(0, 10);
    }

    @Test
    void aReplayAddsNothingAfterCompactionAndCleanup() throws Exception {
        DrivenJob job = new DrivenJob(sink(), Mode.CHECKPOINTED);
        SavedState saved = pending(job, 10, 20);
        lance.appendIds(20, 30);

        job.start(1, saved).close();
        forgetHistory();
        try (Run run = job.start(1, saved)) {
            run.write(rows(30, 40)).finish();
        }

        assertThat(lance.ids()).isEqualTo(range(0, 40));
    }

    @Test
    void withoutItsMarkerTheHistoryDecidesAndWithoutThatItFails() throws Exception {
        DrivenJob job = new DrivenJob(sink(), Mode.CHECKPOINTED);
        SavedState saved = pending(job, 10, 20);

        dieBeforeTheMarker(job, saved);
        lance.run(Dataset::compact);
        dieBeforeTheMarker(job, saved);
        assertThat(lance.ids()).isEqualTo(range(0, 20));

        lance.removeOldVersions();
        assertThatThrownBy(() -> job.start(1, saved))
                .hasMessageStartingWith("Cannot tell whether commit 1 was made to " + folder);
        assertThat(lance.ids()).isEqualTo(range(0, 20));
    }

    @Test
    void aCleanupDoesNotHoldUpACommitThatIsMadeForTheFirstTime() throws Exception {
        try (Run run = new DrivenJob(sink(), Mode.CHECKPOINTED).start(1, null)) {
            SavedState saved = run.write(rows(10, 20)).save();
            lance.appendIds(20, 30);
            forgetHistory();
            run.complete(saved);
        }

        assertThat(lance.ids()).isEqualTo(range(0, 30));
    }

    @Test
    void otherWritersDoNotConflictWithACommit() throws Exception {
        lance.appendIds(10, 20).createBTree("id");
        List<Consumer<Dataset>> others =
                List.of(
                        dataset -> dataset.delete("id = 0"),
                        Dataset::compact,
                        dataset -> dataset.optimizeIndices(OptimizeOptions.builder().build()));
        long next = 20;
        for (Consumer<Dataset> other : others) {
            try (Dataset stale = lance.open()) {
                DrivenJob.run(sink(), rows(next, ++next));
                other.accept(stale);
            }
        }

        BEFORE.put(
                "transaction",
                () -> {
                    lance.appendIds(24, 26);
                    lance.run(dataset -> dataset.delete("id = 1"));
                    lance.run(Dataset::compact);
                });
        DrivenJob.run(sink(), rows(23, 24));

        assertThat(lance.ids(new ScanOptions.Builder().filter("id >= 0"))).isEqualTo(range(2, 26));
    }

    @Test
    void withStableRowIdsTheRowsGetIdsAndCountAsInserted() throws Exception {
        lance = new LanceJudge(folder.resolve("stable"));
        Dataset.write()
                .allocator(LanceJudge.ALLOCATOR)
                .uri(lance.path())
                .schema(new Schema(List.of(LanceJudge.idField())))
                .enableStableRowIds(true)
                .execute()
                .close();

        DrivenJob.run(sink(), rows(0, 2));
        lance.createBTree("id");
        DrivenJob.run(sink(), rows(2, 5));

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
    void aSinkHasOneMarkerThroughItsRestoresAndABatchJobNone() throws Exception {
        DrivenJob.run(sink(), rows(10, 20));
        assertThat(folder.resolve("_chunkwise")).doesNotExist();

        SavedState saved = pending(new DrivenJob(sink(), Mode.CHECKPOINTED), 20, 30);
        try (Run run = new DrivenJob(sink(), Mode.CHECKPOINTED).start(1, saved)) {
            run.write(rows(30, 40)).finish();
        }

        assertThat(folder.resolve("_chunkwise").toFile().list()).hasSize(1);
    }

    @Test
    void theReleasedMarkerOpensAndANewerOneIsRefused() throws Exception {
        Path marker = folder.resolve("marker.lance");
        try (InputStream bytes = getClass().getResourceAsStream("/markers/v2.lance")) {
            Files.copy(bytes, marker);
        }
        LanceLocation location = lance.location().resolve("marker.lance");
        assertThat(CommitMarker.read(location).progress().runs()).isEqualTo(Map.of("run", 10L));

        LanceJudge.setMetadata(marker.toString(), Map.of("chunkwise.version", "4"));
        assertThatThrownBy(() -> CommitMarker.read(location))
                .hasMessageContainingAll("marker.lance", "has version 4", "reads versions 2 to 3");
    }

    @Test
    void theReleasedStateOpens() throws IOException {
        String file =
                "000166"
                        + "0000000000000005"
                        + "0000000000000003"
                        + "0003322e31"
                        + "0000000100000004"
                        + "000000010278";
        byte[] commit =
                HexFormat.of()
                        .parseHex(
                                "000173"
                                        + "000172"
                                        + "0000000000000007"
                                        + "0000000000000003"
                                        + "0100"
                                        + "0000000100000001"
                                        + "00000026"
                                        + file);
        StagedFile staged =
                new StagedFile(
                        "f",
                        5,
                        3,
                        new FileLayout("2.1", List.of(4), List.of("x")),
                        StagedFile.Content.ROWS);

        assertThat(sink().getCommittableSerializer().deserialize(2, commit))
                .isEqualTo(Commit.unsequenced("s", "r", 7, false, List.of(staged)));
        assertThatThrownBy(() -> sink().getCommittableSerializer().deserialize(4, commit))
                .hasMessageContaining("has version 4");
    }

    private LanceSink<RowData> sink() {
        return new LanceSink<>(
                new LanceTarget(
                        lance.location(),
                        COLUMNS,
                        Map.of(),
                        false,
                        1 << 30,
                        1 << 20,
                        null,
                        false,
                        true,
                        Changes.NONE),
                row -> row,
                DataFiles::new,
                change -> {
                    ThrowingRunnable<IOException> hook = BEFORE.remove(change);
                    if (hook != null) {
                        hook.run();
                    }
                });
    }

    private static List<RowData> rows(long from, long to) {
        return range(from, to).stream().<RowData>map(GenericRowData::of).toList();
    }

    private static SavedState pending(DrivenJob job, long from, long to) throws Exception {
        try (Run run = job.start(1, null)) {
            return run.write(rows(from, to)).save();
        }
    }

    private static void dieBeforeTheMarker(DrivenJob job, SavedState from) {
        BEFORE.put(
                "marker",
                () -> {
                    throw new IOException("injected");
                });
        assertThatThrownBy(() -> job.start(1, from)).hasMessage("injected");
    }

    private void forgetHistory() {
        lance.run(Dataset::compact);
        lance.removeOldVersions();
    }
}
