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
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import static io.chunkwise.ndarray.TestStore.table;
import static org.assertj.core.api.Assertions.assertThat;

/** Random stores and random SQL filters: push-down changes what is read, never the rows. */
class PushDownPropertyITCase {

    @RegisterExtension static final MiniClusterExtension CLUSTER = TestCluster.extension();

    private static final int FILTERS_PER_STORE = 10;
    private static final int DEPTH = 2;
    private static final LocalDateTime START = LocalDateTime.of(2021, 3, 27, 12, 0);

    @TempDir Path folder;

    static LongStream seeds() {
        return Seeds.stream(12).asLongStream();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void givesTheSameRows(long seed) throws IOException {
        Random random = new Random(seed * 7919);
        int times = 1 + random.nextInt(12);
        int ys = 1 + random.nextInt(9);
        int xs = 1 + random.nextInt(9);
        List<Double> latitudes =
                new ArrayList<>(
                        IntStream.range(0, ys)
                                .mapToObj(i -> i == 2 ? -0.0 : (i - 2) * 101 / 10.0)
                                .toList());
        switch (random.nextInt(3)) {
            case 0 -> Collections.reverse(latitudes);
            case 1 -> {
                Collections.shuffle(latitudes, random);
                latitudes.set(random.nextInt(ys), pick(random, Double.NaN, latitudes.get(0)));
            }
            default -> {}
        }
        TestStore store = new TestStore(folder);
        store.array("time", "time", "<f8", times)
                .chunks(chunks(random, 1))
                .attribute("units", "seconds since 2021-03-27 12:00")
                .write(at -> at[0] * 6 * 3600 + (at[0] % 3 == 2 ? 0.25 : 0));
        store.array("lat", "lat", pick(random, "<f4", "<f8"), ys)
                .chunks(chunks(random, 1))
                .write(at -> at[0] < ys ? latitudes.get((int) at[0]) : 0);
        store.array("a", "time lat x", "<i4", times, ys, xs)
                .chunks(chunks(random, 3))
                .write(at -> at[0] * 10_000 + at[1] * 100 + at[2]);
        store.array("b", "x time lat", "<f8", xs, times, ys)
                .chunks(chunks(random, 3))
                .write(at -> at[1] * 10_000 + at[2] * 100 + at[0]);
        store.array("c", "x lat", "<i8", xs, ys)
                .chunks(chunks(random, 2))
                .write(at -> at[1] * 100 + at[0]);

        String columns =
                "a INT, b DOUBLE, c BIGINT, `time.hour` INT, `time.date` DATE, `time` "
                        + pick(random, "TIMESTAMP(0)", "TIMESTAMP(3)", "TIMESTAMP_LTZ(3)")
                        + ", lat "
                        + pick(random, "FLOAT", "DOUBLE")
                        + ", x "
                        + pick(random, "TINYINT", "INT", "BIGINT", "DECIMAL(20, 0)", "DOUBLE");
        Sql sql =
                Sql.batch()
                        .set(
                                "table.local-time-zone",
                                pick(random, "UTC", "Europe/Berlin", "GMT-08:00"))
                        .set("parallelism.default", "1")
                        .execute(
                                table(
                                        "pushed",
                                        columns,
                                        folder,
                                        "scan.memory-budget=" + pick(random, "1b", "64mb")))
                        .execute(table("plain", columns, folder, "scan.push-down=false"));
        List<String> filters =
                Stream.concat(
                                Stream.of("TRUE"),
                                Stream.generate(() -> filter(random, DEPTH))
                                        .limit(FILTERS_PER_STORE))
                        .toList();

        Map<Object, List<Row>> pushed = run(sql, "pushed", filters);
        Map<Object, List<Row>> plain = run(sql, "plain", filters);

        assertThat(pushed.get(0))
                .hasSize(times * ys * xs)
                .doesNotHaveDuplicates()
                .allSatisfy(
                        row -> {
                            int a = row.getFieldAs(1);
                            assertThat(row).isEqualTo(Row.of(0, a, (double) a, a % 10_000L));
                        });
        for (int i = 0; i < filters.size(); i++) {
            assertThat(pushed.getOrDefault(i, List.of()))
                    .as("%s over %s", filters.get(i), columns)
                    .containsExactlyInAnyOrderElementsOf(plain.getOrDefault(i, List.of()));
        }
    }

    /** All filters in one job, since starting a job costs more than running it. */
    private static Map<Object, List<Row>> run(Sql sql, String table, List<String> filters) {
        return sql
                .rows(
                        IntStream.range(0, filters.size())
                                .mapToObj(
                                        i ->
                                                "SELECT "
                                                        + i
                                                        + ", a, b, c FROM "
                                                        + table
                                                        + " WHERE "
                                                        + filters.get(i))
                                .collect(Collectors.joining(" UNION ALL ")))
                .stream()
                .map(
                        row ->
                                Row.of(
                                        row.getField(0),
                                        row.getField(1),
                                        row.getField(2),
                                        row.getField(3)))
                .collect(Collectors.groupingBy(row -> row.getField(0)));
    }

    private static String filter(Random random, int depth) {
        if (depth > 0 && random.nextInt(3) > 0) {
            return pick(random, "(", "(", "NOT (")
                    + filter(random, depth - 1)
                    + pick(random, " AND ", " OR ")
                    + filter(random, depth - 1)
                    + ")";
        }
        return switch (random.nextInt(8)) {
            case 0, 1 ->
                    test(
                            random,
                            pick(
                                    random,
                                    "lat",
                                    "lat",
                                    "CAST(lat AS DOUBLE)",
                                    "CAST(lat AS FLOAT)",
                                    "CAST(lat AS INT)"),
                            () ->
                                    number(
                                            random,
                                            BigDecimal.valueOf((random.nextInt(9) - 2) * 101L, 1)));
            case 2 ->
                    test(
                            random,
                            pick(random, "x", "CAST(x AS DOUBLE)"),
                            () -> number(random, BigDecimal.valueOf(random.nextInt(18) * 5L, 1)));
            case 3 -> test(random, "`time.hour`", () -> Integer.toString(random.nextInt(8) * 3));
            case 4 ->
                    test(
                            random,
                            pick(random, "`time.date`", "CAST(`time` AS DATE)"),
                            () -> "DATE '" + START.toLocalDate().plusDays(random.nextInt(4)) + "'");
            case 5 -> test(random, "a", () -> Integer.toString(random.nextInt(100_000)));
            default -> {
                // Calcite crashes when it merges a string and a timestamp literal of one column.
                String prefix = depth == DEPTH ? pick(random, "TIMESTAMP '", "'") : "TIMESTAMP '";
                yield test(
                        random,
                        pick(random, "`time`", "`time`", "CAST(`time` AS TIMESTAMP(0))"),
                        () ->
                                prefix
                                        + START.plusHours(
                                                        6L * random.nextInt(12)
                                                                + pick(random, 0, 0, 1, 2, -8))
                                                .toString()
                                                .replace('T', ' ')
                                        + pick(random, ":00", ":00", ":00.250")
                                        + "'");
            }
        };
    }

    private static String test(Random random, String operand, Supplier<String> literal) {
        String comparison = pick(random, " = ", " <> ", " < ", " <= ", " > ", " >= ");
        return switch (random.nextInt(8)) {
            case 0 ->
                    operand
                            + pick(random, " BETWEEN ", " NOT BETWEEN ")
                            + literal.get()
                            + " AND "
                            + literal.get();
            case 1 ->
                    operand
                            + pick(random, " IN (", " NOT IN (")
                            + literal.get()
                            + ", "
                            + literal.get()
                            + ", "
                            + literal.get()
                            + ")";
            case 2 -> operand + pick(random, " IS NULL", " IS NOT NULL");
            case 3 -> literal.get() + comparison + operand;
            default -> operand + comparison + literal.get();
        };
    }

    private static String number(Random random, BigDecimal value) {
        return pick(
                random,
                value.toString(),
                value + "E0",
                Integer.toString(value.intValue()),
                "CAST(" + value + " AS FLOAT)");
    }

    private static int[] chunks(Random random, int rank) {
        return random.ints(rank, 1, 8).toArray();
    }

    @SafeVarargs
    private static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
