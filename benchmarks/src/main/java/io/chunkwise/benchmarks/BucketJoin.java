package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Queries on bucketed tables, by us, by Spark, by DuckDB and by Flink's filesystem connector. Takes
 * a folder, where Spark writes the tables unless they are there, and then any peers to leave out:
 * spark, duckdb or filesystem.
 */
public final class BucketJoin {

    static final String QUERY =
            "SELECT COUNT(*), SUM(o.amount * u.score) FROM orders o JOIN users u ON o.k = u.k";
    static final int BUCKETS = 16;
    static final int FILES_PER_BUCKET = 4;

    private static final String SPARK = "flink-sql-sorted-bucket/spark/run";
    private static final int SPARK_WARM_UPS = 1;
    private static final int SPARK_RUNS = SPARK_WARM_UPS + 3;

    /**
     * @param values the SQL expressions for a row, given the row's number as {@code id}
     */
    private record Table(String name, String columns, long rows, String values) {}

    /** Orders, events and visits have random keys. Users and accounts have each key once. */
    private static final List<Table> TABLES =
            List.of(
                    new Table(
                            "orders",
                            "k BIGINT, amount BIGINT",
                            40_000_000,
                            "PMOD(XXHASH64(id), 10000000), PMOD(XXHASH64(id, 1), 10000)"),
                    new Table(
                            "users",
                            "k BIGINT, score BIGINT",
                            10_000_000,
                            "id * 7919 % 10000000, PMOD(XXHASH64(id, 2), 100)"),
                    new Table(
                            "events",
                            "k BIGINT, ts TIMESTAMP, amount BIGINT",
                            20_000_000,
                            "PMOD(XXHASH64(id), 5000000), TIMESTAMP_SECONDS(1700000000 + id * 7919 % 20000000), PMOD(XXHASH64(id, 1), 10000)"),
                    new Table(
                            "visits",
                            "k STRING, `seconds` BIGINT",
                            12_000_000,
                            "CONCAT('account-', HEX(XXHASH64(PMOD(XXHASH64(id), 3000000)))), PMOD(XXHASH64(id, 1), 10000)"),
                    new Table(
                            "accounts",
                            "k STRING, name STRING, country STRING, age INT, points BIGINT, balance DECIMAL(12, 2), rating DOUBLE, active BOOLEAN, born DATE, seen TIMESTAMP, tier INT",
                            3_000_000,
"""
CONCAT('account-', HEX(XXHASH64(id))), CONCAT('name ', id), CONCAT('country ', id % 200),
id % 90, PMOD(XXHASH64(id, 2), 1000000), PMOD(XXHASH64(id, 3), 1000000) / 100, id % 41 / 8,
id % 3 = 0, DATE_FROM_UNIX_DATE(CAST(id % 15000 AS INT)), TIMESTAMP_SECONDS(1700000000 + id), id % 5
"""));

    private record Query(String name, String sql) {}

    private static final List<Query> QUERIES =
            List.of(
                    new Query("join", QUERY),
                    new Query(
                            "latest row",
"""
SELECT COUNT(*), SUM(amount) FROM (
  SELECT amount, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS n FROM events)
WHERE n = 1
"""),
                    new Query(
                            "string key",
"""
SELECT SUM(`seconds`), MAX(name), MIN(country), SUM(age), SUM(points), SUM(balance), SUM(rating),
  COUNT(CASE WHEN active THEN 1 END), MAX(born), MAX(seen), SUM(tier)
FROM visits v JOIN accounts a ON v.k = a.k
"""));

