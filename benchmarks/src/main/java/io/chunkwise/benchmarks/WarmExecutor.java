package io.chunkwise.benchmarks;

import io.chunkwise.cli.EmbeddedExecutor;

import org.apache.flink.api.dag.Pipeline;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.PipelineExecutor;
import org.apache.flink.core.execution.PipelineExecutorFactory;
import org.apache.flink.runtime.minicluster.MiniCluster;

import org.jspecify.annotations.Nullable;

import java.util.concurrent.CompletableFuture;

import static java.util.Objects.requireNonNull;

/** Submits jobs as the launcher does, but all to one cluster, so that none waits for a start. */
public final class WarmExecutor implements PipelineExecutorFactory, PipelineExecutor {

    static final String NAME = "chunkwise-benchmark";

    /** Static, because Flink's service loader makes the executors. */
    private static volatile @Nullable MiniCluster cluster;

    static void submitTo(MiniCluster running) {
        cluster = running;
    }

    @Override
    public String getName() {
        return NAME;
    }

    @Override
    public boolean isCompatibleWith(Configuration configuration) {
        return NAME.equals(configuration.get(DeploymentOptions.TARGET));
    }

    @Override
    public PipelineExecutor getExecutor(Configuration configuration) {
        return this;
    }

    @Override
    public CompletableFuture<JobClient> execute(
            Pipeline pipeline, Configuration configuration, ClassLoader classLoader)
            throws Exception {
        return EmbeddedExecutor.submit(
                pipeline, configuration, classLoader, slots -> requireNonNull(cluster));
    }
}
