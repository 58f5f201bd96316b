package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.maintenance.MaintenanceStep;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.sink.LanceSinkBuilder;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;
import io.chunkwise.testing.Eventually;
import io.chunkwise.testing.Project;

import org.apache.flink.table.data.RowData;

import org.apache.arrow.vector.LargeVarBinaryVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.Dataset;
import org.lance.Ref;
import org.lance.index.Index;
import org.lance.index.IndexType;
import org.lance.ipc.ScanOptions;
import org.lance.schema.ColumnAlteration;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** The sink and compaction, on a table that another writer changes. */
class WritingBesideOthersTest {

    @TempDir Path folder;

    private LanceJudge lance;
    private OtherWriter other;

    @BeforeEach
    void create() {
        lance = new LanceJudge(folder.resolve("t.lance"));
        other =
                new OtherWriter(lance)
                        .create("2.1", /* stableRowIds= */ false)
                        .append(Doc.range(0, 10));
    }

    @ParameterizedTest
    @ValueSource(strings = {"x", "s"})
    void aCommitIsRefusedWhileAColumnIsRequiredThatItsRowsMayLack(String column) throws Exception {
        DrivenJob job = new DrivenJob(sink().build(), Mode.CHECKPOINTED);
        SavedState saved;
        try (Run run = job.start(1, null)) {
            saved = run.write(rows(10, 20)).save();
            if (column.equals("x")) {
                other.addRequiredColumn("x");
            } else {
                other.alter(new ColumnAlteration.Builder("s").nullable(false));
            }
            assertThatThrownBy(() -> run.complete(saved))
                    .hasMessageContaining("its column '" + column + "' became NOT NULL");
        }
        assertThat(lance.ids()).isEqualTo(LanceJudge.range(0, 10));

        other.alter(new ColumnAlteration.Builder(column).nullable(true));
        job.start(1, saved).close();
        assertThat(lance.ids()).isEqualTo(LanceJudge.range(0, 20));
    }

    @Test
    void aJobGoesOnAndRestartsAfterANullableColumnIsAdded() throws Exception {
        DrivenJob job = new DrivenJob(sink().build(), Mode.CHECKPOINTED);
        SavedState saved;
        try (Run run = job.start(1, null)) {
            other.addNullableColumn("x");
            saved = run.write(rows(10, 20)).checkpoint();
        }
        try (Run run = job.start(1, saved)) {
            run.write(rows(20, 30)).finish();
        }
        assertThat(lance.ids(new ScanOptions.Builder().filter("x IS NULL")))
                .isEqualTo(LanceJudge.range(0, 30));

        assertThatThrownBy(() -> sink().setOverwrite(true).build())
                .hasMessageContaining(
                        "'x' of "
                                + lance.path()
                                + " is missing from the table, so an overwrite would empty it");
        other.addRequiredColumn("y");
        assertThatThrownBy(() -> sink().build())
                .hasMessageContaining("is NOT NULL, but is missing from the table");
    }

    @Test
    void anOverwriteMakesBTreesAgainAndRefusesToDropOtherIndexes() throws Exception {
        other.createIndex("k", IndexType.BTREE);
        DrivenJob.run(sink().setOverwrite(true).build(), rows(10, 20));
        assertThat(lance.explain("k = 1015")).contains("@k_idx");
        assertThat(lance.ids(new ScanOptions.Builder().filter("k < 1012")))
                .containsExactly(10L, 11L);

        String refusal = "that would drop its indexes [s_inverted, v_ivfflat]";
        try (Run run =
                new DrivenJob(sink().setOverwrite(true).build(), Mode.BATCH).start(1, null)) {
            run.write(rows(20, 30));
            other.createIndex("s", IndexType.INVERTED);
            other.createIndex("v", IndexType.IVF_FLAT);
            assertThatThrownBy(run::finish).hasMessageContaining(refusal);
        }
        assertThatThrownBy(() -> sink().setOverwrite(true).build()).hasMessageContaining(refusal);
        assertThat(lance.ids()).isEqualTo(LanceJudge.range(10, 20));
    }

