package io.chunkwise.index.sink;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.row.BatchBuilder;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.lance.Dataset;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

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
                    "run", from, snapshot.version(), checkpointed, false, List.of(file));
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

    @Test
    void aStagedFileThatIsGoneIsNotCommitted() throws IOException {
        LanceCommit commit = stage(10, 20, true);
        Files.delete(folder.resolve("data").resolve(commit.id()));
        assertThatThrownBy(() -> replay(commit)).hasMessageContaining(commit.id());
        assertThat(lance.ids()).isEqualTo(range(0, 10));
    }

    @Test
    void theFirstReleasesStateStillOpens() throws IOException {
        String file =
                "000166"
                        + "0000000000000005"
                        + "0000000000000003"
                        + "0003322e31"
                        + "0000000100000004"
                        + "000000010278";
        byte[] golden =
                HexFormat.of()
                        .parseHex(
                                "000172"
                                        + "0000000000000007"
                                        + "0000000000000003"
                                        + "0100"
                                        + "0000000100000001"
                                        + "00000026"
                                        + file);
        assertThat(LanceCommit.SERIALIZER.deserialize(1, golden))
                .isEqualTo(
                        new LanceCommit(
                                "r",
                                7,
                                3,
                                true,
                                false,
                                List.of(
                                        new StagedFile(
                                                "f",
                                                5,
                                                3,
                                                new FileLayout("2.1", List.of(4), List.of("x"))))));
    }
}
