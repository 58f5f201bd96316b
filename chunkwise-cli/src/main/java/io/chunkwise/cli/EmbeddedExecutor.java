package io.chunkwise.cli;

import org.apache.flink.api.common.JobID;
import org.apache.flink.api.dag.Pipeline;
import org.apache.flink.client.deployment.executors.LocalExecutor;
import org.apache.flink.client.deployment.executors.PipelineExecutorUtils;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.PipelineExecutor;
import org.apache.flink.core.execution.PipelineExecutorFactory;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterJobClient;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.function.FunctionWithException;

import org.jspecify.annotations.Nullable;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Runs the launcher's jobs on {@link EmbeddedClusters}. Flink's own local executor starts a cluster
 * only once a job is planned, and stops it the moment that the job ends, so that a client which
 * asks why the job failed may find nobody to answer.
 */
public final class EmbeddedExecutor implements PipelineExecutorFactory, PipelineExecutor {

    private static final String NAME = "chunkwise-embedded";

    /**
     * A copy of the configuration that names this executor in place of Flink's local executor. Any
     * other executor that the user has chosen is kept.
     */
    static Configuration replaceLocalExecutor(Configuration configuration) {
        Configuration chosen = new Configuration(configuration);
        return LocalExecutor.NAME.equals(chosen.get(DeploymentOptions.TARGET))
                ? chosen.set(DeploymentOptions.TARGET, NAME)
                : chosen;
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
        return submit(
                pipeline,
                configuration,
                classLoader,
                slots -> EmbeddedClusters.take(configuration, slots));
    }

    /**
     * @param clusters gives a running cluster with at least a number of slots
     */
    public static CompletableFuture<JobClient> submit(
            Pipeline pipeline,
            Configuration configuration,
            ClassLoader classLoader,
            FunctionWithException<Integer, MiniCluster, Exception> clusters)
            throws Exception {
        StreamGraph graph = PipelineExecutorUtils.getStreamGraph(pipeline, configuration);
        int slots =
                configuration
                        .getOptional(TaskManagerOptions.NUM_TASK_SLOTS)
                        .orElse(Math.max(1, graph.getMaximumParallelism()));
        boolean endsSoon = SimpleSelects.pipeline(graph, slots);
        graph.serializeUserDefinedInstances();
        MiniCluster cluster = clusters.apply(slots);
        JobID job = graph.getJobID();
        return cluster.submitJob(graph)
                .whenComplete(
                        (submitted, failure) ->
                                EmbeddedClusters.retireAfter(
                                        cluster, cluster.requestJobResult(job)))
                .thenCompose(
                        submitted ->
                                endsSoon
                                        ? endOrTimeout(cluster, job)
                                        : CompletableFuture.completedFuture(null))
                .thenApply(
                        submitted ->
                                new MiniClusterJobClient(
                                        job,
                                        cluster,
                                        classLoader,
                                        MiniClusterJobClient.JobFinalizationBehavior.NOTHING));
    }

    /**
     * Flink's client asks for rows only ten times a second, but gets them at once from a job that
     * has ended. The wait has a limit, because a job with many rows cannot end until they are read.
     */
    private static CompletableFuture<@Nullable Void> endOrTimeout(MiniCluster cluster, JobID job) {
        return cluster.requestJobResult(job)
                .<@Nullable Void>handle((result, failure) -> null)
                .completeOnTimeout(null, 700, TimeUnit.MILLISECONDS);
    }
}
