package io.chunkwise.benchmarks;

import io.chunkwise.cli.FlinkOptions;

import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

import static org.apache.flink.util.Preconditions.checkState;

/** One warm cluster with the launcher's settings, and the way that every figure is timed. */
public final class Bench implements AutoCloseable {

    static final double NINE_DIGITS = 1e-9;

    private static final int TIMED_RUNS = 3;

    private final MiniCluster cluster;
    private final Configuration configuration = new FlinkOptions().load();

    /** The median time, and what the last run returned. */
    public record Timed<T>(double seconds, T result) {}

    public Bench() throws Exception {
        configuration.set(RestOptions.BIND_PORT, "0");
        cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(configuration)
                                .setNumSlotsPerTaskManager(
                                        configuration.get(CoreOptions.DEFAULT_PARALLELISM))
                                .build());
        cluster.start();
        WarmExecutor.submitTo(cluster);
        configuration
                .set(DeploymentOptions.TARGET, WarmExecutor.NAME)
                .set(
                        TaskManagerOptions.NUM_TASK_SLOTS,
                        configuration.get(CoreOptions.DEFAULT_PARALLELISM));
    }

    /** A new batch session on the cluster. */
    public TableEnvironment tables() {
        return TableEnvironment.create(configuration);
    }

    /** A new streaming job for the cluster. */
    StreamExecutionEnvironment streams() {
        return new StreamExecutionEnvironment(configuration)
                .setRuntimeMode(RuntimeExecutionMode.STREAMING);
    }

    CompletableFuture<String> checkpoint(JobID job) {
        return cluster.triggerCheckpoint(job);
    }

    boolean hasEnded(JobID job) {
        return cluster.getJobStatus(job).join().isTerminalState();
    }

    /** Times a query from its text to its last row. */
    public static Timed<List<Row>> query(TableEnvironment tables, String sql) throws Exception {
        return time(() -> CollectionUtil.iteratorToList(tables.executeSql(sql).collect()));
    }

    /** The time of an aggregate over one row: what any job costs on this cluster. */
    public double emptyJobSeconds() throws Exception {
        TableEnvironment tables = tables();
        tables.executeSql(
                "CREATE TABLE tiny (v DOUBLE) WITH ('connector' = 'datagen', 'number-of-rows' = '1')");
        return query(tables, "SELECT SUM(v) FROM tiny").seconds();
    }

    /** One run to warm up, then the median of three. */
    public static <T> Timed<T> time(Callable<T> work) throws Exception {
        T result = work.call();
        double[] seconds = new double[TIMED_RUNS];
        for (int run = 0; run < TIMED_RUNS; run++) {
            long start = System.nanoTime();
            result = work.call();
            seconds[run] = (System.nanoTime() - start) / 1e9;
        }
        Arrays.sort(seconds);
        return new Timed<>(seconds[TIMED_RUNS / 2], result);
    }

    /** Fails the benchmark unless an answer is the expected one, to nine digits. */
    public static void requireClose(String what, double actual, double expected) {
        requireClose(what, actual, expected, NINE_DIGITS);
    }

    static void requireClose(String what, double actual, double expected, double tolerance) {
        checkState(
                Math.abs(actual - expected) <= tolerance * Math.abs(expected),
                "%s is %s, not %s",
                what,
                actual,
                expected);
    }

    @Override
    public void close() {
        cluster.closeAsync().join();
    }
}