    @Test
    void aPathThatOnlyLacksTheSuffixIsRefused() {
        String path = folder.resolve("t").toString();
        String refusal =
                "There is no Lance dataset at " + path + ", but there is one at " + lance.path();

        assertThatThrownBy(() -> sink().setPath(path).build()).hasMessageStartingWith(refusal);
        assertThatThrownBy(() -> LanceSource.builder().setPath(path).build())
                .hasMessageStartingWith(refusal);
        assertThat(folder.resolve("t")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStreamingSinkKeepsItsFragmentsFewAndRemovesNoVersion(boolean stableRowIds)
            throws Exception {
        Dataset.drop(lance.path(), Map.of());
        other.create("2.1", stableRowIds).append(Doc.range(0, 5)).append(Doc.range(5, 10));
        other.createIndex("s", IndexType.INVERTED);
        UUID index = lance.get(Dataset::getIndexes).get(0).uuid();

        try (Run run = new DrivenJob(sink().build(), Mode.CHECKPOINTED).start(2, null)) {
            for (long id = 10; id < 150; id += 2) {
                run.write(rows(id, id + 2)).checkpoint();
                ModelSink.awaitCompaction(run);
                assertThat(lance.fragments()).isLessThan(70);
            }
            assertThat(run.gauge("lastCompactionVersion")).isBetween(10L, lance.version());
        }

        assertThat(lance.ids()).isEqualTo(LanceJudge.range(0, 150));
        assertThat(lance.get(Dataset::getIndexes)).extracting(Index::uuid).containsExactly(index);
        assertThat(lance.get(Dataset::listVersions)).hasSize((int) lance.version());
    }

    @Test
    void compactionCanBeTurnedOff() throws Exception {
        LanceSink<RowData> sink = sink().setIndexColumns("k").setCompactionEnabled(false).build();
        try (Run run = new DrivenJob(sink, Mode.CHECKPOINTED).start(10, null)) {
            run.write(rows(10, 20)).checkpoint();
            Eventually.holds(
                    "the rows are indexed", () -> !lance.get(Dataset::getIndexes).isEmpty());
            run.finish();
        }

        assertThat(lance.fragments()).isEqualTo(11);
    }

    @Tag(Project.CONFORMANCE)
    @Test
    void theVersionsOfThreeThousandCommitsTakeUnder30MiB() throws Exception {
        try (Run run = new DrivenJob(sink().build(), Mode.CHECKPOINTED).start(1, null)) {
            for (long id = 10; id < 30_010; id += 10) {
                run.write(rows(id, id + 10)).checkpoint();
            }
        }

        assertThat(lance.ids()).isEqualTo(LanceJudge.range(0, 30_010));
        File[] versions = Path.of(lance.path(), "_versions").toFile().listFiles();
        assertThat(versions).hasSizeGreaterThan(3000);
        assertThat(Stream.of(versions).mapToLong(File::length).sum()).isLessThan(30 << 20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2.0", "2.1"})
    void blobsAreNeverCompacted(String format) throws Exception {
        FieldType blob =
                new FieldType(
                        true,
                        new ArrowType.LargeBinary(),
                        null,
                        Map.of("lance-encoding:blob", "true"));
        LanceJudge blobs =
                new LanceJudge(folder.resolve("b"))
                        .create(format, LanceJudge.idField(), new Field("b", blob, null));
        for (int fragment = 0; fragment < 9; fragment++) {
            blobs.append(
                    3,
                    batch ->
                            IntStream.range(0, 3)
                                    .forEach(
                                            row ->
                                                    ((LargeVarBinaryVector) batch.getVector("b"))
                                                            .setSafe(row, new byte[40 * row])));
        }

        try (DrivenMaintenance maintenance =
                new DrivenMaintenance(blobs.location(), folder, "id")) {
            assertThat(maintenance.settle(MaintenanceStep.CONTINUOUS))
                    .containsExactly("id_idx: indexed 27 rows");
            assertThatThrownBy(() -> maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL)))
                    .hasMessageStartingWith(
                            "Cannot compact " + blobs.path() + ": the column 'b' holds blobs");
        }
        assertThat(blobs.fragments()).isEqualTo(9);
    }

    @Test
    void aFragmentThatWasUpdatedInPlaceIsCompactedOnceItIsIndexedAgain() throws Exception {
        other.append(Doc.range(10, 20)).append(Doc.range(20, 30));
        other.updateColumn("k", List.of(new Doc(1, 0, ""), new Doc(11, 0, "")));

        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            assertThat(maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL))).isEmpty();
            other.insertIfAbsent(Doc.range(0, 31));
            lance.createBTree("id");
            assertThat(maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL)))
                    .startsWith("compacted 4 fragments of 31 rows");
        }
    }

    @Test
    void aCompactionIsDroppedIfARestoreBringsBackAColumn() throws Exception {
        other.append(Doc.range(10, 20));
        long withColumn = lance.version();
        other.dropColumn("s");

        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            maintenance.runOne(
                    Set.of(MaintenanceStep.COMPACT_ALL), () -> other.restore(withColumn));
        }

        assertThat(lance.ids(new ScanOptions.Builder().filter("s = 'w'")))
                .isEqualTo(LanceJudge.range(0, 20));
    }

    @Test
    void aCommitDoesNotDropAnIndexThatLanceHides() throws Exception {
        other.createIndex("k", IndexType.BTREE);
        lance.commitIndexVersion(9);

        assertThatThrownBy(() -> DrivenJob.run(sink().build(), rows(10, 20)))
                .hasMessageContaining("that would drop the index 'k_idx' of index version 9");
    }

    @Test
    void aShallowCloneIsWrittenAndIndexed() throws Exception {
        LanceJudge clone = new LanceJudge(folder.resolve("clone"));
        lance.run(dataset -> dataset.shallowClone(clone.path(), Ref.ofMain()).close());

        DrivenJob.run(sink().setPath(clone.path()).setIndexColumns("k").build(), rows(10, 20));

        assertThat(clone.ids(new ScanOptions.Builder().filter("k > 1004")))
                .isEqualTo(LanceJudge.range(5, 20));
    }

    private LanceSinkBuilder<RowData> sink() {
        return LanceSink.forRowData(Doc.COLUMNS).setPath(lance.path());
    }

    private static List<RowData> rows(long from, long to) {
        return Doc.range(from, to).stream().map(Doc::toRow).toList();
    }
}
