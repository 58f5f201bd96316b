package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.bucket.infer.BucketInference;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;
import io.chunkwise.testing.TestStorage;

import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.DataType;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What is a bucketed table's own in a commit. */
class TableCommitsTest {

    @TempDir Path root;

    @Test
    void replacedFilesStayReadableUntilACommitAfterTheirRetention() throws Exception {
        append(longs());
        BucketFile old = files().get(0);

        DrivenJob.run(SortedBucketSink.overwrite(longs()), rows());
        try (ParquetFile parquet = new TableFolder(longs().path()).open(old, new LongAdder())) {
            assertThat(parquet.rowGroups()).hasSize(1);
        }

        File kept = root.resolve("_chunkwise/replaced").toFile().listFiles()[0];
        Files.move(kept.toPath(), kept.toPath().resolveSibling("1"));
        append(longs());
        assertThat(root.resolve("_chunkwise/replaced")).isEmptyDirectory();
    }

    @Test
    void anOverwriteLosesToACommitSinceItsFirstPlanning() throws Exception {
        append(longs());
        SavedState saved;
        try (Run run =
                new DrivenJob(SortedBucketSink.overwrite(longs()), Mode.CHECKPOINTED)
                        .start(1, null)) {
            saved = run.write(rows()).checkpoint();
        }
        append(longs());
        List<BucketFile> before = files();

        try (Run run =
                new DrivenJob(SortedBucketSink.overwrite(longs()), Mode.CHECKPOINTED)
                        .start(1, saved)) {
            assertThatThrownBy(run::finish).hasStackTraceContaining("another commit landed here");
        }
        assertThat(files()).isEqualTo(before).hasSize(2);
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
    }

    @Test
    void aCommitSweepsWhatWasStagedOverAWeekBeforeItsOwnFiles() throws Exception {
        SavedState abandoned = stagedDaysAgo(20);
        SavedState restored = stagedDaysAgo(10);
        SavedState asLate = stagedDaysAgo(9);
        SavedState waiting = stagedDaysAgo(6);

        restore(restored);
        restore(asLate);
        append(longs());
        restore(waiting);

        assertThat(files()).hasSize(4);
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
        assertThatThrownBy(() -> restore(abandoned)).hasMessageContaining("over a week");
    }

    @Test
    void aPartitionValueThatNoFolderCanHaveIsRefusedAndTheTableStaysUsable() throws Exception {
        BucketTable table =
                TestTable.longs(root, 1)
                        .addColumn("p", DataTypes.STRING())
                        .setPartitionColumns("p")
                        .build();
        Function<String, RowData> row =
                value -> GenericRowData.of(1L, 1L, StringData.fromString(value));

        for (String value : List.of("x".repeat(300), "é".repeat(127), ":".repeat(85))) {
            assertThatThrownBy(
                            () ->
                                    DrivenJob.run(
                                            // The first row of sorted input opens a staged file.
                                            SortedBucketSink.appendTo(table)
                                                    .withInput(SortedBucketSink.RowLayout.SORTED),
                                            List.of(row.apply("a"), row.apply(value))))
                    .hasMessageContainingAll(root.toString(), "too long", "p=");
            assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
        }
        DrivenJob.run(SortedBucketSink.appendTo(table), List.of(row.apply("x".repeat(253))));

        assertThat(files()).hasSize(1);
    }

    @Test
    void aFileInThePlaceOfAPartitionIsRefusedBeforeTheIntent() throws Exception {
        BucketTable table =
                TestTable.longs(root, 1)
                        .addColumn("p", DataTypes.INT())
                        .setPartitionColumns("p")
                        .build();
        SortedBucketSink sink = SortedBucketSink.appendTo(table);
        Path obstacle = Files.createFile(root.resolve("p=1"));

        assertThatThrownBy(() -> DrivenJob.run(sink, List.of(GenericRowData.of(1L, 1L, 1))))
                .hasMessageContaining("is no folder");

        Files.delete(obstacle);
        assertThat(files()).isEmpty();
    }

    @Test
    void aFullDiskIsNamed() throws Exception {
        try (TestStorage storage = TestStorage.objects(root)) {
            storage.beforeEachChange(
                    change -> {
                        throw new IOException("No space left on device");
                    });

            assertThatThrownBy(() -> append(TestTable.longs(storage.path(), 1).build()))
                    .hasMessageContainingAll(
                            root + "/_chunkwise/staged/", "No space left on device");
        }
    }

