package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.TestTable;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.CommitLog;
import io.chunkwise.bucket.layout.TableFolder;
import io.chunkwise.bucket.source.SortedBucketSource;
import io.chunkwise.testing.SourceDriver;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FilterFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class SinkITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final AtomicInteger FAILURES = new AtomicInteger();

    @TempDir Path folder;

    private final Sql sql = Sql.batch().set("parallelism.default", "2");

    @Test
    void appendsSortWithSpillingAndAnOverwriteCompactsThem() throws Exception {
        BucketTable table = TestTable.longs(folder, 4).build();
        sql.execute(
                        TestTable.ddl(
                                "t",
                                table,
                                "'sink.memory-budget' = '1mb'",
                                "'sink.retention' = '0s'"))
                .execute(
                        "CREATE TABLE ids (id BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '30000', 'rows-per-second' = '100000000',  'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '30000')")
                .execute("INSERT INTO t SELECT id * 7919 % 1000, id FROM ids")
                .execute("INSERT INTO t SELECT id % 1000, 0 FROM ids");
        String groups =
                "SELECT COUNT(*), SUM(n), SUM(total) FROM (SELECT k, COUNT(*) AS n, SUM(v) AS total FROM t GROUP BY k)";
        assertThat(files(table)).hasSize(8);

        assertThatThrownBy(() -> sql.execute("INSERT OVERWRITE t SELECT k, v / (v - 29999) FROM t"))
                .hasStackTraceContaining("by zero");
        assertThat(files(table)).hasSize(8);
        sql.execute("INSERT OVERWRITE t SELECT * FROM t");

        assertThat(files(table))
                .extracting(BucketFile::bucket)
                .containsExactlyInAnyOrder(0, 1, 2, 3);
        assertThat(sql.row(groups)).isEqualTo(Row.of(1000L, 60_000L, 450_015_000L));
        assertThat(folder.resolve("_chunkwise/replaced")).isEmptyDirectory();

        sql.execute("INSERT OVERWRITE t SELECT * FROM t WHERE v < 0");
        assertThat(sql.row("SELECT COUNT(*) FROM t")).isEqualTo(Row.of(0L));
    }

    @Test
    void anOverwriteReplacesOnlyItsPartitions() throws Exception {
        BucketTable table =
                TestTable.longs(folder, 2)
                        .addColumn("p", DataTypes.STRING())
                        .addColumn("d", DataTypes.DATE())
                        .setPartitionColumns("p", "d")
                        .build();
        sql.execute(TestTable.ddl("t", table))
                .execute(
                        "INSERT INTO t SELECT k, 0, p, DATE '2024-02-29' FROM (VALUES (1, 'kept'), (2, '../a b/%41=:'), (3, CAST(NULL AS STRING)), (4, 'new'), (5, 'emptied')) AS r (k, p)")
                .execute("INSERT OVERWRITE t VALUES (6, 1, 'new', DATE '2024-02-29')")
                .execute(
                        "INSERT OVERWRITE t PARTITION (p = 'emptied', d = '2024-02-29') SELECT k, v FROM t WHERE v < 0");

        assertThat(sql.rows("SELECT k, p FROM t"))
                .containsExactlyInAnyOrder(
                        Row.of(1L, "kept"),
                        Row.of(2L, "../a b/%41=:"),
                        Row.of(3L, null),
                        Row.of(6L, "new"));
        // Reading this file would fail the query.
        Files.writeString(folder.resolve("p=new/d=2024-02-29/broken_00000.parquet"), "not Parquet");
        assertThat(
                        sql.set("table.optimizer.source.report-statistics-enabled", "false")
                                .rows(
                                        "SELECT k FROM t WHERE (p < 'l' OR p IS NULL) AND d = '2024-02-29'"))
                .containsExactlyInAnyOrder(Row.of(1L), Row.of(2L), Row.of(3L));
    }

    @ParameterizedTest
    @CsvSource({
        "flag, true",
        "flag = TRUE, true",
        "NOT flag, false",
        "flag = FALSE, false",
        "flag <> TRUE, false"
    })
    void aBooleanFilterSkipsTheOtherPartitions(String filter, boolean wanted) throws Exception {
        BucketTable table =
                TestTable.longs(folder, 1)
                        .addColumn("flag", DataTypes.BOOLEAN())
                        .setPartitionColumns("flag")
                        .build();
        sql.execute(TestTable.ddl("t", table))
                .execute(
                        "INSERT INTO t VALUES (1, 0, TRUE), (0, 0, FALSE), (2, 0, CAST(NULL AS BOOLEAN))");
        // Reading one of these files would fail the query.
        for (String other : List.of("flag=" + !wanted, "flag=__HIVE_DEFAULT_PARTITION__")) {
            Files.writeString(folder.resolve(other + "/broken_00000.parquet"), "not Parquet");
        }

        assertThat(sql.rows("SELECT k FROM t WHERE " + filter))
                .containsExactly(Row.of(wanted ? 1L : 0L));
    }

    @Test
    void anOverwriteFailsIfACommitLandedSinceItWasPlanned() throws Exception {
        BucketTable table = TestTable.longs(folder, 2).build();
        sql.execute(TestTable.ddl("t", table)).execute("INSERT INTO t VALUES (1, 1)");
        SortedBucketSink planned = SortedBucketSink.overwrite(table);
        sql.execute("INSERT INTO t VALUES (2, 2)");
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment().setParallelism(2);
        env.fromSource(SortedBucketSource.of(table), WatermarkStrategy.noWatermarks(), "t")
                .sinkTo(planned);

        assertThatThrownBy(env::execute).hasStackTraceContaining("another commit landed here");
        assertThat(sql.rows("SELECT k FROM t")).containsExactlyInAnyOrder(Row.of(1L), Row.of(2L));
    }

    @Test
    void laterReadersAndWritersAreHeldToTheRecordedBucketing() throws Exception {
        sql.execute(TestTable.ddl("t", TestTable.longs(folder, 2).build()))
                .execute("INSERT INTO t SELECT 1, 1 FROM (VALUES (0)) AS r (x) WHERE x > 0")
                .execute(TestTable.ddl("wrong", TestTable.longs(folder, 4).build()))
                .execute(
                        TestTable.ddl(
                                "unsorted", TestTable.longs(folder, 2).setSortColumns().build()));

        assertThatThrownBy(() -> sql.rows("SELECT * FROM wrong"))
                .hasStackTraceContaining("_bucketing.json: the table was written with 2 buckets");
        assertThatThrownBy(() -> sql.execute("INSERT INTO wrong VALUES (1, 1)"))
                .hasStackTraceContaining("written with 2 buckets");
        assertThatThrownBy(() -> sql.execute("INSERT INTO unsorted VALUES (1, 1)"))
                .hasStackTraceContaining("'sort-columns' = 'k'");
        assertThat(sql.rows("SELECT * FROM unsorted")).isEmpty();
    }

    @Test
    void streamingSqlWritesBoundedInputAndRefusesWhatWouldNeverCommit() throws Exception {
        String ddl = TestTable.ddl("t", TestTable.longs(folder, 2).build());
        Sql streaming =
                Sql.streaming()
                        .set("parallelism.default", "2")
                        .execute(ddl)
                        .execute(
                                "CREATE TABLE endless (k BIGINT, v BIGINT) WITH ('connector' = 'datagen')");

        assertThatThrownBy(() -> streaming.execute("INSERT INTO t SELECT * FROM endless"))
                .hasStackTraceContaining("checkpointing is off");
        streaming
                .execute("INSERT INTO t VALUES (1, 1)")
                .set("execution.checkpointing.interval", "50 ms");
        assertThatThrownBy(() -> streaming.execute("INSERT OVERWRITE t SELECT * FROM endless"))
                .hasStackTraceContaining("unbounded");
        streaming.execute("INSERT OVERWRITE t SELECT k, v + 1 FROM t");

        assertThat(sql.execute(ddl).rows("SELECT * FROM t")).containsExactly(Row.of(1L, 2L));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyRowIsWrittenOnceAcrossFailures(boolean overwrite) throws Exception {
        int count = 120_000;
        BucketTable from = TestTable.longs(folder.resolve("from"), 2).build();
        BucketTable to = overwrite ? from : TestTable.longs(folder.resolve("to"), 3).build();
        TestTable.append(from, TestTable.rows(count, v -> v % 1000));
        FAILURES.set(0);
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(
                                new Configuration()
                                        .set(RestartStrategyOptions.RESTART_STRATEGY, "fixed-delay")
                                        .set(
                                                RestartStrategyOptions
                                                        .RESTART_STRATEGY_FIXED_DELAY_ATTEMPTS,
                                                5)
                                        .set(
                                                RestartStrategyOptions
                                                        .RESTART_STRATEGY_FIXED_DELAY_DELAY,
                                                Duration.ofMillis(50)))
                        .setParallelism(2)
                        .enableCheckpointing(30);
        env.fromSource(SortedBucketSource.of(from), WatermarkStrategy.noWatermarks(), "from")
                .filter(new FailAfterCheckpoint())
                .sinkTo(overwrite ? SortedBucketSink.overwrite(to) : SortedBucketSink.appendTo(to))
                .uid("sink");
        env.execute();

        assertThat(FAILURES).hasValueGreaterThanOrEqualTo(2);
        assertThat(files(to)).allMatch(BucketFile::isOurs).hasSizeGreaterThan(3);
        try (SourceDriver<RowData, ?, ?, Long> driver =
                SourceDriver.start(SortedBucketSource.of(to), 1, row -> row.getLong(1))) {
            assertThat(driver.finishAll().stream().mapToLong(v -> v).sorted().toArray())
                    .isEqualTo(LongStream.range(0, count).toArray());
        }
    }

    private static List<BucketFile> files(BucketTable table) throws IOException {
        return new CommitLog(new TableFolder(table.path())).files();
    }

    private static final class FailAfterCheckpoint
            implements FilterFunction<RowData>, CheckpointListener {
        private static final long serialVersionUID = 1L;

        private int seen;
        private boolean checkpointed;

        @Override
        public boolean filter(RowData row) throws InterruptedException {
            if (FAILURES.get() < 2 && ++seen % 20 == 0) {
                if (checkpointed) {
                    throw new IllegalStateException("failure " + FAILURES.incrementAndGet());
                }
                Thread.sleep(1);
            }
            return true;
        }

        @Override
        public void notifyCheckpointComplete(long checkpointId) {
            checkpointed = seen > 0;
        }
    }
}
