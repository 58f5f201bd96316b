package io.chunkwise.ndarray.table;

import io.chunkwise.ndarray.TestStore;
import io.chunkwise.testing.ObservedFiles;
import io.chunkwise.testing.Seeds;
import io.chunkwise.testing.Sql;
import io.chunkwise.testing.TestCluster;

import org.apache.flink.test.junit5.MiniClusterExtension;
import org.apache.flink.types.Row;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.DoubleSupplier;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;

/** Random expressions, groupings and joins give on blocks what Flink gives by rows. */
class BlockPropertyITCase {
    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final double FILL = -999;
    private static final String A =
            "`time` TIMESTAMP(3), `time.hour` INT, lat DOUBLE, x INT, f FLOAT, d DOUBLE, i INT, s SMALLINT, l BIGINT";

    /** It has repeated keys, keys that match nothing, and NULLs. */
    private static final String PLACES =
            "CREATE TEMPORARY VIEW places (name, lat, x, h, low, high) AS SELECT name, CAST(lat AS DOUBLE), x, h, low, high FROM (VALUES"
                    + " ('one', 1.5, 2, 0, -1, 2), ('two', 1.5, 2, 6, 0, 0), ('two', 0.5, 0, 6, 1, 9), ('far', 77.0, 1, 5, 70, 80),"
                    + " (CAST(NULL AS STRING), 0.0, 3, 12, 2, 1), ('lost', NULLIF(1.0, 1.0), NULLIF(1, 1), NULLIF(1, 1), NULLIF(1, 1), 3), ('six', 2.0, 1, 18, -5, 1)) AS v (name, lat, x, h, low, high)";

    @TempDir Path folder;

    private Random random = new Random(0);
    private boolean repeatsKeys;

