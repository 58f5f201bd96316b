package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.index.source.LanceSourceBuilder;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.ipc.ScanOptions;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** A follower with a key, while Lance's own API changes the table. */
@Timeout(60)
class ChangelogTest {

    private record Change(RowKind kind, Doc doc) {
        static Change of(RowData row) {
            return new Change(row.getRowKind(), Doc.of(row));
        }
    }

    @TempDir Path folder;

    private LanceJudge lance;
    private OtherWriter writer;
    private SourceDriver.@Nullable Checkpoint checkpoint;

    @BeforeEach
    void create() {
        lance = new LanceJudge(folder.resolve("t.lance"));
        writer =
                new OtherWriter(lance)
                        .create("2.1", /* stableRowIds= */ false)
                        .append(Doc.range(0, 30));
    }

    @Test
    void anUpdateIsOneRowAndACompactionIsNone() throws Exception {
        LanceSource source = source().setChangesOnly(true).build();
        assertThat(catchUp(source)).isEmpty();

        writer.upsert(List.of(new Doc(3, 0, "new")));
        writer.delete("id = 4");
        writer.append(Doc.range(30, 31));
        long beforeCompaction = lance.version();
        writer.compact();
        assertThat(lance.fragments()).isOne();
        assertThat(catchUp(source))
                .containsExactly(
                        new Change(RowKind.UPDATE_AFTER, new Doc(3, 0, "new")),
                        new Change(RowKind.DELETE, new Doc(4, 1004, "w")),
                        new Change(RowKind.INSERT, new Doc(30, 1030, "w")));

        writer.restore(beforeCompaction);
        catchUp(source);
        writer.restore(beforeCompaction - 2);
        assertThat(catchUp(source))
                .containsExactly(
                        new Change(RowKind.DELETE, new Doc(30, 1030, "w")),
                        new Change(RowKind.UPDATE_AFTER, new Doc(4, 1004, "w")));
    }

    @Test
    void startsFromAVersionWithOrWithoutItsRows() throws Exception {
        lance.run(dataset -> dataset.tags().create("first", dataset.version()));
        writer.delete("id = 0");
        Change delete = new Change(RowKind.DELETE, new Doc(0, 1000, "w"));

        assertThat(catchUp(source().setTag("first").build())).hasSize(31).endsWith(delete);
        checkpoint = null;
        assertThat(catchUp(source().setVersion(2).setChangesOnly(true).build()))
                .containsExactly(delete);
    }

    @Test
    void refusesWhatWouldGiveAWrongChangelog() throws Exception {
        assertThatThrownBy(() -> source().setFilter("k > 0").build())
                .hasMessageContaining("cannot have a filter");
        assertThatThrownBy(() -> source().setColumns("k").build())
                .hasMessageContaining("must be among the columns");
        LanceSource source = source().build();
        assertThatThrownBy(() -> SourceDriver.start(source, 2, Change::of).close())
                .hasMessageContaining("needs a parallelism of 1");

        catchUp(source);
        writer.delete("id = 0");
        writer.delete("id = 1");
        lance.removeOldVersions();
        assertThatThrownBy(() -> catchUp(source)).hasMessageContaining("has been cleaned up");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void replayingRandomChangesGivesTheTable(int seed) throws Exception {
        Random random = new Random(seed);
        // The smaller budget holds about five keys, so deletes are found a part at a time.
        LanceSource source =
                source().setMemoryBudget(new MemorySize(seed == 1 ? 4096 : 1 << 20)).build();
        Map<Long, Doc> replayed = new HashMap<>();
        for (int step = 1; step <= 40; step++) {
            long from = random.nextInt(40);
            long to = from + 1 + random.nextInt(15);
            String word = "w" + step;
            List<Doc> docs =
                    Doc.range(from, to).stream().map(doc -> new Doc(doc.id(), 0, word)).toList();
            int operation = random.nextInt(10);
            switch (operation) {
                case 0, 1 -> writer.delete("id >= " + from + " AND id < " + to);
                case 2 -> writer.compact();
                case 3 -> writer.restore(1 + random.nextLong(lance.version()));
                case 4 -> writer.overwrite(docs);
                case 5 -> {
                    if (lance.fragments() > 0) {
                        writer.updateFirstFragment("s", docs);
                    }
                }
                default -> writer.upsert(docs);
            }
            Map<Long, Doc> stored = stored();
            // Now and then the job is restored in the middle of a commit's rows.
            List<Change> changes = new ArrayList<>(run(source, random.nextInt(6)));
            changes.addAll(catchUp(source));
            for (Change change : changes) {
                long id = change.doc().id();
                if (change.kind() == RowKind.DELETE) {
                    assertThat(replayed.remove(id)).isEqualTo(change.doc());
                    assertThat(step == 1 ? Map.<Long, Doc>of() : stored).doesNotContainKey(id);
                } else {
                    replayed.put(id, change.doc());
                }
            }
            assertThat(replayed).as("step %d, operation %d", step, operation).isEqualTo(stored);
        }
    }

    private LanceSourceBuilder source() {
        return LanceSource.builder()
                .setPath(lance.path())
                .setKey("id")
                .setMonitorInterval(Duration.ofSeconds(1));
    }

    private List<Change> catchUp(LanceSource source) throws Exception {
        return run(source, Integer.MAX_VALUE);
    }

    /** Restores the job, and stops it once it has emitted at least this many rows, or all. */
    private List<Change> run(LanceSource source, int rows) throws Exception {
        try (var job =
                checkpoint == null
                        ? SourceDriver.start(source, 1, Change::of)
                        : SourceDriver.restore(source, 1, Change::of, checkpoint)) {
            job.tick();
            job.tick();
            // A reader that holds no split has asked for one in vain.
            while (job.records().size() < rows && !job.checkpoint().splits().isEmpty()) {
                if (job.poll(0) == InputStatus.NOTHING_AVAILABLE) {
                    Thread.sleep(1);
                }
            }
            checkpoint = job.checkpoint();
            return job.records();
        }
    }

    private Map<Long, Doc> stored() {
        Map<Long, Doc> docs = new HashMap<>();
        List<Object> ids = lance.column("id", new ScanOptions.Builder());
        List<Object> keys = lance.column("k", new ScanOptions.Builder());
        List<Object> words = lance.column("s", new ScanOptions.Builder());
        for (int i = 0; i < ids.size(); i++) {
            long id = (Long) ids.get(i);
            docs.put(id, new Doc(id, (Long) keys.get(i), words.get(i).toString()));
        }
        return docs;
    }
}
