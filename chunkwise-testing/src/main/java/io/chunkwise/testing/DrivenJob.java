package io.chunkwise.testing;

import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.runtime.checkpoint.OperatorSubtaskState;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.jobgraph.OperatorID;
import org.apache.flink.runtime.metrics.groups.InternalOperatorMetricGroup;
import org.apache.flink.runtime.metrics.groups.UnregisteredMetricGroups;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.runtime.operators.testutils.MockEnvironmentBuilder;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamNode;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.util.OneInputStreamOperatorTestHarness;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.InstantiationUtil;

import org.jspecify.annotations.Nullable;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * Runs the operators that Flink makes of a sink, from its writers on, without a cluster. The test
 * decides when a checkpoint is taken and when it completes, and when the job restarts.
 */
public final class DrivenJob {

    private static final int MAX_PARALLELISM = 128;

    private final JobID id = new JobID();
    private final Mode mode;
    private final List<StreamNode> nodes;
    private long lastCheckpoint;

    /** How the job is run. */
    public enum Mode {
        BATCH,
        /** Streaming without a checkpoint interval, which is Flink's default. */
        WITHOUT_INTERVAL,
        CHECKPOINTED
    }

    /** A checkpoint or a savepoint: the state of each operator's first subtask. */
    public record SavedState(long id, List<OperatorSubtaskState> states) {}

    /** Plans the job. */
    public DrivenJob(Sink<RowData> sink, Mode mode) {
        this.mode = mode;
        StreamExecutionEnvironment env =
                new StreamExecutionEnvironment(new Configuration())
                        .setRuntimeMode(
                                mode == Mode.BATCH
                                        ? RuntimeExecutionMode.BATCH
                                        : RuntimeExecutionMode.STREAMING);
        if (mode == Mode.CHECKPOINTED) {
            env.enableCheckpointing(Long.MAX_VALUE / 2);
        }
        env.fromSequence(0, 0)
                .<RowData>map(id -> GenericRowData.of(), InternalTypeInfo.ofFields())
                .sinkTo(sink);
        this.nodes =
                env.getStreamGraph().getStreamNodes().stream()
                        .sorted(Comparator.comparing(StreamNode::getId))
                        .dropWhile(node -> !node.getOperatorName().endsWith("Writer"))
                        .toList();
    }

    /** Writes the rows in one whole batch job, with one writer. */
    public static void run(Sink<RowData> sink, List<RowData> rows) throws Exception {
        try (Run run = new DrivenJob(sink, Mode.BATCH).start(1, null)) {
            run.write(rows).finish();
        }
    }

    /** Starts or restarts the job. Earlier runs may be left going, as on a lost TaskManager. */
    public Run start(int writers, @Nullable SavedState from) throws Exception {
        lastCheckpoint = Math.max(lastCheckpoint, from == null ? 0 : from.id());
        Run run = new Run();
        try {
            for (int node = 0; node < nodes.size(); node++) {
                run.open(node, node == 0 ? writers : 1, from);
            }
            return run;
        } catch (Exception e) {
            run.close();
            throw e;
        }
    }

    /** The job's tasks between two restarts. Closing it commits nothing. */
    public final class Run implements AutoCloseable {

        private final List<List<OneInputStreamOperatorTestHarness<Object, Object>>> operators =
                new ArrayList<>();
        private final List<AutoCloseable> resources = new ArrayList<>();
        private final Map<String, Gauge<?>> gauges = new HashMap<>();

        /** Deals the rows out to the writers. */
        public Run write(List<RowData> rows) throws Exception {
            for (int i = 0; i < rows.size(); i++) {
                write(i % operators.get(0).size(), rows.subList(i, i + 1));
            }
            return this;
        }

        public Run write(int writer, List<RowData> rows) throws Exception {
            for (RowData row : rows) {
                operators.get(0).get(writer).processElement(new StreamRecord<>(row));
            }
            return this;
        }

        /**
         * Takes a checkpoint without notifying the operators of its completion, as a savepoint of a
         * running job does.
         */
        public SavedState save() throws Exception {
            long checkpoint = ++lastCheckpoint;
            List<OperatorSubtaskState> states = new ArrayList<>();
            for (int node = 0; node < operators.size(); node++) {
                for (var subtask : operators.get(node)) {
                    subtask.prepareSnapshotPreBarrier(checkpoint);
                    forward(subtask, node);
                    OperatorSubtaskState state = subtask.snapshot(checkpoint, 0);
                    if (states.size() == node) {
                        states.add(state);
                    }
                }
            }
            return new SavedState(checkpoint, states);
        }

