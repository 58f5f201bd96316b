package io.chunkwise.cli;

import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.source.NdArraySource;

import org.apache.flink.api.connector.source.DynamicFilteringInfo;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.api.graph.StreamEdge;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.SourceOperatorFactory;
import org.apache.flink.streaming.api.operators.collect.CollectSinkOperatorFactory;
import org.apache.flink.streaming.api.transformations.StreamExchangeMode;
import org.apache.flink.streaming.runtime.partitioner.ForwardForUnspecifiedPartitioner;
import org.apache.flink.streaming.runtime.partitioner.ForwardPartitioner;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Runs all stages of two kinds of batch SELECT at once. Flink would run them one after another, and
 * store the whole result before the client got its first row.
 *
 * <ul>
 *   <li>A query of one small dataset becomes a single task, which starts and ends sooner.
 *   <li>The rows of a large query that only selects and filters reach the client while the scan
 *       runs, so that a reader such as {@code head} can stop it.
 * </ul>
 */
final class SimpleSelects {

    /** The operators of one task share its managed memory. */
    private static final int MOST_MEMORY_USERS = 4;

    private SimpleSelects() {}

    /**
     * Makes all exchanges of such a SELECT pipelined, and leaves any other job as it is.
     *
     * @return whether the job is a single task that aggregates or sorts, and so has no row before
     *     it is about to end
     */
    static boolean pipeline(StreamGraph graph, int slots) throws ReflectiveOperationException {
        Collection<StreamNode> nodes = graph.getStreamNodes();
        if (graph.getJobType() != JobType.BATCH
                || nodes.stream()
                        .noneMatch(
                                node ->
                                        node.getOperatorFactory()
                                                instanceof CollectSinkOperatorFactory)
                || nodes.stream()
                        .anyMatch(
                                node ->
                                        node.getParallelism() < 1
                                                || node.getParallelism() > slots)) {
            return false;
        }
        List<StreamEdge> edges =
                nodes.stream().flatMap(node -> node.getInEdges().stream()).toList();
        List<Object> sources = sources(nodes);
        boolean reorders =
                sources.stream().anyMatch(SimpleSelects::aggregates)
                        || edges.stream()
                                .anyMatch(
                                        edge ->
                                                edge.getExchangeMode()
                                                        != StreamExchangeMode.UNDEFINED);
        // A collection is left out, since finding its size would mean listing it once more.
        boolean mayBeOneTask =
                sources.size() == 1
                        && sources.get(0) instanceof NdArraySource arrays
                        && arrays.isOneDataset()
                        && canBeOneTask(nodes);
        if (reorders && !mayBeOneTask) {
            return false;
        }
        boolean small = sources.stream().allMatch(SimpleSelects::isSmall);
        if (small && mayBeOneTask) {
            nodes.forEach(node -> node.setParallelism(1));
            edges.forEach(edge -> edge.setPartitioner(new ForwardPartitioner<>()));
            runAtOnce(graph, edges);
            return reorders;
        }
        // A job with only small sources ends soon anyway, and its rows keep their order if it is
        // left to run with one reader.
        if (!small && !reorders) {
            runAtOnce(graph, edges);
        }
        return false;
    }

    private static void runAtOnce(StreamGraph graph, List<StreamEdge> edges)
            throws ReflectiveOperationException {
        graph.setDynamic(false);
        for (StreamEdge edge : edges) {
            hidden(StreamEdge.class, "exchangeMode").set(edge, StreamExchangeMode.PIPELINED);
            // Only a dynamic graph may leave this choice for later.
            if (edge.getPartitioner() instanceof ForwardForUnspecifiedPartitioner) {
                boolean alike =
                        graph.getSourceVertex(edge).getParallelism()
                                == graph.getTargetVertex(edge).getParallelism();
                edge.setPartitioner(
                        alike ? new ForwardPartitioner<>() : new RebalancePartitioner<>());
            }
        }
    }

    /**
     * The operators must form one line, since an operator that reads one of its inputs first could
     * block the other input for ever. An operator with keyed state needs its own shuffle.
     */
    private static boolean canBeOneTask(Collection<StreamNode> nodes)
            throws ReflectiveOperationException {
        Field configured = hidden(StreamNode.class, "parallelismConfigured");
        int memoryUsers = 0;
        for (StreamNode node : nodes) {
            if (node.getInEdges().size() > 1
                    || node.getOutEdges().size() > 1
                    || node.getStatePartitioners().length > 0
                    || (node.getParallelism() > 1 && configured.getBoolean(node))) {
                return false;
            }
            memoryUsers += node.getManagedMemoryOperatorScopeUseCaseWeights().isEmpty() ? 0 : 1;
        }
        return memoryUsers <= MOST_MEMORY_USERS;
    }

    private static List<Object> sources(Collection<StreamNode> nodes)
            throws ReflectiveOperationException {
        List<Object> sources = new ArrayList<>();
        for (StreamNode node : nodes) {
            if (node.getOperatorFactory() instanceof SourceOperatorFactory<?> factory) {
                sources.add(hidden(SourceOperatorFactory.class, "source").get(factory));
            }
        }
        return sources;
    }

    /**
     * Flink's client takes many rows far faster from a job that has ended than from one that runs.
     */
    private static boolean aggregates(Object source) {
        Analysis analysis =
                source instanceof NdArraySource arrays ? arrays.spec().analysis() : null;
        return analysis != null && analysis.plan().result() instanceof Result.Partials;
    }

    /** Whether a source has work for only one reader. */
    private static boolean isSmall(Object source) {
        return source instanceof DynamicParallelismInference sized
                && sized.inferParallelism(new UpToTwoReaders()) == 1;
    }

    /** A field for which Flink has no public accessor. */
    private static Field hidden(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static final class UpToTwoReaders implements DynamicParallelismInference.Context {

        @Override
        public int getParallelismInferenceUpperBound() {
            return 2;
        }

        @Override
        public long getDataVolumePerTask() {
            return BatchExecutionOptions.ADAPTIVE_AUTO_PARALLELISM_AVG_DATA_VOLUME_PER_TASK
                    .defaultValue()
                    .getBytes();
        }

        @Override
        public Optional<DynamicFilteringInfo> getDynamicFilteringInfo() {
            return Optional.empty();
        }
    }
}
