package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What is pushed, what is not, and that either is right. */
class AggregateITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final int STEPS = 40;
    private static final int WIDTH = 3000;

    @TempDir static Path folder;

    private final ObservedFiles files = ObservedFiles.in(folder);
    private final Sql sql =
            Sql.batch()
                    .set("parallelism.default", "2")
                    .execute(table("t", "step INT, x INT, v FLOAT, id INT", files.path()));

    private static float value(long step, long x) {
        return (float) (280 + 20 * Math.sin(step * 7919.0 + x));
    }

    @BeforeAll
    static void writeStore() throws IOException {
        TestStore store = new TestStore(folder);
        store.array("v", "step x", "<f4", STEPS, WIDTH)
                .chunks(7, 1100)
                .write(at -> value(at[0], at[1]));
        store.array("id", "step x", "<i4", STEPS, WIDTH)
                .chunks(7, 1100)
                .write(at -> at[0] * WIDTH + at[1]);
    }

    @AfterEach
    void stopObserving() {
        files.close();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "SELECT AVG(id) FROM t WHERE v > 290 GROUP BY x / 2 | where=[>(v, 290)], aggregates=[AVG(CAST(id AS BIGINT))], groupBy=[/(x, 2)]",
                "SELECT SUM(id * x), MAX(v) FROM t | aggregates=[SUM(*(id, x)), MAX(v)], groupBy=[]",
                "SELECT COUNT(*) FROM t GROUP BY id | aggregates=[COUNT(*)], groupBy=[id]",
                "SELECT x FROM t ORDER BY v DESC LIMIT 3 OFFSET 1 | top=[4], select=[x, v]",
                "SELECT SUM(CAST(v AS DECIMAL(30, 2))) FROM t WHERE v > 290 | where=[>(v, 290)], select=",
                "SELECT COUNT(*) FROM t WHERE v > RAND() | ",
                "SELECT COUNT(*) FROM (SELECT v FROM t LIMIT 5) | "
            })
    void explainShowsWhatIsPushed(String query, String pushed) {
        if (pushed == null) {
            assertThat(sql.explain(query)).doesNotContain("on blocks");
        } else {
            assertThat(sql.explain(query)).contains(pushed);
        }
    }

    /** Step 0 is complete, 1 has a NaN, 2 the fill value, 3 an infinity, and 4 one of each sign. */
    @ParameterizedTest
    @CsvSource({"FLOAT, NaN, -9919", "DOUBLE, NaN, -9919", "FLOAT, -9999, 80", "DOUBLE, -9999, 80"})
    void sumsOfStoredFloatsLeaveOutJustTheMissingCells(
            String type, double fill, double sumWithFill, @TempDir Path store) throws IOException {
        double infinity = Double.POSITIVE_INFINITY;
        double[] odd = {2, Double.NaN, -9999, infinity, -infinity};
        new TestStore(store)
                .array("v", "step x", "<f4", odd.length, 41)
                .chunks(1, 41)
                .metadata("fill_value", Double.isNaN(fill) ? "NaN" : fill)
                .write(
                        at ->
                                at[1] == 40
                                        ? odd[(int) at[0]]
                                        : at[0] == 4 && at[1] == 0 ? infinity : 2);
        sql.execute(table("gaps", "step INT, v " + type, store));

        // One query for each step, so that no step is decoded because of the one before.
        assertThat(
                        IntStream.range(0, odd.length)
                                .mapToObj(
                                        step ->
                                                sql.row(
                                                        "SELECT SUM(CAST(v AS DOUBLE)), COUNT(v), COUNT(*) FROM gaps WHERE step = "
                                                                + step)))
                .containsExactly(
                        Row.of(82.0, 41L, 41L),
                        Row.of(80.0, 40L, 41L),
                        Row.of(sumWithFill, Double.isNaN(fill) ? 41L : 40L, 41L),
                        Row.of(infinity, 41L, 41L),
                        Row.of(Double.NaN, 41L, 41L));
    }

    @Test
    void floatSumsAreCloseToTheExactOneThoughAReaderFailsInMidScan() {
        BigDecimal exact = BigDecimal.ZERO;
        for (int cell = 0; cell < STEPS * WIDTH; cell++) {
            exact = exact.add(new BigDecimal(value(cell / WIDTH, cell % WIDTH)));
        }
        AtomicInteger chunks = new AtomicInteger();
        files.onOpen(
                file -> {
                    if (file.matches("v/\\d.*") && chunks.incrementAndGet() == 14) {
                        throw new IOException("a planned failure");
                    }
                });
        sql.set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.delay", "10ms");

        Row row =
                sql.row(
                        "SELECT SUM(CAST(v AS DOUBLE)), SUM(v), COUNT(v) FROM t /*+ OPTIONS('scan.memory-budget' = '1kb') */");

        assertThat(chunks).as("18 chunks, and some again").hasValueGreaterThan(19);
        assertThat(row.<Double>getFieldAs(0))
                .isCloseTo(exact.doubleValue(), Percentage.withPercentage(1e-11));
        assertThat(row.<Float>getFieldAs(1)).isEqualTo(exact.floatValue());
        assertThat(row.<Long>getFieldAs(2)).isEqualTo(STEPS * WIDTH);
    }

    @Test
    void anExpressionFailsOnlyOnCellsThatTheFilterAccepts() {
        assertThat(
                        sql.rows(
                                "SELECT 4 / x, COUNT(*) FROM t WHERE id > 0 AND MOD(id, 3000) BETWEEN 1 AND 2 GROUP BY 4 / x"))
                .containsExactlyInAnyOrder(Row.of(4, (long) STEPS), Row.of(2, (long) STEPS));
        assertThatThrownBy(() -> sql.rows("SELECT 4 / x, COUNT(*) FROM t GROUP BY 4 / x"))
                .hasStackTraceContaining("by zero");
    }

    @Test
    void scansOfOneTableKeepTheirOwnAggregatesAndEqualOnesAreComputedOnce() {
        assertThat(
                        sql.row(
                                "WITH means AS (SELECT step, AVG(CAST(id AS DOUBLE)) AS mean FROM t GROUP BY step)"
                                        + " SELECT step, (SELECT COUNT(*) FROM t WHERE id < 10), (SELECT COUNT(*) FROM t WHERE id < 20), (SELECT SUM(id * 2) FROM t WHERE id < 3)"
                                        + " FROM means WHERE mean = (SELECT MAX(mean) FROM means)"))
                .isEqualTo(Row.of(STEPS - 1, 10L, 20L, 6));
    }

    @Test
    void floatsAndIntegersAreSummedInSixtyFourBitsByRowsToo() {
        double mean =
                IntStream.range(0, STEPS * WIDTH)
                        .mapToDouble(cell -> value(cell / WIDTH, cell % WIDTH))
                        .average()
                        .orElseThrow();
        String byRows = " FROM t /*+ OPTIONS('scan.push-down' = 'false') */";

        Row row = sql.row("SELECT AVG(v), SUM(v), AVG(id), STDDEV_POP(v)" + byRows);
        Row running =
                sql.row(
                        "SELECT MAX(total) FROM (SELECT SUM(v) OVER (ORDER BY id) AS total"
                                + byRows
                                + ")");

        assertThat(row.<Float>getFieldAs(0)).isEqualTo((float) mean);
        assertThat(row.<Float>getFieldAs(1))
                .isEqualTo((float) (mean * STEPS * WIDTH))
                .isEqualTo(running.getField(0));
        assertThat(row.<Integer>getFieldAs(2)).isEqualTo((STEPS * WIDTH - 1) / 2);
    }

    @Test
    void aVarianceKeepsItsDigitsBesideAFarLargerMean() {
        assertThat(
                        sql.row(
                                        "SELECT VAR_POP(1E12 + MOD(id, 4) / 2E0) FROM t /*+ OPTIONS('scan.memory-budget' = '1b') */")
                                .<Double>getFieldAs(0))
                .isCloseTo(0.3125, Percentage.withPercentage(1e-5));
    }
}