        /**
         * Starts a checkpoint and aborts it after the writers have flushed, so that no later
         * operator sees it.
         */
        public void abortCheckpoint() throws Exception {
            long checkpoint = ++lastCheckpoint;
            for (var writer : operators.get(0)) {
                writer.prepareSnapshotPreBarrier(checkpoint);
                forward(writer, 0);
            }
        }

        public void complete(SavedState checkpoint) throws Exception {
            operators.get(operators.size() - 1).get(0).notifyOfCompletedCheckpoint(checkpoint.id());
        }

        /**
         * Takes a checkpoint and completes it. This also stands for the savepoint with which a job
         * stops.
         */
        public SavedState checkpoint() throws Exception {
            SavedState checkpoint = save();
            complete(checkpoint);
            return checkpoint;
        }

        /** Ends the input. A job with checkpoints has yet to take its final one. */
        public Run endInput() throws Exception {
            for (int node = 0; node < operators.size(); node++) {
                for (var subtask : operators.get(node)) {
                    if (subtask.getOperator() instanceof BoundedOneInput bounded) {
                        bounded.endInput();
                    }
                    subtask.getOperator().finish();
                    forward(subtask, node);
                }
            }
            return this;
        }

        /** Runs the job to its end. */
        public void finish() throws Exception {
            endInput();
            if (mode == Mode.CHECKPOINTED) {
                checkpoint();
            }
        }

        /** A gauge of the subtask that registered it last. */
        public long gauge(String name) {
            return ((Number) requireNonNull(gauges.get(name), name).getValue()).longValue();
        }

        /** The first writer's counters. */
        public InternalOperatorMetricGroup writerMetrics() {
            return (InternalOperatorMetricGroup)
                    operators.get(0).get(0).getOperator().getMetricGroup();
        }

        @Override
        public void close() throws Exception {
            IOUtils.closeAll(resources);
            resources.clear();
        }

        private void forward(OneInputStreamOperatorTestHarness<Object, Object> from, int node)
                throws Exception {
            for (Object message : from.extractOutputValues()) {
                operators.get(node + 1).get(0).processElement(new StreamRecord<>(message));
            }
            from.getOutput().clear();
        }

        @SuppressWarnings("unchecked") // A graph's nodes have lost their types.
        private void open(int node, int parallelism, @Nullable SavedState from) throws Exception {
            operators.add(new ArrayList<>());
            for (int subtask = 0; subtask < parallelism; subtask++) {
                MockEnvironment environment = environment(subtask, parallelism);
                StreamOperatorFactory<?> factory =
                        InstantiationUtil.clone(nodes.get(node).getOperatorFactory());
                var harness =
                        factory instanceof SimpleOperatorFactory<?> simple
                                ? new OneInputStreamOperatorTestHarness<>(
                                        (OneInputStreamOperator<Object, Object>)
                                                simple.getOperator(),
                                        environment)
                                : new OneInputStreamOperatorTestHarness<>(
                                        (OneInputStreamOperatorFactory<Object, Object>) factory,
                                        environment);
                harness.setup((TypeSerializer<Object>) nodes.get(node).getTypeSerializerOut());
                resources.add(harness.getOperator()::close);
                resources.add(environment);
                if (from != null) {
                    harness.setRestoredCheckpointId(from.id());
                    harness.initializeState(from.states().get(node));
                }
                harness.open();
                operators.get(node).add(harness);
            }
        }

        private MockEnvironment environment(int subtask, int parallelism) {
            MockEnvironment environment =
                    new MockEnvironmentBuilder()
                            .setJobID(id)
                            .setJobType(mode == Mode.BATCH ? JobType.BATCH : JobType.STREAMING)
                            .setMaxParallelism(MAX_PARALLELISM)
                            .setParallelism(parallelism)
                            .setSubtaskIndex(subtask)
                            .setMetricGroup(new TaskMetrics())
                            .build();
            if (mode == Mode.CHECKPOINTED) {
                environment
                        .getJobConfiguration()
                        .set(CheckpointingOptions.CHECKPOINTING_INTERVAL, Duration.ofDays(1));
            }
            return environment;
        }

        private final class TaskMetrics
                extends UnregisteredMetricGroups.UnregisteredTaskMetricGroup {
            @Override
            public InternalOperatorMetricGroup getOrAddOperator(
                    OperatorID operator, String name, Map<String, String> variables) {
                return new UnregisteredMetricGroups.UnregisteredOperatorMetricGroup() {
                    @Override
                    public <V, G extends Gauge<V>> G gauge(String gaugeName, G gauge) {
                        gauges.put(gaugeName, gauge);
                        return gauge;
                    }
                };
            }
        }
    }
}