    static LongStream seeds() {
        return Seeds.stream(2).asLongStream();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void expressions(long seed) throws IOException {
        Sql sql = session(seed);
        for (int query = 0; query < 3; query++) {
            String fields =
                    Stream.generate(() -> random.nextInt(4) == 0 ? truth(2) : number(3))
                            .limit(16)
                            .collect(Collectors.joining(", "));
            String text =
                    "SELECT `time`, lat, x, "
                            + fields
                            + " FROM a@ WHERE "
                            + (query == 0 ? "TRUE" : "x = 0 OR " + truth(2));
            assertThat(texts(sql.rows(onBlocks(text)), Object::toString))
                    .as(text)
                    .isEqualTo(texts(sql.rows(byRows(text)), Object::toString));
        }
    }

    /** The values come from a coordinate, so none is NULL, and comparisons take their fast path. */
    @Test
    void formulasAndCountsOfExtremeValues() throws IOException {
        Sql sql = session(0);
        String values =
                "(SELECT x, lat, CASE x WHEN 0 THEN -1.7976931348623157E308 WHEN 1 THEN -0E0 ELSE 1E0 END * (CASE WHEN lat > 0 THEN 2E0 ELSE 1E0 END) AS v FROM a@)";
        String longFormula =
                IntStream.range(0, 30)
                        .mapToObj(term -> "(lat - x * " + term + "E0)")
                        .collect(Collectors.joining(" * 0.5E0 + "));
        List<String> queries = new ArrayList<>();
        queries.add(
                "SELECT v, SQRT(v), LEAST(SQRT(v), v), LEAST(v, SQRT(v)), "
                        + longFormula
                        + " FROM "
                        + values);
        for (String test :
                List.of(
                        "SQRT(v) < 1E0",
                        "SQRT(v) <= 1E0",
                        "SQRT(v) > 1.0",
                        "SQRT(v) >= 1.0",
                        "SQRT(v) > 1E0",
                        "SQRT(v) >= 1E0",
                        "SQRT(v) <= 0E0",
                        "SQRT(v) < v")) {
            queries.add("SELECT COUNT(*) FROM " + values + " WHERE " + test);
        }
        for (String query : queries) {
            assertThat(texts(sql.rows(onBlocks(query)), Object::toString))
                    .as(query)
                    .isEqualTo(texts(sql.rows(byRows(query)), Object::toString));
        }
        assertThat(sql.rows(onBlocks("SELECT DISTINCT CAST(v AS STRING) FROM " + values)))
                .contains(Row.of("-Infinity"), Row.of("-1.7976931348623157E308"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " DESC"})
    void aComputedNanSortsAfterAllNumbers(String direction) throws IOException {
        Sql sql = session(0);
        for (String roots :
                List.of(
                        "SELECT SQRT(f) AS r FROM a@ WHERE f IS NOT NULL",
                        "SELECT CAST(SQRT(SUM(f)) AS FLOAT) AS r FROM a@ WHERE f IS NOT NULL GROUP BY `time`, x")) {
            // Java's own order of floats has NaN last.
            Comparator<Double> order =
                    direction.isEmpty() ? Comparator.naturalOrder() : Comparator.reverseOrder();
            List<Double> sorted = numbers(sql.rows(byRows(roots))).stream().sorted(order).toList();
            assertThat(sorted).contains(Double.NaN);
            int nans = Collections.frequency(sorted, Double.NaN);
            for (int limit : List.of(3, nans + 2)) {
                String query = roots + " ORDER BY r" + direction + " LIMIT " + limit;
                assertThat(numbers(sql.rows(onBlocks(query))))
                        .as(query)
                        .isEqualTo(sorted.subList(0, limit));
                assertThat(numbers(sql.rows(byRows(query))))
                        .as(query)
                        .isEqualTo(sorted.subList(0, limit));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void bothZerosAreOneGroup(String pushDown) throws IOException {
        double[] values = {-0.5, 0.0, -0.0, 1, Double.NaN};
        new TestStore(folder)
                .array("v", "x", "<f4", values.length)
                .chunks(1)
                .write(at -> values[(int) at[0]]);
        Sql sql =
                Sql.batch()
                        .set("parallelism.default", "1")
                        .execute(
                                table(
                                        "t",
                                        "v FLOAT",
                                        folder.toString(),
                                        "scan.push-down=" + pushDown));

        assertThat(sql.rows("SELECT CEIL(v), COUNT(*) FROM t GROUP BY CEIL(v)"))
                .containsExactlyInAnyOrder(Row.of(0f, 3L), Row.of(1f, 1L), Row.of(null, 1L));
        assertThat(sql.rows("SELECT DISTINCT v FROM t WHERE ABS(v) < 0.25"))
                .containsExactly(Row.of(0f));
        assertThat(sql.row("SELECT COUNT(DISTINCT v), COUNT(*) FROM t")).isEqualTo(Row.of(3L, 5L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void bothZerosCompareAlike(String pushDown) throws IOException {
        double[] values = {-1, -0.0, 0.0, 1, Double.NaN};
        TestStore store = new TestStore(folder);
        store.coordinate("lat", values.length, index -> -(1.0 - index));
        store.array("v", "lat", "<f4", values.length).chunks(1).write(at -> values[(int) at[0]]);
        Sql sql =
                Sql.batch()
                        .execute(
                                table(
                                        "t",
                                        "lat DOUBLE, v FLOAT",
                                        folder,
                                        "scan.push-down=" + pushDown));
        Map<String, Long> matches =
                Map.of(
                        "v IN (0, 1)", 3L,
                        "v NOT IN (0, 1)", 1L,
                        "v >= 0.0", 3L,
                        "0.0 > v", 1L,
                        "v > 0.0", 1L,
                        "v BETWEEN 0.0 AND 0.5", 2L,
                        "CEIL(v / 2) IN (0, 7)", 3L,
                        "lat = 0 OR lat = 1", 2L,
                        "lat <> 0 AND lat <> 1", 3L,
                        "lat >= 0.0", 4L);

        matches.forEach(
                (test, count) ->
                        assertThat(sql.row("SELECT COUNT(*) FROM t WHERE " + test))
                                .as(test)
                                .isEqualTo(Row.of(count)));
        assertThat(sql.rows("SELECT v IN (0, 7), v < 0.0, v = 0.0 FROM t WHERE lat = 0"))
                .containsExactly(Row.of(true, false, true));
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void bothZerosAreOneJoinKey(String pushDown) throws IOException {
        Sql sql = Sql.batch().set("parallelism.default", "2");
        for (String name : List.of("plus", "minus")) {
            TestStore store = new TestStore(folder.resolve(name));
            store.coordinate("lat", 3, index -> name.equals("plus") ? index - 1 : -(index - 1.0));
            store.array("v", "lat", "<i4", 3).write(at -> at[0]);
            sql.execute(
                    table(
                            name + "_",
                            "lat DOUBLE, v INT",
                            folder.resolve(name),
                            "scan.push-down=" + pushDown));
        }
        String points = " (VALUES (-0.5E0), (7E0)) AS s (y)";

        for (String hint : List.of("", "/*+ SHUFFLE_HASH(m) */ ")) {
            assertThat(
                            sql.rows(
                                    "SELECT "
                                            + hint
                                            + "m.v, p.v FROM plus_ p JOIN minus_ m ON p.lat = m.lat"))
                    .containsExactlyInAnyOrder(Row.of(2, 0), Row.of(1, 1), Row.of(0, 2));
        }
        assertThat(sql.rows("SELECT v FROM plus_ JOIN" + points + " ON lat = CEIL(y)"))
                .containsExactly(Row.of(1));
        assertThat(sql.rows("SELECT v FROM minus_ JOIN" + points + " ON lat = FLOOR(ABS(y))"))
                .containsExactly(Row.of(1));
        assertThat(
                        sql.rows(
                                "SELECT v FROM plus_ p WHERE NOT EXISTS (SELECT 1 FROM minus_ m WHERE m.lat = p.lat AND m.v > 0)"))
                .containsExactly(Row.of(2));
        assertThat(sql.rows("SELECT p.v, m.v FROM plus_ p FULL JOIN minus_ m ON p.lat = m.lat"))
                .containsExactlyInAnyOrder(Row.of(0, 2), Row.of(1, 1), Row.of(2, 0));
        assertThat(sql.rows("SELECT lat FROM plus_ INTERSECT SELECT lat FROM minus_")).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void anExtremeSkipsANanThatComesFirst(String pushDown) throws IOException {
        double[] values = {-1, 4, -1, 9, -1};
        new TestStore(folder)
                .array("v", "x", "<f8", values.length)
                .chunks(1)
                .write(at -> values[(int) at[0]]);
        // With no room for partial results, the reader emits one for each chunk.
        Sql sql =
                Sql.batch()
                        .set("parallelism.default", "1")
                        .execute(
                                table(
                                        "t",
                                        "v DOUBLE",
                                        folder.toString(),
                                        "scan.memory-budget=1b",
                                        "scan.push-down=" + pushDown));

        assertThat(
                        sql.rows(
                                "SELECT MIN(SQRT(v)), MAX(CAST(SQRT(v) AS FLOAT)), MAX(SQRT(-ABS(v))) FROM t"))
                .containsExactly(Row.of(2.0, 3.0f, Double.NaN));
        assertThat(sql.row("SELECT MAX(SQRT(v)) FILTER (WHERE v < 9), COUNT(DISTINCT v) FROM t"))
                .isEqualTo(Row.of(2.0, 3L));
        assertThat(sql.rows("SELECT v < 9, MAX(SQRT(v)) FROM t GROUP BY ROLLUP (v < 9)"))
                .containsExactlyInAnyOrder(
                        Row.of(true, 2.0), Row.of(false, 3.0), Row.of(null, 3.0));
    }

    private static List<Double> numbers(List<Row> rows) {
        return rows.stream().map(row -> row.<Number>getFieldAs(0).doubleValue()).toList();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void groupingsAndTops(long seed) throws IOException {
        Sql sql = session(seed);
        List<String> queries = new ArrayList<>();
        for (int query = 0; query < 5; query++) {
            String key =
                    pick(
                            "FLOOR(f)",
                            "MOD(i, 3)",
                            "SIGN(d) + x",
                            "CAST(s AS STRING)",
                            "f > 0",
                            "`time`",
                            "lat",
                            "x");
            String value =
                    pick(
                            "GREATEST(f, lat)",
                            "f * x",
                            "s + x",
                            "ABS(f - 1)",
                            "NULLIF(s, 1)",
                            "COALESCE(f, 2)");
            queries.add(
                    "SELECT CAST("
                            + key
                            + " AS STRING), CAST(SUM("
                            + value
                            + ") AS DOUBLE), CAST("
                            + pick("MIN", "MAX", "AVG")
                            + "("
                            + value
                            + ") AS DOUBLE), "
                            + pick("STDDEV_POP", "STDDEV_SAMP", "VAR_POP", "VAR_SAMP")
                            + "(CAST("
                            + value
                            + " AS DOUBLE)) FROM a@ WHERE "
                            + pick("TRUE", "x = 0 OR " + truth(1))
                            + " GROUP BY "
                            + key
                            + pick("", ", lat", ", `time.hour`, x"));
        }
        for (int query = 0; query < 3; query++) {
            String key = pick("f", "s", "l", "f * x", "`time`");
            String direction = pick("", " DESC", " NULLS LAST", " DESC NULLS FIRST");
            boolean more = random.nextBoolean();
            queries.add(
                    "SELECT CAST(k AS STRING), CAST("
                            + (more ? "x" : "0")
                            + " AS DOUBLE), 0E0, 0E0 FROM (SELECT "
                            + key
                            + " AS k, x FROM a@ ORDER BY k"
                            + direction
                            + (more ? ", x" : "")
                            + " LIMIT "
                            + (1 + random.nextInt(20))
                            + pick("", " OFFSET 3")
                            + ")");
        }
        assertSameOnBlocks(sql, queries);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void joins(long seed) throws IOException {
        Sql sql = session(seed);
        List<String> queries = new ArrayList<>();
        for (int query = 0; query < 8; query++) {
            String[] other =
                    pick(
                            new String[] {
                                "b@ AS o",
                                "o.v",
                                "a.`time` = o.`time` AND a.lat = o.lat AND a.x = o.x"
                            },
                            new String[] {
                                "b@ AS o",
                                "o.v + o.x",
                                "a.`time` + INTERVAL '6' HOUR = o.`time` AND a.lat = o.lat AND MOD(a.x, 3) = o.x"
                            },
                            new String[] {
                                "(SELECT lat, x, COALESCE(w, 7) AS w FROM map@ WHERE x <> 1) AS o",
                                "o.w",
                                "a.lat = o.lat AND a.x = o.x"
                            },
                            new String[] {
                                "a@ AS o",
                                "o.s",
                                "a.`time` = o.`time` AND a.lat = o.lat AND a.x + 1 = o.x"
                            },
                            new String[] {
                                "places AS o", "CHAR_LENGTH(o.name)", "a.lat = o.lat AND a.x = o.x"
                            },
                            new String[] {
                                "places AS o", "o.low", pick("a.`time.hour` = o.h", "a.i = o.x")
                            },
                            new String[] {
                                "places AS o",
                                "o.h",
                                "a.lat BETWEEN o.low AND o.high AND a.x >= o.x"
                            },
                            new String[] {
                                "(SELECT x, SUM(f) AS total FROM a@ GROUP BY x) AS o",
                                "o.total",
                                "a.x = o.x"
                            });
            String condition =
                    other[2] + pick("", "", " AND a.f < " + other[1], " AND " + other[1] + " > 0");
            String value = other[1];
            String from =
                    switch (random.nextInt(6)) {
                        case 0 -> {
                            value = "a.s";
                            yield "a@ AS a WHERE "
                                    + pick("", "NOT ")
                                    + "EXISTS (SELECT 1 FROM "
                                    + other[0]
                                    + " WHERE "
                                    + condition
                                    + ")";
                        }
                        case 1 ->
                                other[0]
                                        + pick(" JOIN", " RIGHT JOIN")
                                        + " a@ AS a ON "
                                        + condition;
                        default ->
                                "a@ AS a"
                                        + pick(" JOIN ", " LEFT JOIN ")
                                        + other[0]
                                        + " ON "
                                        + condition
                                        + pick(
                                                "",
                                                "",
                                                " LEFT JOIN places AS p ON p.x = a.x",
                                                " JOIN map@ AS m ON m.x = a.x AND m.lat = a.lat")
                                        + pick("", " WHERE a.s <> 2");
                    };
            String key = pick("a.lat", "a.x", "a.`time`", value);
            queries.add(
                    random.nextBoolean()
                            ? "SELECT CAST(a.`time` AS STRING), a.lat * 100 + a.x, CAST(a.f AS DOUBLE), CAST("
                                    + value
                                    + " AS DOUBLE) FROM "
                                    + from
                            : "SELECT CAST("
                                    + key
                                    + " AS STRING), CAST(COUNT(*) AS DOUBLE), CAST(SUM(a.f * "
                                    + value
                                    + ") AS DOUBLE), CAST(MAX("
                                    + value
                                    + ") AS DOUBLE) FROM "
                                    + from
                                    + " GROUP BY "
                                    + key);
        }
        assertSameOnBlocks(sql, queries);
    }

    /** Runs the queries as one job, in which a reader fails, and again by rows. */
    private void assertSameOnBlocks(Sql sql, List<String> queries) {
        String all =
                IntStream.range(0, queries.size())
                        .mapToObj(
                                query ->
                                        "SELECT " + query + ", * FROM (" + queries.get(query) + ")")
                        .collect(Collectors.joining(" UNION ALL "));
        List<Row> plain = sql.rows(byRows(all));
        String plan = sql.explain(onBlocks(all));
        assertThat(
                        plan.substring(plan.indexOf("== Optimized Physical Plan =="))
                                .lines()
                                .filter(line -> line.contains("Join("))
                                .toList())
                .as("joins by rows in %s", all)
                .isEmpty();
        List<Row> pushed;
        AtomicInteger chunks = new AtomicInteger();
        try (ObservedFiles files = ObservedFiles.in(folder)) {
            files.onOpen(
                    file -> {
                        if (file.matches(".*/f/\\d.*") && chunks.incrementAndGet() == 2) {
                            throw new IOException("a planned failure");
                        }
                    });
            pushed = sql.rows(onBlocks(all));
        }
        assertThat(chunks).hasValueGreaterThan(2);
        for (int query = 0; query < queries.size(); query++) {
            assertThat(rowsOf(query, pushed))
                    .as(queries.get(query))
                    .isEqualTo(rowsOf(query, plain));
        }
    }

    private static String onBlocks(String query) {
        return query.replace("@", "_blocks");
    }

    private static String byRows(String query) {
        return query.replace("@", "_rows");
    }

    /**
     * A variance's last digits depend on the order of the cells. The offset keeps eighths from
     * rounding either way.
     */
    private static List<String> rowsOf(int query, List<Row> rows) {
        return texts(
                rows.stream().filter(row -> Objects.equals(row.getField(0), query)).toList(),
                field ->
                        field instanceof Double number
                                ? String.format(Locale.ROOT, "%.6f", number + Math.PI)
                                : field.toString());
    }

    private static List<String> texts(List<Row> rows, Function<Object, String> text) {
        return rows.stream()
                .map(
                        row ->
                                IntStream.range(0, row.getArity())
                                        .mapToObj(row::getField)
                                        .map(field -> field == null ? "NULL" : text.apply(field))
                                        .toList()
                                        .toString())
                .sorted()
                .toList();
    }

    private String number(int depth) {
        if (depth == 0) {
            return pick("f", "f", "d", "d", "i", "s", "l", "lat", "x");
        }
        String one = number(depth - 1);
        String other =
                random.nextBoolean()
                        ? number(random.nextInt(depth))
                        : pick("2", "0E0", "-3", "2147483647", "CAST(0.1 AS FLOAT)", "1E300");
        return switch (random.nextInt(12)) {
            case 0, 1, 2 -> "(" + one + pick(" + ", " - ", " * ") + other + ")";
            case 3 ->
                    pick(
                            "(" + one + " / NULLIF(" + integer() + ", 0))",
                            "(d / " + one + ")",
                            "(f" + pick(" * ", " / ", " - ") + pick("0.1", "291.15", "0.0") + ")");
            case 4 ->
                    "CASE WHEN i <> 0 THEN "
                            + pick("MOD(" + integer() + ", i)", integer() + " / i")
                            + " END";
            case 5 -> pick("ABS", "-", "FLOOR", "CEIL", "SIGN") + "(" + one + ")";
            case 6 ->
                    pick(
                                    "SQRT", "EXP", "LN", "LOG2", "LOG10", "SIN", "COS", "TAN",
                                    "COT", "ASIN", "ACOS", "ATAN", "SINH", "COSH", "TANH",
                                    "DEGREES", "RADIANS")
                            + "("
                            + one
                            + ")";
            case 7 ->
                    pick("GREATEST", "LEAST", "COALESCE", "NULLIF", "POWER", "ATAN2")
                            + "("
                            + one
                            + ", "
                            + other
                            + ")";
            case 8 ->
                    "CAST("
                            + one
                            + " AS "
                            + pick("TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE")
                            + ")";
            case 9 ->
                    "CASE WHEN "
                            + truth(depth - 1)
                            + " THEN "
                            + one
                            + pick("", " ELSE " + other)
                            + " END";
            case 10 -> "POWER(" + one + pick(", 2)", ", 0.5)", ", 3)");
            default ->
                    pick(
                            "CHAR_LENGTH(CAST(" + one + " AS STRING))",
                            "(EXTRACT(DAY FROM `time`) + " + one + ")",
                            "ROUND(f, 1)");
        };
    }

    private String integer() {
        return pick("i", "s", "l", "x");
    }

    private String truth(int depth) {
        if (depth > 0 && random.nextBoolean()) {
            return "(("
                    + truth(depth - 1)
                    + pick(" AND ", " OR ")
                    + truth(depth - 1)
                    + ")"
                    + pick("", "", " IS TRUE", " IS NOT FALSE", " IS NULL")
                    + ")";
        }
        String one = number(random.nextInt(depth + 1));
        return "("
                + one
                + switch (random.nextInt(6)) {
                    case 0 ->
                            pick(" BETWEEN ", " NOT BETWEEN ")
                                    + pick("-2", "0.0", "-1E0")
                                    + " AND "
                                    + pick("1", "2.5", "3E0");
                    case 1 ->
                            pick(" IN ", " NOT IN ")
                                    + pick("(0, 1, 3)", "(0.0, 1.5, -2.125)", "(0E0, 2E0)");
                    case 2 -> pick(" IS NULL", " IS NOT NULL");
                    default ->
                            pick(" = ", " <> ", " < ", " <= ", " > ", " >= ")
                                    + pick(number(0), number(0), "0", "0.0", "1.5", "0.1", "2E0");
                }
                + ")";
    }

    /**
     * Every finite float is a multiple of 1/8, so that any sum in doubles is exact, in any order.
     */
    private Sql session(long seed) throws IOException {
        random = new Random(seed * 7919 + 3);
        repeatsKeys = random.nextInt(3) == 0;
        long[] shape = {2 + random.nextInt(5), 2 + random.nextInt(6), 4 + random.nextInt(20)};
        TestStore a = grid("a", shape, 1, 0);
        variable(a, "f", "<f4", shape, () -> random.nextInt(-40, 40) / 8.0);
        variable(
                a,
                "d",
                "<f8",
                shape,
                () ->
                        pick(
                                0.0,
                                -0.0,
                                1.5,
                                -2.125,
                                3.0,
                                0.1,
                                1e308,
                                3e9,
                                Double.POSITIVE_INFINITY,
                                Double.NEGATIVE_INFINITY));
        variable(
                a,
                "i",
                "<i4",
                shape,
                () -> pick(0, 1, 2, 3, -1, -7, Integer.MAX_VALUE, Integer.MIN_VALUE));
        variable(a, "s", "<i2", shape, () -> random.nextInt(-3, 5));
        variable(a, "l", "<i8", shape, () -> pick(0.0, 1.0, -1.0, 16777217.0, 9e18, -1e19));
        long[] other = {2 + random.nextInt(5), 2 + random.nextInt(6), 3 + random.nextInt(20)};
        TestStore b = grid("b", other, pick(1, -1), random.nextInt(2));
        b.array("v", "x time lat", "<f4", other[2], other[0], other[1])
                .chunks(random.ints(3, 1, 9).toArray())
                .write(at -> pick(Double.NaN, 1.0, -0.5, 2.25, 4.0));
        b.array("w", "lat x", "<f8", other[1], other[2])
                .chunks(random.ints(2, 1, 9).toArray())
                .write(at -> pick(Double.NaN, 1.0, -0.5, 3.0));
        Sql sql =
                Sql.batch()
                        .set("parallelism.default", pick("1", "2"))
                        .set("restart-strategy.type", "fixed-delay")
                        .set("restart-strategy.fixed-delay.delay", "10ms")
                        .execute(PLACES);
        String budget = "scan.memory-budget=" + pick("1b", "64mb");
        // Two readers for so few cells make Flink merge most aggregates, and one lets it finish
        // them.
        String readers = "scan.parallelism=" + (1 + Math.floorMod(seed, 2));
        String observed;
        try (ObservedFiles files = ObservedFiles.in(folder)) {
            observed = files.path().toString();
        }
        Map.of(
                        "a",
                        A,
                        "b",
                        "`time` TIMESTAMP(3), lat DOUBLE, x INT, v DOUBLE",
                        "map",
                        "lat DOUBLE, x INT, w DOUBLE")
                .forEach(
                        (name, columns) -> {
                            String store = name.equals("a") ? "/a" : "/b";
                            sql.execute(
                                            table(
                                                    name + "_blocks",
                                                    columns,
                                                    observed + store,
                                                    budget,
                                                    readers))
                                    .execute(
                                            table(
                                                    name + "_rows",
                                                    columns,
                                                    folder + store,
                                                    "scan.push-down=false"));
                        });
        return sql;
    }

    private TestStore grid(String name, long[] shape, int direction, int offset)
            throws IOException {
        TestStore store = new TestStore(folder.resolve(name));
        LongUnaryOperator along = index -> offset + (direction > 0 ? index : 3 - index);
        store.array("time", "time", "<i4", shape[0])
                .attribute("units", "hours since 2021-01-30")
                .write(at -> 6 * along.applyAsLong(at[0]));
        store.coordinate(
                "lat",
                shape[1],
                index ->
                        repeatsKeys && index == 1
                                ? along.applyAsLong(0) / 2.0
                                : along.applyAsLong(index) / 2.0);
        store.array("x", "x", "<i4", shape[2])
                .write(at -> direction > 0 ? at[0] : shape[2] - 1 - at[0]);
        return store;
    }

    private void variable(
            TestStore store, String name, String type, long[] shape, DoubleSupplier value)
            throws IOException {
        double missing = pick(0.0, 0.1);
        store.array(name, "time lat x", type, shape)
                .chunks(random.nextInt(1, 5), random.nextInt(2, 6), random.nextInt(3, 30))
                .attribute("_FillValue", FILL)
                .write(at -> random.nextDouble() < missing ? FILL : value.getAsDouble());
    }

    @SafeVarargs
    private <T> T pick(T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
