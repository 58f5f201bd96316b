package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.LongToDoubleFunction;
import java.util.stream.IntStream;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Aggregates that readers finish, so that Flink merges nothing. */
class WholeGroupsITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final String COLUMNS = "step INT, lat DOUBLE, x INT, v DOUBLE, f FLOAT";
    private static final String BY_LATITUDE = "SELECT lat, SUM(v) FROM t GROUP BY lat";

    @TempDir Path folder;
    private Path store;
    private final Sql sql = Sql.batch().set("parallelism.default", "2");

    @BeforeEach
    void declareTables() throws IOException {
        store = folder.resolve("a.zarr");
        write(index -> index / 2.0);
        sql.execute(table("t", COLUMNS, store, "scan.parallelism=2").replace("TEMPORARY ", ""))
                .execute(table("plain", COLUMNS, store, "scan.push-down=false"));
    }

    private void write(LongToDoubleFunction latitude) throws IOException {
        TestStore arrays = new TestStore(store);
        arrays.coordinate("lat", 8, latitude);
        for (String name : List.of("v", "f")) {
            arrays.array(name, "step lat x", "<f4", 12, 8, 10)
                    .chunks(3, 2, 5)
                    .write(
                            at ->
                                    at[1] == 3
                                            ? Double.NaN
                                            : (at[0] * 7 + at[1] * 3 + at[2]) % 16 / 8.0);
        }
    }

    private void assertSameAsByRows(String query) {
        assertThat(rounded(sql.rows(query)))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(
                        rounded(sql.rows(query.replace("FROM t", "FROM plain"))));
    }

    /** A variance's last digits depend on the order of the cells. Pi keeps eighths from a tie. */
    private static List<String> rounded(List<Row> rows) {
        return rows.stream()
                .map(
                        row ->
                                IntStream.range(0, row.getArity())
                                        .mapToObj(row::getField)
                                        .map(
                                                field ->
                                                        field instanceof Double number
                                                                ? String.format(
                                                                        Locale.ROOT,
                                                                        "%.6f",
                                                                        number + Math.PI)
                                                                : String.valueOf(field))
                                        .toList()
                                        .toString())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT lat, x, SUM(v), COUNT(*) FROM t GROUP BY lat, x",
                "SELECT step, AVG(f), MIN(f), MAX(v), STDDEV_POP(v), SUM(x), AVG(x) FROM t GROUP BY step",
                "SELECT lat, MOD(step, 5), VAR_SAMP(v), COUNT(v) FROM t WHERE x > 5 GROUP BY lat, MOD(step, 5)",
                "SELECT DISTINCT lat, FLOOR(v) FROM t",
                // The first block's groups form a box, and the next block's overlap it.
                "SELECT lat, MOD(step, 4), SUM(v), COUNT(*) FROM t GROUP BY lat, MOD(step, 4)",
                // The join rules out the first and the last blocks of each stack.
                "SELECT lat, SUM(v * w) FROM t JOIN (VALUES (4, 2), (7, 3), (7, 5)) AS s (k, w) ON step = k GROUP BY lat"
            })
    void readersFinishGroupsAlongUniqueCoordinates(String query) {
        assertThat(sql.explain(query)).contains("wholeGroups").doesNotContain("HashAggregate");
        assertSameAsByRows(query);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT SUM(v) FROM t",
                "SELECT FLOOR(lat / 3), SUM(v) FROM t GROUP BY FLOOR(lat / 3)",
                // Three stacks would leave one of two readers idle for half of the time.
                "SELECT lat, SUM(v) FROM t WHERE lat < 3 GROUP BY lat",
                "SELECT lat, w, SUM(v) FROM t JOIN (VALUES (4, 2), (7, 2)) AS s (k, w) ON step = k GROUP BY lat, w"
            })
    void flinkMergesOtherGroups(String query) {
        assertThat(sql.explain(query)).contains("aggregates=[").doesNotContain("wholeGroups");
        assertSameAsByRows(query);
    }

    @Test
    void aPartOfATimeHasFewGroupsHoweverLongTheSeriesIs() throws IOException {
        Path series = folder.resolve("series.zarr");
        TestStore arrays = new TestStore(series);
        arrays.array("time", "time", "<f8", 2400)
                .attribute("units", "hours since 2020-01-01")
                .write(at -> at[0]);
        arrays.array("v", "time x", "<f4", 2400, 120)
                .chunks(600, 60)
                .write(at -> at[0] % 7 + at[1]);
        String columns = "`time.hour` INT, `time.date` DATE, x INT, v DOUBLE";
        sql.execute("DROP TABLE t")
                .execute("DROP TEMPORARY TABLE plain")
                .execute(table("t", columns, series, "scan.parallelism=2"))
                .execute(table("plain", columns, series, "scan.push-down=false"));
        String byHour = "SELECT `time.hour`, x, AVG(v) FROM t GROUP BY `time.hour`, x";

        assertThat(sql.explain(byHour)).contains("wholeGroups");
        assertSameAsByRows(byHour);
        assertThat(sql.explain(byHour.replace("hour", "date"))).doesNotContain("wholeGroups");
    }

    @Test
    void aCoordinateThatRepeatsDividesNothing() throws IOException {
        write(index -> index % 7);

        assertThat(sql.explain(BY_LATITUDE)).doesNotContain("wholeGroups");
        assertSameAsByRows(BY_LATITUDE);
    }

    @Test
    void aCompiledPlanStaysRightWhenItsCoordinateComesToRepeat() throws Exception {
        sql.execute(
                table("result_", "k INT, squares DOUBLE", folder.resolve("result.zarr"))
                        .replace("TEMPORARY ", ""));
        String query =
                "SELECT 0, SUM(total * total) FROM (" + BY_LATITUDE + ") AS sums (lat, total)";
        String plan = sql.tables().compilePlanSql("INSERT INTO result_ " + query).asJsonString();
        assertThat(plan).contains("whole-groups");
        write(index -> index % 7);

        sql.tables().executePlan(PlanReference.fromJsonString(plan)).await();

        assertThat(sql.row("SELECT * FROM result_"))
                .isEqualTo(sql.row(query.replace("FROM t", "FROM plain")));
    }

    @Test
    void aCoordinateThatComesToRepeatAfterPlanningFailsTheJob() throws Exception {
        StreamExecutionEnvironment job = StreamExecutionEnvironment.getExecutionEnvironment();
        job.setRuntimeMode(RuntimeExecutionMode.BATCH);
        StreamTableEnvironment tables = StreamTableEnvironment.create(job);
        tables.executeSql(table("t", COLUMNS, store, "scan.parallelism=2"));
        DataStream<Row> planned = tables.toDataStream(tables.sqlQuery(BY_LATITUDE));
        write(index -> index % 7);

        assertThatThrownBy(() -> planned.executeAndCollect(100))
                .hasStackTraceContaining("since the query was planned");
    }
}