    @Test
    void aColumnThatOnlySomeFilesHaveIsInferredAndNeverDestroyed() throws Exception {
        BucketTable wide = TestTable.longs(root, 1).addColumn("name", DataTypes.STRING()).build();
        append(longs());
        TestTable.write(
                wide,
                spark("part-99999"),
                List.of(GenericRowData.of(1L, 1L, StringData.fromString("n"))));

        assertThat(infer().columns().getFieldNames()).containsExactly("k", "v", "name");
        assertThatThrownBy(() -> SortedBucketSink.overwrite(longs()))
                .hasMessageContaining("would destroy the column 'name'");
        assertThatThrownBy(
                        () ->
                                SortedBucketSink.appendTo(
                                        TestTable.longs(root, 1)
                                                .addColumn("NAME", DataTypes.INT())
                                                .build()))
                .hasMessageContaining(
                        "'name' is STRING in the files, so it cannot be written as INT");

        append(longs());
        assertThat(files()).hasSize(3);
    }

    @Test
    void anOverwriteOfSomePartitionsDestroysNoFieldOfARow() throws Exception {
        Function<DataType, BucketTable> table =
                nested ->
                        TestTable.longs(root, 1)
                                .addColumn("r", nested)
                                .addColumn("p", DataTypes.INT())
                                .setPartitionColumns("p")
                                .build();
        DrivenJob.run(
                SortedBucketSink.appendTo(
                        table.apply(DataTypes.ROW(DataTypes.INT(), DataTypes.INT()))),
                List.of(GenericRowData.of(1L, 1L, GenericRowData.of(1, 2), 7)));
        List<BucketFile> before = files();

        assertThatThrownBy(
                        () ->
                                DrivenJob.run(
                                        SortedBucketSink.overwrite(
                                                table.apply(DataTypes.ROW(DataTypes.INT()))),
                                        List.of(
                                                GenericRowData.of(
                                                        1L, 1L, GenericRowData.of(1), 7))))
                .hasMessageContaining("would destroy the column 'r.f1'");
        assertThat(files()).isEqualTo(before);
    }

    @Test
    void theWholeSortOrderIsInferredAndAWrongGuessCanBeUndone() throws Exception {
        BucketTable sorted =
                TestTable.longs(root, 1)
                        .addColumn("t", DataTypes.BIGINT())
                        .setSortColumns("k", "t")
                        .build();
        TestTable.append(
                sorted,
                LongStream.range(0, 60)
                        .<RowData>mapToObj(id -> GenericRowData.of(id % 5, id * 7 % 11, -id))
                        .toList());
        assertThat(infer().sortColumns()).containsExactly("k", "t");

        BucketTable guessed = TestTable.longs(root, 1).addColumn("t", DataTypes.BIGINT()).build();
        DrivenJob.run(SortedBucketSink.appendTo(guessed), List.of(GenericRowData.of(1L, 1L, 1L)));
        assertThat(infer().sortColumns()).containsExactly("k", "t");

        DrivenJob.run(SortedBucketSink.overwrite(guessed), List.of(GenericRowData.of(1L, 1L, 1L)));
        assertThatThrownBy(() -> SortedBucketSink.appendTo(sorted))
                .hasMessageContaining("'sort-columns' = 'k'");
        DrivenJob.run(SortedBucketSink.overwrite(sorted), List.of(GenericRowData.of(1L, 1L, 1L)));
        assertThat(infer().sortColumns()).containsExactly("k", "t");
    }

    private BucketTable longs() {
        return TestTable.longs(root, 1).build();
    }

    private BucketTable infer() throws IOException {
        return new BucketInference(longs().path()).infer(1, List.of("k"), null);
    }

    private org.apache.flink.core.fs.Path spark(String task) throws IOException {
        return new TableFolder(longs().path())
                .path(task + "-" + UUID.randomUUID() + "_00000.c000.parquet");
    }

    private List<BucketFile> files() throws IOException {
        return new CommitLog(new TableFolder(longs().path())).files();
    }

    private static List<RowData> rows() {
        return TestTable.rows(1, v -> v);
    }

    private static void append(BucketTable table) throws Exception {
        DrivenJob.run(SortedBucketSink.appendTo(table), rows());
    }

    private void restore(SavedState saved) throws Exception {
        new DrivenJob(SortedBucketSink.appendTo(longs()), Mode.CHECKPOINTED)
                .start(1, saved)
                .close();
    }

    private SavedState stagedDaysAgo(int days) throws Exception {
        try (Run run =
                new DrivenJob(SortedBucketSink.appendTo(longs()), Mode.CHECKPOINTED)
                        .start(1, null)) {
            SavedState saved = run.write(rows()).save();
            File newest =
                    Collections.max(
                            List.of(root.resolve("_chunkwise/staged").toFile().listFiles()),
                            Comparator.comparing(File::lastModified));
            Files.setLastModifiedTime(
                    newest.toPath(), FileTime.from(Instant.now().minus(Duration.ofDays(days))));
            return saved;
        }
    }
}
