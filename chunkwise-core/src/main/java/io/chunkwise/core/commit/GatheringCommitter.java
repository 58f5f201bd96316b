package io.chunkwise.core.commit;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.metrics.groups.SinkCommitterMetricGroup;
import org.apache.flink.runtime.metrics.groups.InternalSinkCommitterMetricGroup;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.streaming.runtime.operators.sink.committables.CheckpointCommittableManager;
import org.apache.flink.streaming.runtime.operators.sink.committables.CommittableCollector;
import org.apache.flink.streaming.runtime.operators.sink.committables.CommittableCollectorSerializer;

import java.io.IOException;
import java.util.List;
import java.util.UUID;

/**
 * The gatherer and the committer as one operator, for a sink whose savepoints have no operator
 * between the writers and the committer. It keeps pending commits as Flink's committer does.
 */
final class GatheringCommitter<R extends WriteResult> extends CommitGatherer<R> {

    private static final long serialVersionUID = 1L;

    private transient SequencedCommitter<R> committer;
    private transient CommittableCollector<Commit<R>> pending;
    private transient ListState<CommittableCollector<Commit<R>>> pendingState;

    @SuppressWarnings("NullAway.Init") // Flink initializes the state first.
    GatheringCommitter(CommittingSink<?, R> sink, UUID planId) {
        super(sink, planId);
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        SinkCommitterMetricGroup group = InternalSinkCommitterMetricGroup.wrap(getMetricGroup());
        committer =
                new SequencedCommitter<>(
                        sink,
                        group,
                        context.getRestoredCheckpointId(),
                        getRuntimeContext().getTaskInfo().getAttemptNumber());
        pendingState =
                new SimpleVersionedListState<>(
                        context.getOperatorStateStore()
                                .getListState(
                                        new ListStateDescriptor<>(
                                                "streaming_committer_raw_states",
                                                BytePrimitiveArraySerializer.INSTANCE)),
                        new CommittableCollectorSerializer<>(
                                sink.getCommittableSerializer(), 0, 1, group));
        pending = CommittableCollector.of(group);
        pendingState.get().forEach(pending::merge);
        commitUpTo(context.getRestoredCheckpointId().orElse(0));
    }

    @Override
    void emit(CommittableMessage<Commit<R>> message) {
        pending.addMessage(message);
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        pendingState.update(List.of(pending));
    }

    @Override
    public void notifyCheckpointComplete(long checkpoint) throws Exception {
        super.notifyCheckpointComplete(checkpoint);
        commitUpTo(checkpoint);
    }

    @Override
    public void finish() throws Exception {
        super.finish();
        if (!isCheckpointed()) {
            commitUpTo(Long.MAX_VALUE);
        }
    }

    private void commitUpTo(long checkpoint) throws IOException, InterruptedException {
        for (CheckpointCommittableManager<Commit<R>> due :
                pending.getCheckpointCommittablesUpTo(checkpoint)) {
            due.commit(committer, 0);
            pending.remove(due);
        }
    }
}
