package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.ParquetCompression;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.parquet.ParquetFile;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.testing.DrivenJob;
import io.chunkwise.testing.DrivenJob.Mode;
import io.chunkwise.testing.DrivenJob.Run;
import io.chunkwise.testing.DrivenJob.SavedState;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;

/** The files that a sink leaves: how many, and how they are compressed. */
class SmallFilesTest {

    @TempDir Path root;

    @Test
    void aStreamLeavesALogarithmicNumberOfFiles() throws Exception {
        BucketTable table = TestTable.longs(root, 2).build();
        int rows = 64 * 200;
        try (Run run = start(SortedBucketSink.appendTo(table), null)) {
            for (int first = 0; first < rows; first += 200) {
                run.write(rows(first, 200)).checkpoint();
                assertThat(files(table)).hasSizeLessThanOrEqualTo(2 * 8);
            }
        }
        assertThat(values(table)).isEqualTo(LongStream.range(0, rows).boxed().toList());
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
    }

    @Test
    void withASizeOfZeroNothingIsMerged() throws Exception {
        try (Run run =
                start(
                        SortedBucketSink.appendTo(longs()).withSmallFileSize(MemorySize.ZERO),
                        null)) {
            checkpoints(run, 0, 6);
        }
        assertThat(files(longs())).hasSize(6);
    }

    @Test
    void twoMergesOfTheSameFilesAndAReplayKeepEachRowOnce() throws Exception {
        SavedState last;
        try (Run run = start(SortedBucketSink.appendTo(longs()), null)) {
            checkpoints(run, 0, 3);
            run.write(rows(3, 1)).save();
            last = run.write(rows(4, 1)).checkpoint();
        }
        start(SortedBucketSink.appendTo(longs()), last).close();

        assertThat(values(longs())).containsExactly(0L, 1L, 2L, 3L, 4L);
        assertThat(files(longs())).hasSize(3);
        assertThat(root.resolve("_chunkwise/staged")).isEmptyDirectory();
    }

    @Test
    void aMergeDoesNotBringBackWhatAnOverwriteRemoved() throws Exception {
        try (Run run = start(SortedBucketSink.appendTo(longs()), null)) {
            checkpoints(run, 0, 3);
            SavedState withMerge = run.write(rows(3, 1)).save();
            DrivenJob.run(SortedBucketSink.overwrite(longs()), rows(100, 1));
            run.complete(withMerge);
        }
        assertThat(values(longs())).containsExactly(3L, 100L);
    }

    @Test
    void filesWithOtherColumnsOrFromOtherToolsAreLeftAlone() throws Exception {
        TestTable.append(longs(), rows(50, 1));
        BucketTable wide = TestTable.longs(root, 1).addColumn("more", DataTypes.INT()).build();
        DrivenJob.run(SortedBucketSink.appendTo(wide), List.of(GenericRowData.of(1L, 51L, 7)));
        List<BucketFile> others = files(longs());
        try (Run run = start(SortedBucketSink.appendTo(longs()), null)) {
            checkpoints(run, 0, 12);
        }
        assertThat(files(longs())).containsAll(others).hasSizeLessThan(8);
        assertThat(values(longs())).hasSize(14);
    }

    @Test
    void rowsThatAreWronglySaidToBeSortedAreSortedAnyway() throws Exception {
        BucketTable table = TestTable.longs(root, 3).build();
        DrivenJob.run(
                SortedBucketSink.appendTo(table).withInput(SortedBucketSink.RowLayout.SORTED),
                rows(0, 500));

        assertThat(values(table)).isEqualTo(LongStream.range(0, 500).boxed().toList());
        assertThat(files(table)).hasSize(6);
    }

    @ParameterizedTest
    @CsvSource({
        "NONE, .c000.parquet, UNCOMPRESSED",
        "SNAPPY, .snappy.parquet, SNAPPY",
        "GZIP, .gz.parquet, GZIP",
        "ZSTD, .zstd.parquet, ZSTD"
    })
    void eachCodecIsWrittenUnderSparksName(
            ParquetCompression compression, String ending, String codec) throws Exception {
        DrivenJob.run(
                SortedBucketSink.appendTo(longs()).withCompression(compression), rows(0, 100));

        BucketFile file = files(longs()).get(0);
        assertThat(file.name()).endsWith(ending);
        try (ParquetFile parquet = new TableFolder(longs().path()).open(file, new LongAdder())) {
            assertThat(parquet.rowGroups().get(0).getColumns().get(0).getCodec())
                    .hasToString(codec);
        }
        assertThat(values(longs())).isEqualTo(LongStream.range(0, 100).boxed().toList());
    }

    private BucketTable longs() {
        return TestTable.longs(root, 1).build();
    }

    private static Run start(SortedBucketSink sink, SavedState from) throws Exception {
        return new DrivenJob(sink, Mode.CHECKPOINTED).start(1, from);
    }

    private static void checkpoints(Run run, int first, int count) throws Exception {
        for (int value = first; value < first + count; value++) {
            run.write(rows(value, 1)).checkpoint();
        }
    }

    private static List<RowData> rows(long first, int count) {
        return LongStream.range(first, first + count)
                .<RowData>mapToObj(v -> GenericRowData.of(v * 7919 % 1000, v))
                .toList();
    }

    private static List<BucketFile> files(BucketTable table) throws IOException {
        return new CommitLog(new TableFolder(table.path())).files();
    }

    /** Reading in key order also checks the order and the bucket of every row. */
    private static List<Long> values(BucketTable table) throws Exception {
        try (SourceDriver<RowData, ?, ?, Long> driver =
                SourceDriver.start(SortedBucketSource.of(table), 1, row -> row.getLong(1))) {
            return driver.finishAll().stream().sorted().toList();
        }
    }
}
