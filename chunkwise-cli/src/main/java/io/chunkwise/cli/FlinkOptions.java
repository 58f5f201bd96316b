package io.chunkwise.cli;

import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.JobManagerOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ResourceManagerOptions;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.plugin.PluginUtils;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;

import picocli.CommandLine.Option;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** The {@code -D} options, which override the defaults of the embedded cluster. */
public final class FlinkOptions {

    static final String LOOPBACK = "127.0.0.1";

    @Option(names = "-D", paramLabel = "KEY=VALUE", description = "Sets a Flink option.")
    private Map<String, String> overrides = new LinkedHashMap<>();

    /** Builds the configuration, and loads the file systems in {@code $FLINK_PLUGINS_DIR}. */
    public Configuration load() {
        int cores = Runtime.getRuntime().availableProcessors();
        Configuration configuration =
                new Configuration()
                        .set(DeploymentOptions.TARGET, "local")
                        .set(DeploymentOptions.ATTACHED, true)
                        .set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.BATCH)
                        .set(CoreOptions.DEFAULT_PARALLELISM, cores)
                        .set(
                                TaskManagerOptions.MANAGED_MEMORY_SIZE,
                                MemorySize.ofMebiBytes(256L * cores))
                        .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofSeconds(5))
                        // Each batch of results is a round trip, during which the job waits.
                        .set(CollectSinkOperatorFactory.MAX_BATCH_SIZE, MemorySize.ofMebiBytes(8))
                        // Flink waits to gather slot requests, which only delays a cluster with one
                        // job.
                        .set(ResourceManagerOptions.REQUIREMENTS_CHECK_DELAY, Duration.ZERO)
                        .set(RestOptions.ADDRESS, LOOPBACK)
                        .set(RestOptions.BIND_ADDRESS, LOOPBACK)
                        .set(JobManagerOptions.BIND_HOST, LOOPBACK)
                        .set(TaskManagerOptions.BIND_HOST, LOOPBACK)
                        .set(TaskManagerOptions.HOST, LOOPBACK)
                        // Streaming jobs would otherwise retry bad input for ever, in silence.
                        .set(RestartStrategyOptions.RESTART_STRATEGY, "none");
        configuration.setString(
                "metrics.reporter.progress.factory.class", RowsReadReporter.class.getName());
        // A catalog's tables have time parts and attributes, which SELECT * should leave out.
        configuration.setString(
                "table.column-expansion-strategy", "EXCLUDE_DEFAULT_VIRTUAL_METADATA_COLUMNS");
        overrides.forEach(configuration::setString);
        FileSystem.initialize(
                configuration, PluginUtils.createPluginManagerFromRootFolder(configuration));
        return configuration;
    }

    /**
     * The number of slots for a batch job's cluster. It cannot be taken from the job, as for
     * streaming, because a batch job decides its parallelism while it runs.
     */
    static int batchSlots(Configuration configuration) {
        return configuration
                .getOptional(TaskManagerOptions.NUM_TASK_SLOTS)
                .orElse(Math.max(1, configuration.get(CoreOptions.DEFAULT_PARALLELISM)));
    }
}
