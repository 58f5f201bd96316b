package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.Seeds;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;

/** Random stores and random aggregates: push-down changes how they are computed, never what. */
class AggregatePropertyITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final int QUERIES_PER_STORE = 6;
    private static final double FILL = -999;

    @TempDir Path folder;

    private Random random = new Random(0);

    static LongStream seeds() {
        return Seeds.stream(8).asLongStream();
    }

    /** Every float is a multiple of 1/8, so that any sum in doubles is exact, in any order. */
    private void writeStore(Path path) throws IOException {
        long[] shape = {1 + random.nextInt(9), 1 + random.nextInt(8), 1 + random.nextInt(30)};
        TestStore store = new TestStore(path);
        store.array("time", "time", "<i4", shape[0])
                .attribute("units", "hours since 2021-01-30")
                .write(at -> at[0] * 18);
        store.array("lat", "lat", "<f4", shape[1])
                .write(at -> pick(-10.5, 0.0, 0.1, 0.75, 10.1, 10.5, 40.1, Double.NaN));
        store.array("area", "lat x", "<f8", shape[1], shape[2])
                .chunks(chunks(2))
                .write(at -> random.nextInt(3));
        double odd = pick(0.0, 0.02, 0.3);
        store.array("f", "time lat x", "<f4", shape)
                .chunks(chunks(3))
                .attribute("_FillValue", pick(FILL, 0.0, Double.NaN))
                .attribute("coordinates", "area")
                .write(
                        at ->
                                random.nextDouble() < odd
                                        ? pick(
                                                Double.NaN,
                                                FILL,
                                                FILL,
                                                -0.0,
                                                pick(
                                                        Double.POSITIVE_INFINITY,
                                                        Double.NEGATIVE_INFINITY,
                                                        0.0))
                                        : random.nextInt(-40, 40) / 8.0);
        store.array("p", "time lat x", "<i2", shape)
                .chunks(chunks(3))
                .attribute("_FillValue", FILL)
                .attribute("scale_factor", pick(0.25, -0.5))
                .attribute("add_offset", 1.5)
                .write(at -> random.nextDouble() < odd ? FILL : random.nextInt(-20, 20));
        store.array("i", "x time lat", "<i4", shape[2], shape[0], shape[1])
                .chunks(chunks(3))
                .attribute("_FillValue", FILL)
                .write(at -> random.nextDouble() < odd ? FILL : random.nextInt(-5, 6));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void givesTheSameAnswers(long seed) throws IOException {
        random = new Random(seed * 104_729 + 17);
        for (int store = pick(1, 1, 3); store > 0; store--) {
            writeStore(folder.resolve(store + ".zarr"));
        }
        String columns =
                "`time` TIMESTAMP(3), `time.hour` INT, x INT, area DOUBLE, p DOUBLE, src STRING METADATA FROM 'file.path' VIRTUAL, lat "
                        + pick("FLOAT", "DOUBLE")
                        + ", f "
                        + pick("FLOAT", "DOUBLE")
                        + ", i "
                        + pick("SMALLINT", "INT", "BIGINT", "DOUBLE");
        Sql sql =
                Sql.batch()
                        .set("parallelism.default", "1")
                        .execute(
                                table(
                                        "pushed",
                                        columns,
                                        folder,
                                        "scan.memory-budget=" + pick("1b", "64mb"),
                                        "scan.parallelism=" + pick(1, 2)))
                        .execute(table("plain", columns, folder, "scan.push-down=false"));
        List<String> queries =
                Stream.concat(
                                IntStream.range(0, QUERIES_PER_STORE).mapToObj(this::query),
                                kernelQueries())
                        .toList();
        String all = String.join(" UNION ALL ", queries);

        assertThat(
                        sql.explain(all.replace("@", "pushed"))
                                .lines()
                                .dropWhile(line -> !line.equals("== Optimized Physical Plan ==")))
                .filteredOn(
                        line -> line.contains("TableSourceScan") && !line.contains("aggregates=["))
                .as("scans by rows in %s", all)
                .isEmpty();
        List<Row> pushed = sql.rows(all.replace("@", "pushed"));
        List<Row> plain = sql.rows(all.replace("@", "plain"));
        for (int query = 0; query < queries.size(); query++) {
            assertThat(rowsOf(query, pushed))
                    .as("%s over %s", queries.get(query), columns)
                    .containsExactlyInAnyOrderElementsOf(rowsOf(query, plain));
        }
    }

    /** Which of two equal zeros is the minimum depends on the order of the rows, in Flink too. */
    private static List<String> rowsOf(int query, List<Row> rows) {
        return rows.stream()
                .filter(row -> Objects.equals(row.getField(0), query))
                .map(row -> row.toString().replaceAll("-0\\.0\\b", "0.0"))
                .toList();
    }

    /** Shapes that have kernels of their own, which chance would seldom hit. */
    private Stream<String> kernelQueries() {
        String count = "CAST(COUNT(*) AS STRING)";
        return Stream.of(
                "SELECT "
                        + QUERIES_PER_STORE
                        + ", CAST(x AS STRING), CAST(SUM(f) AS STRING), CAST(COUNT(f) AS STRING), CAST(MAX(p) AS STRING), "
                        + count
                        + " FROM @ GROUP BY x",
                "SELECT "
                        + (QUERIES_PER_STORE + 1)
                        + ", '', '', '', '', "
                        + count
                        + " FROM @ WHERE f"
                        + pick(" > ", " <= ", " <> ")
                        + number());
    }

    private String query(int number) {
        List<String> keys =
                Stream.generate(
                                () ->
                                        pick(
                                                "`time`",
                                                "lat",
                                                "x",
                                                "x",
                                                "`time.hour`",
                                                "area",
                                                "src",
                                                "FLOOR(lat)",
                                                "EXTRACT(MONTH FROM `time`)",
                                                "CAST(`time` AS DATE)",
                                                "x / 4",
                                                "MOD(x, 3)",
                                                "lat > 0",
                                                "FLOOR(lat) + x"))
                        .limit(random.nextInt(4))
                        .distinct()
                        .toList();
        String filter =
                pick(
                        "TRUE",
                        "TRUE",
                        filter(2),
                        filter(2),
                        filter(1),
                        "x = 0 AND " + filter(0),
                        "`time.hour` = 18");
        String label =
                Stream.concat(
                                Stream.of("''"),
                                keys.stream()
                                        .map(key -> "COALESCE(CAST(" + key + " AS STRING), '?')"))
                        .collect(Collectors.joining(" || ' ' || "));
        String aggregates =
                Stream.generate(() -> "CAST(" + aggregate() + " AS STRING)")
                        .limit(4)
                        .collect(Collectors.joining(", "));
        return "SELECT "
                + number
                + ", "
                + label
                + ", "
                + aggregates
                + " FROM @ WHERE "
                + filter
                + (keys.isEmpty() ? "" : " GROUP BY " + String.join(", ", keys));
    }

    private String aggregate() {
        String value =
                pick(
                        "f",
                        "f",
                        "p",
                        "p",
                        "i",
                        "x",
                        "area",
                        "CAST(f AS DOUBLE)",
                        "CAST(i AS DOUBLE)",
                        "CAST(x AS BIGINT)");
        String function = pick("SUM", "AVG", "MIN", "MAX", "COUNT");
        return switch (random.nextInt(8)) {
            case 0 -> "COUNT(*)";
            case 1 -> "COUNT(CASE WHEN " + filter(1) + " THEN 1 END)";
            case 2 -> function + "(" + value + ") FILTER (WHERE " + filter(0) + ")";
            default -> function + "(" + value + ")";
        };
    }

    private String filter(int depth) {
        if (depth > 0 && random.nextInt(3) > 0) {
            return pick("(", "(", "NOT (")
                    + filter(depth - 1)
                    + pick(" AND ", " OR ", " OR ")
                    + filter(depth - 1)
                    + ")";
        }
        String operand =
                pick(
                        "f",
                        "f",
                        "f",
                        "p",
                        "i",
                        "lat",
                        "x",
                        "area",
                        "CAST(f AS DOUBLE)",
                        "CAST(i AS FLOAT)",
                        "ABS(p)",
                        "f - p");
        String comparison = pick(" = ", " <> ", " < ", " <= ", " > ", " >= ");
        return switch (random.nextInt(8)) {
            case 0 -> operand + pick(" BETWEEN ", " NOT BETWEEN ") + "-2 AND " + number();
            case 1 ->
                    operand
                            + pick(" IN (", " NOT IN (")
                            + number()
                            + ", "
                            + number()
                            + ", "
                            + number()
                            + ")";
            case 2 -> operand + pick(" IS NULL", " IS NOT NULL");
            case 3 -> number() + comparison + operand;
            default -> operand + comparison + number();
        };
    }

    private String number() {
        String value =
                pick(
                        "0.0",
                        "0.0",
                        "0.1",
                        "1.0",
                        "1.5",
                        "-0.125",
                        "2.0",
                        "3.00000001",
                        "10.1",
                        "-999.0",
                        "100000.0");
        return pick(
                value,
                value + "E0",
                value.substring(0, value.indexOf('.')),
                "CAST(" + value + " AS FLOAT)");
    }

    private int[] chunks(int rank) {
        return random.ints(rank, 2, 14).toArray();
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