    private BucketJoin() {}

    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectories(Path.of(args[0]).toAbsolutePath());
        List<String> leftOut = List.of(args).subList(1, args.length);
        List<Table> missing =
                TABLES.stream()
                        .filter(
                                table ->
                                        !Files.exists(
                                                folder.resolve(table.name()).resolve("_SUCCESS")))
                        .toList();
        if (!missing.isEmpty()) {
            spark(folder, missing.stream().map(BucketJoin::insert).collect(Collectors.joining()));
            System.out.println("The tables are written. Run it again to measure.");
            return;
        }
        List<Bench.Timed<String>> spark = leftOut.contains("spark") ? List.of() : timeSpark(folder);
        try (Bench bench = new Bench()) {
            // These jobs warm the cluster.
            bench.emptyJobSeconds();
            for (int at = 0; at < QUERIES.size(); at++) {
                Query query = QUERIES.get(at);
                Bench.Timed<String> ours = timeFlink(bucketed(bench, folder), query);
                double empty = bench.emptyJobSeconds();
                System.out.printf(
                        Locale.ROOT,
                        "%s: %s%n  sorted-bucket %.2f s, of which an empty job takes %.2f s%n",
                        query.name(),
                        ours.result(),
                        ours.seconds(),
                        empty);
                if (!spark.isEmpty()) {
                    compare("Spark", spark.get(at), ours, 0);
                }
                if (!leftOut.contains("duckdb")) {
                    compare("DuckDB", timeDuckDb(folder, query), ours, empty);
                }
                if (query.sql().equals(QUERY) && !leftOut.contains("filesystem")) {
                    compare("filesystem connector", timeFilesystem(bench, folder, query), ours, 0);
                }
            }
        }
    }

    /** This peer is so slow that it is timed only once, on the cluster that is warm by then. */
    private static Bench.Timed<String> timeFilesystem(Bench bench, Path folder, Query query) {
        TableEnvironment tables =
                declare(
                        bench,
                        folder,
                        "WITH ('connector' = 'filesystem', 'format' = '"
                                + FlinkParquetFactory.IDENTIFIER
                                + "'");
        long start = System.nanoTime();
        List<Row> rows = CollectionUtil.iteratorToList(tables.executeSql(query.sql()).collect());
        return new Bench.Timed<>((System.nanoTime() - start) / 1e9, answer(rows.get(0)));
    }

    static TableEnvironment bucketed(Bench bench, Path folder) {
        return declare(
                bench,
                folder,
                "DISTRIBUTED BY HASH(k) INTO "
                        + BUCKETS
                        + " BUCKETS WITH ('connector' = 'sorted-bucket'");
    }

    /**
     * @param overhead the seconds of an empty job, to be subtracted from our time, or 0
     */
    private static void compare(
            String peer, Bench.Timed<String> theirs, Bench.Timed<String> ours, double overhead) {
        checkState(
                theirs.result().equals(ours.result()),
                "The answers differ: %s gives %s.",
                peer,
                theirs.result());
        System.out.printf(
                Locale.ROOT,
                "  %s %.2f s: sorted-bucket is %.2fx as fast%s%n",
                peer,
                theirs.seconds(),
                theirs.seconds() / (ours.seconds() - overhead),
                overhead > 0 ? ", less an empty job" : "");
    }

    private static String answer(Row row) {
        return answer(IntStream.range(0, row.getArity()).mapToObj(row::getField));
    }

    /** One text for a row, however an engine prints its times. */
    private static String answer(Stream<?> values) {
        return values.map(
                        value ->
                                value.toString()
                                        .replaceFirst("^([-0-9]{10})[T ]([:0-9]{8}).*", "$1 $2"))
                .collect(Collectors.joining("|"));
    }

    private static Bench.Timed<String> timeFlink(TableEnvironment tables, Query query)
            throws Exception {
        Bench.Timed<List<Row>> timed = Bench.query(tables, query.sql());
        return new Bench.Timed<>(timed.seconds(), answer(timed.result().get(0)));
    }

    private static TableEnvironment declare(Bench bench, Path folder, String clauses) {
        TableEnvironment tables = bench.tables();
        for (Table table : TABLES) {
            tables.executeSql(
                    "CREATE TABLE "
                            + table.name()
                            + " ("
                            + table.columns()
                            + ") "
                            + clauses
                            + ", 'path' = '"
                            + EncodingUtils.escapeSingleQuotes(
                                    folder.resolve(table.name()).toString())
                            + "')");
        }
        return tables;
    }

    private static Bench.Timed<String> timeDuckDb(Path folder, Query query) throws Exception {
        try (Connection connection =
                        DriverManager.getConnection(
                                "jdbc:duckdb:;autoinstall_known_extensions=false");
                Statement statement = connection.createStatement()) {
            for (Table table : TABLES) {
                statement.execute(
                        "CREATE VIEW "
                                + table.name()
                                + " AS FROM read_parquet('"
                                + EncodingUtils.escapeSingleQuotes(
                                        folder.resolve(table.name()).toString())
                                + "/*.parquet')");
            }
            return Bench.time(() -> firstRow(statement, query));
        }
    }

    private static String firstRow(Statement statement, Query query) throws SQLException {
        try (ResultSet rows = statement.executeQuery(query.sql().replace('`', '"'))) {
            checkState(rows.next(), "DuckDB gave no row.");
            List<Object> values = new ArrayList<>();
            for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                values.add(rows.getObject(column));
            }
            return answer(values.stream());
        }
    }

    /**
     * One join warms Spark, and then each query is timed as ours are. Spark prints two lines for
     * each answer: the row, and its time.
     */
    private static List<Bench.Timed<String>> timeSpark(Path folder)
            throws IOException, InterruptedException {
        List<String> printed =
                spark(
                        folder,
                        QUERY
                                + ";\n"
                                + QUERIES.stream()
                                        .map(query -> (query.sql() + ";\n").repeat(SPARK_RUNS))
                                        .collect(Collectors.joining()));
        List<Bench.Timed<String>> timed = new ArrayList<>();
        for (int query = 0; query < QUERIES.size(); query++) {
            List<String> own =
                    printed.subList(TABLES.size() + 2 * (1 + SPARK_RUNS * query), printed.size());
            double median =
                    IntStream.range(SPARK_WARM_UPS, SPARK_RUNS)
                            .mapToDouble(
                                    run -> Double.parseDouble(own.get(2 * run + 1).substring(3)))
                            .sorted()
                            .toArray()[1];
            timed.add(new Bench.Timed<>(median, answer(Stream.of(own.get(0).split("\\|", -1)))));
        }
        return timed;
    }

    /** Each task writes one file for each bucket. */
    private static String insert(Table table) {
        return String.format(
                Locale.ROOT,
                "INSERT OVERWRITE %s SELECT %s FROM RANGE(0, %d, 1, %d);\n",
                table.name(),
                table.values(),
                table.rows(),
                FILES_PER_BUCKET);
    }

    /** Declares the tables, runs the statements, and returns what Spark prints. */
    private static List<String> spark(Path folder, String statements)
            throws IOException, InterruptedException {
        String declarations =
                TABLES.stream()
                        .map(
                                table ->
                                        "CREATE TABLE "
                                                + table.name()
                                                + " ("
                                                + table.columns()
                                                + ") USING parquet CLUSTERED BY (k) SORTED BY (k) INTO "
                                                + BUCKETS
                                                + " BUCKETS LOCATION '"
                                                + folder.resolve(table.name())
                                                        .toString()
                                                        .replace("'", "\\'")
                                                + "';\n")
                        .collect(Collectors.joining());
        Path file = Files.writeString(folder.resolve("spark.sql"), declarations + statements);
        Path log = folder.resolve("spark.log");
        Process process =
                new ProcessBuilder(SPARK, file.toString()).redirectError(log.toFile()).start();
        try {
            List<String> lines = process.inputReader(UTF_8).lines().toList();
            checkState(process.waitFor() == 0, "Spark failed: see %s", log);
            return lines;
        } finally {
            process.destroy();
        }
    }
}
