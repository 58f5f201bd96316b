package io.chunkwise.benchmarks;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.IndexMaintenance;
import io.chunkwise.index.maintenance.MaintenanceScope;
import io.chunkwise.index.maintenance.MaintenanceStep;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.function.RunnableWithException;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.scalar.ScalarIndexParams;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.ScanOptions;
import org.lance.operation.Update;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Builds, extends and joins against a btree of BIGINT keys, beside Lance's own calls.
 *
 * <p>Arguments: {@code all|build DIR ROWS}. With {@code build}, only our build of the btree runs,
 * once.
 */
public final class LanceIndex {

    private static final int RUNS = 3;
    private static final int JOINED_KEYS = 30_000;
    private static final int QUERIED_KEYS = 1_000;
    private static final int THREADS = 2;
    private static final long SCRAMBLE = 2_654_435_761L;
    private static final Schema SCHEMA =
            new Schema(List.of(LanceData.ID, Field.nullable("v", LanceData.ID.getType())));

    private final Bench bench;
    private final Path path;
    private final long rows;

    private LanceIndex(Bench bench, Path path, long rows) {
        this.bench = bench;
        this.path = path;
        this.rows = rows;
    }

    public static void main(String[] args) throws Exception {
        Path folder =
                Files.createTempDirectory(Files.createDirectories(Path.of(args[1])), "index")
                        .toAbsolutePath();
        try (Bench bench = new Bench()) {
            LanceIndex run =
                    new LanceIndex(bench, folder.resolve("t.lance"), Long.parseLong(args[2]));
            run.append(0, run.rows);
            if (args[0].equals("build")) {
                System.out.printf(
                        Locale.ROOT,
                        "built in %.1f s with a heap of %d MiB%n",
                        run.build(),
                        Runtime.getRuntime().maxMemory() >> 20);
                run.checkIndex();
            } else {
                run.compareBuilds();
                run.compareLookups();
                run.watchIngestion(folder.resolve("stream.lance"));
            }
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }

    /** The keys are the numbers below the row count, scrambled; appended ones are larger. */
    private void append(long from, long to) throws IOException {
        LanceData.append(
                path,
                SCHEMA,
                from,
                to,
                1 << 16,
                1 << 20,
                (batch, first, count) -> {
                    for (int i = 0; i < count; i++) {
                        long key = (first + i) * SCRAMBLE % rows + (first + i) / rows * rows;
                        ((BigIntVector) batch.getVector(0)).setSafe(i, key);
                        ((BigIntVector) batch.getVector(1)).setSafe(i, -key);
                    }
                });
    }

    private double build() throws Exception {
        return run(path, MaintenanceStep.BOUNDED);
    }

    /** Seconds by the cluster's clock, since the client polls for the end ever more slowly. */
    private double run(Path dataset, Set<MaintenanceStep> steps) throws Exception {
        StreamExecutionEnvironment env =
                StreamExecutionEnvironment.getExecutionEnvironment(
                        bench.tables().getConfig().getConfiguration());
        MaintenanceScope scope =
                new MaintenanceScope(
                        new LanceLocation(dataset.toString(), Map.of()),
                        List.of("id"),
                        MaintenanceScope.DEFAULT_BUDGET.getBytes());
        new IndexMaintenance(scope, steps, null).addTo(env);
        return env.execute().getNetRuntime() / 1e3;
    }

    private void compareBuilds() throws Exception {
        IndexParams btree =
                IndexParams.builder()
                        .setScalarIndexParams(ScalarIndexParams.create("btree"))
                        .build();
        double peer =
                median(
                        this::dropIndex,
                        () ->
                                seconds(
                                        () -> {
                                            try (Dataset dataset = LanceData.open(path)) {
                                                dataset.createIndex(
                                                        IndexOptions.builder(
                                                                        List.of("id"),
                                                                        IndexType.BTREE,
                                                                        btree)
                                                                .build());
                                            }
                                        }));
        double full = median(this::dropIndex, this::build);
        checkIndex();
        double empty = median(() -> {}, this::build);
        long built;
        try (Dataset dataset = LanceData.open(path)) {
            built = dataset.version();
        }
        double extended =
                median(
                        () -> {
                            try (Dataset dataset = LanceData.open(path);
                                    Dataset indexed = dataset.checkoutVersion(built)) {
                                indexed.restore();
                            }
                            append(rows, rows + rows / 100);
                        },
                        () ->
                                run(
                                        path,
                                        Set.of(
                                                MaintenanceStep.BUILD,
                                                MaintenanceStep.MERGE_TIERS)));
        checkIndex();
        System.out.printf(
                Locale.ROOT,
                "job with nothing to do %.2f s; createIndex %.2f s; full build %.2f s: %.2fx as fast; 1%% append %.2f s: %.1fx as fast as the full build%n",
                empty,
                peer,
                full,
                peer / (full - empty),
                extended,
                (full - empty) / (extended - empty));
    }

    private void compareLookups() throws Exception {
        TableEnvironment tables = bench.tables();
        tables.executeSql(
                "CREATE TABLE t (id BIGINT, v BIGINT) WITH ('connector' = 'lance', 'path' = '"
                        + EncodingUtils.escapeSingleQuotes(path.toString())
                        + "')");
        tables.executeSql(
                "CREATE TABLE e (id BIGINT, proc AS PROCTIME()) WITH ('connector' = 'datagen', 'rows-per-second' = '1000000000', 'number-of-rows' = '"
                        + JOINED_KEYS
                        + "', 'fields.id.min' = '0', 'fields.id.max' = '"
                        + (rows - 1)
                        + "')");
        Bench.Timed<List<Row>> joined =
                Bench.query(
                        tables,
                        "SELECT COUNT(*) FROM e JOIN t FOR SYSTEM_TIME AS OF e.proc ON e.id = t.id WHERE t.v + e.id = 0");
        checkState(
                joined.result().equals(List.of(Row.of((long) JOINED_KEYS))),
                "The join gave %s.",
                joined.result());
        double ours = JOINED_KEYS / (joined.seconds() - bench.emptyJobSeconds());
        SplittableRandom random = new SplittableRandom(1);
        try (Dataset dataset = LanceData.open(path)) {
            double peer =
                    QUERIED_KEYS
                            / median(
                                    () -> {},
                                    () ->
                                            seconds(
                                                    () -> {
                                                        List<Callable<Long>> queries =
                                                                random.longs(QUERIED_KEYS, 0, rows)
                                                                        .<Callable<Long>>mapToObj(
                                                                                key ->
                                                                                        () ->
                                                                                                key
                                                                                                        + valueOf(
                                                                                                                dataset,
                                                                                                                key))
                                                                        .toList();
                                                        ExecutorService pool =
                                                                Executors.newFixedThreadPool(
                                                                        THREADS);
                                                        for (Future<Long> sum :
                                                                pool.invokeAll(queries)) {
                                                            checkState(
                                                                    sum.get() == 0,
                                                                    "A query found the wrong row.");
                                                        }
                                                        pool.shutdown();
                                                    }));
            System.out.printf(
                    Locale.ROOT,
                    "lookup join %.0f keys/s; one Lance query a key %.0f keys/s: %.1fx%n",
                    ours,
                    peer,
                    ours / peer);
        }
    }

    /**
     * Streams rows into an indexed table, and measures how far the index lags: at each commit of
     * rows, the number of commits, that one included, whose rows no segment covers.
     */
    private void watchIngestion(Path stream) throws Exception {
        TableEnvironment tables =
                TableEnvironment.create(
                        new Configuration(bench.tables().getConfig().getConfiguration())
                                .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.STREAMING)
                                .set(
                                        CheckpointingOptions.CHECKPOINTING_INTERVAL,
                                        Duration.ofSeconds(1)));
        tables.executeSql(
                "CREATE TABLE g (id BIGINT) WITH ('connector' = 'datagen', 'rows-per-second' = '100000', 'number-of-rows' = '1500000')");
        tables.executeSql(
                "CREATE TABLE s (id BIGINT) WITH ('connector' = 'lance', 'index.columns' = 'id', 'path' = '"
                        + EncodingUtils.escapeSingleQuotes(stream.toString())
                        + "')");
        tables.executeSql("INSERT INTO s SELECT * FROM g").await();
        Map<Integer, Long> addedBy = new HashMap<>();
        long worst = 0;
        int commits = 0;
        LanceLocation location = new LanceLocation(stream.toString(), Map.of());
        try (Snapshot latest = location.latest()) {
            for (long version = 1; version <= latest.version(); version++) {
                try (Snapshot snapshot = location.at(version);
                        Transaction transaction = snapshot.transaction()) {
                    snapshot.fragments()
                            .keySet()
                            .forEach(id -> addedBy.putIfAbsent(id, snapshot.version()));
                    if (transaction != null && transaction.operation() instanceof Update) {
                        commits++;
                        worst =
                                Math.max(
                                        worst,
                                        BTree.of(snapshot, "id").unindexed().stream()
                                                .map(addedBy::get)
                                                .distinct()
                                                .count());
                    }
                }
            }
        }
        System.out.printf(
                Locale.ROOT,
                "over %d checkpoints, the index was at most %d behind%n",
                commits,
                worst);
    }

