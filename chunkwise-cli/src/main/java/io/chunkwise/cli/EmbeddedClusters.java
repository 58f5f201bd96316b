package io.chunkwise.cli;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.RestOptions;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.minicluster.RpcServiceSharing;
import org.apache.flink.util.concurrent.FutureUtils;

import org.jspecify.annotations.Nullable;

import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/**
 * The clusters in this JVM. Each job gets one of its own, with the settings that the job has.
 *
 * <ol>
 *   <li>{@link #prepare} starts a cluster in the background, while the first query is being
 *       planned.
 *   <li>{@link #take} hands the prepared cluster to a job with the same settings, or else starts
 *       another.
 *   <li>When the job has ended its cluster is retired, but still answers requests for the job's
 *       result.
 *   <li>Retired clusters stop when the next job starts, or at {@link #stopUnused}.
 * </ol>
 */
final class EmbeddedClusters {

    private record PreparedCluster(
            Configuration settings, int slots, CompletableFuture<MiniCluster> cluster) {

        /**
         * Whether a job can run on this cluster. The job may have further settings, which planning
         * adds and which are submitted with the job.
         */
        boolean fits(Configuration job, int jobSlots) {
            return slots == jobSlots
                    && job.toMap().entrySet().containsAll(settings.toMap().entrySet());
        }
    }

    private static final AtomicReference<@Nullable PreparedCluster> PREPARED =
            new AtomicReference<>();
    private static final Queue<MiniCluster> RETIRED = new ConcurrentLinkedQueue<>();

    /** The start of the cluster that was prepared last. */
    private static volatile CompletableFuture<?> lastStart =
            CompletableFuture.completedFuture(null);

    private EmbeddedClusters() {}

    static void prepare(Configuration settings, int slots) {
        Configuration copy = new Configuration(settings);
        discardPrepared();
        CompletableFuture<MiniCluster> cluster =
                FutureUtils.supplyAsync(
                        () -> start(copy, slots),
                        work -> new Thread(work, "chunkwise-cluster-start").start());
        lastStart = cluster;
        PREPARED.set(new PreparedCluster(copy, slots, cluster));
    }

    /** Waits a few seconds at most for a cluster that is starting, and so still makes folders. */
    static void awaitStart() {
        lastStart
                .handle((cluster, failure) -> true)
                .completeOnTimeout(false, 5, TimeUnit.SECONDS)
                .join();
    }

    /**
     * Call this when the settings change, since a cluster that has started cannot take new
     * settings.
     */
    static void discardPrepared() {
        discard(PREPARED.getAndSet(null));
    }

    static MiniCluster take(Configuration settings, int slots) throws Exception {
        PreparedCluster prepared = PREPARED.getAndSet(null);
        stopUnused();
        if (prepared != null && prepared.fits(settings, slots)) {
            return prepared.cluster().get();
        }
        discard(prepared);
        return start(settings, slots);
    }

    static void retireAfter(MiniCluster cluster, CompletableFuture<?> job) {
        var unused = job.whenComplete((result, failure) -> RETIRED.add(cluster));
    }

    /** Stops the prepared cluster and the retired clusters, without waiting for them. */
    static void stopUnused() {
        discardPrepared();
        for (MiniCluster cluster = RETIRED.poll(); cluster != null; cluster = RETIRED.poll()) {
            var unused = cluster.closeAsync();
        }
    }

    private static void discard(@Nullable PreparedCluster prepared) {
        if (prepared != null) {
            var unused = prepared.cluster().thenCompose(MiniCluster::closeAsync);
        }
    }

    private static MiniCluster start(Configuration settings, int slots) throws Exception {
        Configuration own = new Configuration(settings);
        own.set(RestOptions.BIND_PORT, settings.getOptional(RestOptions.BIND_PORT).orElse("0"));
        MiniCluster cluster =
                new MiniCluster(
                        new MiniClusterConfiguration.Builder()
                                .setConfiguration(own)
                                .setNumTaskManagers(
                                        own.get(TaskManagerOptions.MINI_CLUSTER_NUM_TASK_MANAGERS))
                                .setNumSlotsPerTaskManager(slots)
                                .setRpcServiceSharing(RpcServiceSharing.SHARED)
                                .build());
        cluster.start();
        return cluster;
    }
}
