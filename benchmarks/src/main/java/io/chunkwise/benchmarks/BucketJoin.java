package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * A join of 40 million orders with 10 million users, by us, by Spark and by Flink's filesystem
 * connector. Takes a folder, where Spark writes the tables unless they are there.
 */
public final class BucketJoin {

    static final String QUERY =
            "SELECT COUNT(*), SUM(o.amount * u.score) FROM orders o JOIN users u ON o.k = u.k";
    static final int BUCKETS = 16;
    static final int FILES_PER_BUCKET = 4;

    private static final long USERS = 10_000_000;
    private static final long ORDERS = 4 * USERS;
    private static final String SPARK = "flink-sql-sorted-bucket/spark/run";

    private static final int SPARK_WARM_UPS = 2;

    private BucketJoin() {}

    public static void main(String[] args) throws Exception {
        Path folder = Files.createDirectories(Path.of(args[0]).toAbsolutePath());
        if (!Files.exists(folder.resolve("users"))) {
            spark(folder, declarations(folder) + inserts());
            System.out.println("The tables are written. Run it again to measure.");
            return;
        }
        List<String> printed =
                spark(folder, declarations(folder) + (QUERY + ";\n").repeat(SPARK_WARM_UPS + 3));
        List<String> last = printed.subList(printed.size() - 6, printed.size());
        double spark =
                IntStream.of(1, 3, 5)
                        .mapToDouble(line -> Double.parseDouble(last.get(line).substring(3)))
                        .sorted()
                        .toArray()[1];

        try (Bench bench = new Bench()) {
            Bench.Timed<List<Row>> ours = Bench.query(bucketed(bench, folder), QUERY);
            Bench.Timed<List<Row>> plain =
                    Bench.query(
                            declare(
                                    bench,
                                    folder,
                                    "WITH ('connector' = 'filesystem', 'format' = 'parquet'"),
                            QUERY);
            Row answer = ours.result().get(0);
            checkState(
                    ours.result().equals(plain.result())
                            && last.get(0).equals(answer.getField(0) + "|" + answer.getField(1)),
                    "The answers differ: ours is %s, Spark's %s and Flink's %s",
                    answer,
                    last.get(0),
                    plain.result());
            System.out.printf(
                    Locale.ROOT,
                    "answer %s, sorted-bucket %.2f s, Spark %.2f s (%.2fx), filesystem connector %.2f s (%.2fx)%n",
                    last.get(0),
                    ours.seconds(),
                    spark,
                    spark / ours.seconds(),
                    plain.seconds(),
                    plain.seconds() / ours.seconds());
        }
    }

    static TableEnvironment bucketed(Bench bench, Path folder) {
        return declare(
                bench,
                folder,
                "DISTRIBUTED BY HASH(k) INTO "
                        + BUCKETS
                        + " BUCKETS WITH ('connector' = 'sorted-bucket'");
    }

    private static TableEnvironment declare(Bench bench, Path folder, String clauses) {
        TableEnvironment tables = bench.tables();
        String path = ", 'path' = '" + EncodingUtils.escapeSingleQuotes(folder.toString());
        tables.executeSql(
                "CREATE TABLE orders (k BIGINT, amount BIGINT) " + clauses + path + "/orders')");
        tables.executeSql(
                "CREATE TABLE users (k BIGINT, score BIGINT) " + clauses + path + "/users')");
        return tables;
    }

    private static String declarations(Path folder) {
        String layout =
                " USING parquet CLUSTERED BY (k) SORTED BY (k) INTO "
                        + BUCKETS
                        + " BUCKETS LOCATION '"
                        + folder.toString().replace("'", "\\'");
        return "CREATE TABLE orders (k BIGINT, amount BIGINT)"
                + layout
                + "/orders';\n"
                + "CREATE TABLE users (k BIGINT, score BIGINT)"
                + layout
                + "/users';\n";
    }

    /** Each task writes one file for each bucket. Orders have random keys; users have each once. */
    private static String inserts() {
        return String.format(
                Locale.ROOT,
                """
                INSERT INTO orders SELECT PMOD(XXHASH64(id), %1$d), PMOD(XXHASH64(id, 1), 10000) FROM RANGE(0, %2$d, 1, %3$d);
                INSERT INTO users SELECT id * 7919 %% %1$d, PMOD(XXHASH64(id, 2), 100) FROM RANGE(0, %1$d, 1, %3$d);
                """,
                USERS,
                ORDERS,
                FILES_PER_BUCKET);
    }

    private static List<String> spark(Path folder, String script)
            throws IOException, InterruptedException {
        Path file = Files.writeString(folder.resolve("spark.sql"), script);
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