    private static long valueOf(Dataset dataset, long key) throws Exception {
        try (LanceScanner scanner =
                        dataset.newScan(
                                new ScanOptions.Builder()
                                        .filter("id = " + key)
                                        .columns(List.of("v"))
                                        .build());
                ArrowReader reader = scanner.scanBatches()) {
            checkState(reader.loadNextBatch(), "Lance does not find %s.", key);
            return ((BigIntVector) reader.getVectorSchemaRoot().getVector(0)).get(0);
        }
    }

    private void checkIndex() throws Exception {
        try (Dataset dataset = LanceData.open(path)) {
            Object left = dataset.getIndexStatistics("id_idx").get("num_unindexed_rows");
            checkState(String.valueOf(left).equals("0"), "Some rows are not indexed.");
            checkState(
                    dataset.countRows("id >= 1000 AND id < 101000") == 100_000
                            && valueOf(dataset, rows / 3) == -(rows / 3),
                    "The index is wrong.");
        }
    }

    private void dropIndex() {
        try (Dataset dataset = LanceData.open(path)) {
            Set.copyOf(dataset.listIndexes()).forEach(dataset::dropIndex);
        }
    }

    private static double median(RunnableWithException prepare, Callable<Double> work)
            throws Exception {
        double[] seconds = new double[RUNS + 1];
        for (int run = 0; run <= RUNS; run++) {
            prepare.run();
            seconds[run] = work.call();
        }
        return Arrays.stream(seconds).skip(1).sorted().toArray()[RUNS / 2];
    }

    private static double seconds(RunnableWithException work) throws Exception {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }
}
