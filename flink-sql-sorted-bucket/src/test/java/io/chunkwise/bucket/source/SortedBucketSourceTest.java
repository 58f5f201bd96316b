package io.chunkwise.bucket.source;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.scan.TableRead;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.streaming.api.lineage.LineageDataset;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.CollectionUtil;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class SortedBucketSourceTest {

    @TempDir Path folder;

    @Test
    void aThousandFilesMergeInPassesWithinHandlesAndBudget() throws Exception {
        BucketTable plain = TestTable.longs(folder, 1).build();
        for (long file = 0; file < 1000; file++) {
            TestTable.write(
                    plain,
                    Storage.child(plain.path(), "part-" + file + "_00000.parquet"),
                    List.of(
                            GenericRowData.of(file, file),
                            GenericRowData.of(1000 + file * 7 % 1000, file)));
        }
        try (ObservedFiles files = ObservedFiles.in(folder);
                SourceDriver<RowData, ?, ?, Long> driver =
                        SourceDriver.start(
                                SortedBucketSource.of(TestTable.longs(files.path(), 1).build())
                                        .withMemoryBudget(new MemorySize(512 << 10)),
                                1,
                                row -> row.getLong(0))) {
            assertThat(driver.finishAll()).isEqualTo(LongStream.range(0, 2000).boxed().toList());
            assertThat(files.mostOpenAtOnce()).isBetween(2, 16);
            assertThat(files.openNow()).isZero();
            assertThat(driver.reader(0).gauge("spillFiles")).isGreaterThan(60);
            assertThat(driver.reader(0).gauge("peakBytesInFlight")).isLessThanOrEqualTo(520 << 10);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCheckpointInsideABucketResumesThere(boolean sorted) throws Exception {
        BucketTable table =
                (sorted ? TestTable.longs(folder, 2) : TestTable.longs(folder, 2).setSortColumns())
                        .build();
        List<RowData> rows =
                TestTable.rows(40_000, v -> v % 11 == 0 ? null : v * 7919 % 5000 - 2500);
        TestTable.append(table, rows.subList(0, 15_000));
        TestTable.append(table, rows.subList(15_000, rows.size()));
        SortedBucketSource<RowData> source =
                SortedBucketSource.of(table).withMemoryBudget(new MemorySize(600 << 10));

        List<Long> seen = new ArrayList<>();
        SourceDriver.Checkpoint checkpoint;
        try (SourceDriver<RowData, ?, ?, Long> driver =
                SourceDriver.start(source, 1, row -> row.getLong(1))) {
            driver.advance(0);
            checkpoint = driver.checkpoint();
            seen.addAll(driver.records());
            assertThat(driver.reader(0).gauge("spillFiles") > 0).isEqualTo(!sorted);
        }
        assertThat(seen).hasSizeBetween(1, 10_000);
        assertThat(
                        seen.stream()
                                .map(v -> rows.get(v.intValue()))
                                .map(row -> row.isNullAt(0) ? Long.MIN_VALUE : row.getLong(0))
                                .toList())
                .isSorted();
        // A smaller budget merges in other passes, and must reach the same position.
        try (SourceDriver<RowData, ?, ?, Long> driver =
                SourceDriver.restore(
                        source.withMemoryBudget(new MemorySize(200 << 10)),
                        3,
                        row -> row.getLong(1),
                        checkpoint)) {
            seen.addAll(driver.finishAll());
        }

        assertThat(seen.stream().sorted().toList())
                .isEqualTo(LongStream.range(0, rows.size()).boxed().toList());
    }

    @Test
    void aCoGroupSeesEachKeyOnceAndSpillsAHotOne() throws Exception {
        BucketTable left = TestTable.longs(folder.resolve("l"), 4).build();
        BucketTable right = TestTable.longs(folder.resolve("r"), 2).build();
        TestTable.append(left, TestTable.rows(30_000, v -> v < 3 ? v : 7));
        TestTable.append(right, TestTable.rows(4, v -> v == 0 ? null : v + 5));
        SortedBucketSource<String> source =
                SortedBucketSource.coGroup(
                                List.of(left, right),
                                (key, groups, out) ->
                                        out.collect(
                                                (key.isNullAt(0) ? "null" : key.getLong(0))
                                                        + ":"
                                                        + count(groups.get(0))
                                                        + ","
                                                        + count(groups.get(0))
                                                        + ","
                                                        + count(groups.get(1))),
                                Types.STRING)
                        .withMemoryBudget(new MemorySize(1 << 20));

        try (SourceDriver<String, ?, ?, String> driver =
                SourceDriver.start(source, 1, text -> text)) {
            assertThat(driver.finishAll())
                    .containsExactlyInAnyOrder(
                            "null:0,0,1",
                            "0:1,1,0",
                            "1:1,1,0",
                            "2:1,1,0",
                            "6:0,0,1",
                            "7:29997,29997,1",
                            "8:0,0,1");
            assertThat(driver.reader(0).gauge("spillFiles")).isOne();
        }
        assertThat(source.getLineageVertex().datasets())
                .extracting(LineageDataset::name)
                .containsExactly(left.path().getPath(), right.path().getPath());
    }

    @Test
    void nullComesBeforeTheSmallestNumberWhicheverFileHasIt() throws Exception {
        BucketTable table = TestTable.longs(folder, 1).build();
        List<Long> keys =
                Arrays.asList(
                        null,
                        null,
                        Long.MIN_VALUE,
                        Long.MIN_VALUE,
                        -1L,
                        Long.MAX_VALUE,
                        Long.MAX_VALUE);
        for (int file = 0; file < 2; file++) {
            List<Long> own =
                    file == 0
                            ? Arrays.asList(Long.MIN_VALUE, Long.MAX_VALUE)
                            : Arrays.asList(null, null, Long.MIN_VALUE, -1L, Long.MAX_VALUE);
            TestTable.write(
                    table,
                    Storage.child(table.path(), file + "-part_00000.parquet"),
                    TestTable.rows(own.size(), v -> own.get((int) v)));
        }

        try (SourceDriver<RowData, ?, ?, String> driver =
                SourceDriver.start(
                        SortedBucketSource.of(table),
                        1,
                        row -> row.isNullAt(0) ? "null" : "" + row.getLong(0))) {
            assertThat(driver.finishAll()).isEqualTo(keys.stream().map(String::valueOf).toList());
        }
    }

    @Test
    void aScanInNoOrderSpreadsOneFileOverItsReaders() throws Exception {
        BucketTable table = TestTable.longs(folder, 1).build();
        TestTable.append(table, TestTable.rows(40_000, v -> v));
        BucketScan scan =
                new BucketScan(List.of(TableRead.of(table)), 1 << 20, PullReader.NO_LIMIT);

        try (SourceDriver<RowData, ?, ?, Long> driver =
                SourceDriver.start(SortedBucketSource.ofScan(scan), 3, row -> row.getLong(1))) {
            assertThat(driver.finishAll().stream().sorted().toList())
                    .isEqualTo(LongStream.range(0, 40_000).boxed().toList());
            assertThat(IntStream.range(0, 3))
                    .allMatch(reader -> !driver.reader(reader).records().isEmpty());
        }
    }

    @Test
    void aWrongDeclarationFailsWithTheFilesName() throws Exception {
        TestTable.append(
                TestTable.longs(folder, 4).setSortColumns().build(),
                TestTable.rows(400, v -> v * 37 % 400));

        assertFails(TestTable.longs(folder, 4), "not sorted by [k]", "'sort-columns' = ''");
        assertFails(TestTable.longs(folder, 2).setSortColumns(), "declared bucket count is 2");
        assertFails(TestTable.longs(folder, 8).setSortColumns(), "bucket count (8)");
        assertFails(
                TestTable.longs(folder, 4).setBuckets(4, "v").setSortColumns(), "bucket key [v]");
        assertFails(
                BucketTable.builder()
                        .setPath(folder.toString())
                        .addColumn("k", DataTypes.INT())
                        .setBuckets(4, "k"),
                "key column 'k' is BIGINT in the file");
        assertFails(
                BucketTable.builder()
                        .setPath(folder.toString())
                        .addColumn("id", DataTypes.INT())
                        .setBuckets(4, "id"),
                "no column 'id'");
    }

    private static long count(Iterable<RowData> rows) {
        return CollectionUtil.iterableToList(rows).stream()
                .map(row -> row.getLong(1))
                .distinct()
                .count();
    }

    private static void assertFails(BucketTable.Builder table, String... causes) {
        assertThatThrownBy(
                        () -> {
                            try (SourceDriver<RowData, ?, ?, Integer> driver =
                                    SourceDriver.start(
                                            SortedBucketSource.of(table.build()),
                                            1,
                                            RowData::getArity)) {
                                driver.finishAll();
                            }
                        })
                .hasMessageContaining(".c000.parquet")
                .hasMessageContainingAll(causes);
    }
}
