package io.chunkwise.cli;

import org.apache.flink.api.connector.source.DynamicFilteringInfo;
import org.apache.flink.api.connector.source.DynamicParallelismInference;
import org.apache.flink.configuration.BatchExecutionOptions;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.streaming.api.graph.GlobalStreamExchangeMode;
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
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * Lets the rows of a large SELECT with no shuffle reach the client while the scan runs. A batch job
 * would otherwise store all of them before it printed the first, and so could not be stopped by a
 * reader such as {@code head}.
 */
final class PlainSelects {

    private PlainSelects() {}

    /** Makes all exchanges of such a SELECT pipelined, and leaves any other job as it is. */
    static void pipeline(StreamGraph graph, int slots) throws ReflectiveOperationException {
        Collection<StreamNode> nodes = graph.getStreamNodes();
        List<StreamEdge> edges =
                nodes.stream().flatMap(node -> node.getInEdges().stream()).toList();
        if (graph.getJobType() != JobType.BATCH
                || nodes.stream()
                        .noneMatch(
                                node ->
                                        node.getOperatorFactory()
                                                instanceof CollectSinkOperatorFactory)
                || nodes.stream()
                        .anyMatch(
                                node -> node.getParallelism() < 1 || node.getParallelism() > slots)
                || edges.stream()
                        .anyMatch(edge -> edge.getExchangeMode() != StreamExchangeMode.UNDEFINED)
                || isSmall(nodes)) {
            return;
        }
        graph.setDynamic(false);
        graph.setGlobalStreamExchangeMode(GlobalStreamExchangeMode.ALL_EDGES_PIPELINED);
        for (StreamEdge edge : edges) {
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
     * Whether each source has work for only one reader. Such a job ends soon anyway, and its rows
     * keep their order if it is left to run with one reader.
     */
    private static boolean isSmall(Collection<StreamNode> nodes)
            throws ReflectiveOperationException {
        // The factory has no getter for its source.
        Field source = SourceOperatorFactory.class.getDeclaredField("source");
        source.setAccessible(true);
        for (StreamNode node : nodes) {
            if (node.getOperatorFactory() instanceof SourceOperatorFactory<?> factory
                    && !(source.get(factory) instanceof DynamicParallelismInference sized
                            && sized.inferParallelism(new UpToTwoReaders()) == 1)) {
                return false;
            }
        }
        return true;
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
