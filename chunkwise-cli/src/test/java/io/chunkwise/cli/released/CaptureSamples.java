package io.chunkwise.cli.released;

import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.FileUtils;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutionException;

import static org.apache.flink.util.Preconditions.checkState;

/** Makes the samples of {@link ReleasedSamplesITCase}. See {@code released/capture.sh}. */
final class CaptureSamples {

    private static final int ROWS_PER_SECOND = 20;
    private static final int RUN_MILLIS = 1500;
    private static final Map<String, String> SETTINGS =
            Map.of(
                    "parallelism.default", "2",
                    "rest.bind-address", "127.0.0.1",
                    "restart-strategy.type", "none");

    private CaptureSamples() {}

    public static void main(String[] arguments) throws Exception {
        Path root = Path.of(arguments[0]);
        for (ReleasedJob job : new ReleasedJob[] {ReleasedJob.SQL, ReleasedJob.DATA_STREAM}) {
            Path stopped = root.resolve(job + "-stopped");
            Path pending = root.resolve(job + "-pending");
            save(job, stopped, null, /* stop= */ true);
            FileUtils.copy(flinkPath(stopped), flinkPath(pending), false);
            save(job, pending, stopped.resolve("savepoint"), /* stop= */ false);
        }

        Path overwrite = root.resolve("OVERWRITE-pending");
        TableEnvironment sql = tables(overwrite);
        sql.executeSql("INSERT INTO in_lance VALUES (-1)").await();
        sql.executeSql("INSERT INTO in_buckets VALUES (-1)").await();
        save(ReleasedJob.OVERWRITE, overwrite, null, /* stop= */ false);

        // Batch jobs that fail after they have recorded their intent.
        Path failed = root.resolve("failed");
        sql = tables(failed);
        sql.executeSql("INSERT INTO in_partitions VALUES (0, 'a')").await();
        fail(sql, "INSERT INTO in_partitions VALUES (1, 'a'), (2, REPEAT('x', 300))");
        interruptZarr(sql, failed);
        System.exit(0);
    }

    /** A savepoint that does not stop its job holds a commit which has not been made. */
    private static void save(ReleasedJob job, Path folder, Path from, boolean stop)
            throws Exception {
        Configuration settings = Configuration.fromMap(SETTINGS);
        settings.setString("execution.checkpointing.interval", "1h");
        settings.setString("execution.checkpointing.min-pause", "1h");
        if (from != null) {
            settings.setString("execution.state-recovery.path", from.toString());
        }
        JobClient client = job.start(folder, settings, ROWS_PER_SECOND);
        while (client.getJobStatus().get() != JobStatus.RUNNING) {
            Thread.sleep(100);
        }
        String savepoint = null;
        while (savepoint == null) {
            Thread.sleep(RUN_MILLIS);
            try {
                savepoint =
                        (stop
                                        ? client.stopWithSavepoint(
                                                false,
                                                "file:" + folder,
                                                SavepointFormatType.DEFAULT)
                                        : client.triggerSavepoint(
                                                "file:" + folder, SavepointFormatType.DEFAULT))
                                .get();
            } catch (ExecutionException e) {
                checkState(e.toString().contains("Not all required tasks"), e);
            }
        }
        if (!stop) {
            client.cancel().get();
            Thread.sleep(RUN_MILLIS);
        }
        FileUtils.deleteDirectory(folder.resolve("savepoint").toFile());
        Files.move(Path.of(URI.create(savepoint)), folder.resolve("savepoint"));
    }

    /** A folder in the place of a chunk stops the commit when it gets there. */
    private static void interruptZarr(TableEnvironment sql, Path folder) throws Exception {
        sql.executeSql("INSERT INTO in_zarr VALUES (0), (1)").await();
        Path obstacle = Files.createDirectories(folder.resolve("zarr/id/c/1"));
        sql.executeSql(
                "CREATE TABLE more (id BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '18', 'fields.id.kind' = 'sequence', 'fields.id.start' = '2', 'fields.id.end' = '19')");
        fail(sql, "INSERT INTO in_zarr SELECT * FROM more");
        Files.delete(obstacle);
    }

    private static void fail(TableEnvironment sql, String insert) throws InterruptedException {
        try {
            sql.executeSql(insert).await();
        } catch (ExecutionException expected) {
            return;
        }
        throw new IllegalStateException(insert + " did not fail.");
    }

    private static TableEnvironment tables(Path folder) {
        TableEnvironment sql =
                TableEnvironment.create(
                        EnvironmentSettings.newInstance()
                                .withConfiguration(Configuration.fromMap(SETTINGS))
                                .inBatchMode()
                                .build());
        ReleasedJob.declareTables(sql, folder);
        return sql;
    }

    private static org.apache.flink.core.fs.Path flinkPath(Path path) {
        return new org.apache.flink.core.fs.Path(path.toString());
    }
}
