package io.chunkwise.core.commit;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.CollectionUtil;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Gathers the writers' results into numbered commits: one for each checkpoint that has results, and
 * one when the input ends. An overwrite has only that last commit.
 *
 * <p>The state holds the sink's id and next sequence number. After a restore the gatherer compares
 * them with the table's record, and refuses a savepoint that is older than the sink's last commit.
 */
class CommitGatherer<R extends WriteResult>
        extends AbstractStreamOperator<CommittableMessage<Commit<R>>>
        implements OneInputStreamOperator<CommittableMessage<R>, CommittableMessage<Commit<R>>> {

    private static final long serialVersionUID = 1L;

    final CommittingSink<?, R> sink;
    private final UUID planId;

    /**
     * The commit that is being gathered, with the next unused sequence number. It is the operator's
     * state.
     */
    private transient Commit<R> next;

    private transient ListState<Commit<R>> state;
    private transient long lastCheckpoint;

    /**
     * Used if the sink {@link CommittingSink#commitsEachCheckpointApart commits each checkpoint
     * apart}. It is emptied before each snapshot.
     */
    private transient NavigableMap<Long, List<R>> resultsByCheckpoint;

    @SuppressWarnings("NullAway.Init") // Flink initializes the state first.
    CommitGatherer(CommittingSink<?, R> sink, UUID planId) {
        this.sink = sink;
        this.planId = planId;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        // Union state reaches the first subtask even if a scheduler adds more subtasks.
        state =
                new SimpleVersionedListState<>(
                        context.getOperatorStateStore()
                                .getUnionListState(
                                        new ListStateDescriptor<>(
                                                "next-commit",
                                                BytePrimitiveArraySerializer.INSTANCE)),
                        sink.getCommittableSerializer());
        lastCheckpoint = context.getRestoredCheckpointId().orElse(0);
        resultsByCheckpoint = new TreeMap<>();
        String job = CommittingSink.jobName(planId, getRuntimeContext().getJobInfo().getJobId());
        String id = job;
        long sequence = 1;
        CommittingSink.UncommittedResults<R> uncommitted =
                new CommittingSink.UncommittedResults<>(List.of(), /* ended= */ false);
        List<Commit<R>> restored = CollectionUtil.iterableToList(state.get());
        if (!restored.isEmpty()) {
            Commit<R> saved = restored.get(0);
            id = saved.sink();
            sequence = saved.sequence();
            uncommitted = new CommittingSink.UncommittedResults<>(saved.results(), saved.last());
        } else if (context.isRestored()) {
            // The savepoint holds no sink id. Every restore of it derives the same id, so that a
            // second restore is noticed.
            id = getOperatorID() + "-" + lastCheckpoint;
            uncommitted = sink.takeUnsequenced(context.getOperatorStateStore());
        }
        next =
                new Commit<>(
                        id,
                        sequence,
                        UUID.randomUUID().toString(),
                        job,
                        0,
                        isCheckpointed() ? Commit.Kind.CHECKPOINTED : Commit.Kind.STARTS_OVER,
                        uncommitted.ended(),
                        new ArrayList<>(uncommitted.results()));
        if (context.isRestored() && !sink.allowStaleRestore) {
            SinkProgress progress = sink.openTarget().progress(id);
            if (progress.sequence() >= sequence && !progress.includes(next)) {
                throw sink.outOfSequence(progress.sequence(), sequence - 1);
            }
        }
    }

    @Override
    public final void processElement(StreamRecord<CommittableMessage<R>> element) {
        if (element.getValue() instanceof CommittableWithLineage<R> message) {
            R result = message.getCommittable();
            if (sink.overwrite && next.last()) {
                checkState(result.rows() == 0, "The overwrite has already been committed.");
            } else if (!sink.overwrite && sink.commitsEachCheckpointApart()) {
                resultsByCheckpoint
                        .computeIfAbsent(message.getCheckpointId(), id -> new ArrayList<>())
                        .add(result);
            } else {
                next.results().add(result);
            }
        }
    }

    @Override
    public final void prepareSnapshotPreBarrier(long checkpoint) {
        lastCheckpoint = checkpoint;
        if (!sink.overwrite && hasResults()) {
            emitCommits(checkpoint, /* last= */ false);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        state.update(isFirstSubtask() ? List.of(next) : List.of());
    }

    @Override
    public void finish() throws Exception {
        // After a restore from the final checkpoint, a second overwrite would empty the table.
        if (isFirstSubtask() && (!next.last() || hasResults())) {
            emitCommits(lastCheckpoint + 1, /* last= */ true);
        }
    }

    /** Hands a message on to the committer. */
    void emit(CommittableMessage<Commit<R>> message) {
        output.collect(new StreamRecord<>(message));
    }

    final boolean isCheckpointed() {
        return getContainingTask().getEnvironment().getJobType() == JobType.STREAMING
                && CheckpointingOptions.isCheckpointingEnabled(
                        getContainingTask().getJobConfiguration());
    }

    private boolean isFirstSubtask() {
        return getRuntimeContext().getTaskInfo().getIndexOfThisSubtask() == 0;
    }

    private boolean hasResults() {
        return !next.results().isEmpty() || !resultsByCheckpoint.isEmpty();
    }

    private void emitCommits(long checkpoint, boolean last) {
        List<List<R>> groups = new ArrayList<>(resultsByCheckpoint.values());
        resultsByCheckpoint.clear();
        if (groups.isEmpty() || !next.results().isEmpty()) {
            groups.add(0, next.results());
        }
        emit(new CommittableSummary<>(0, 1, checkpoint, groups.size(), 0));
        for (int i = 0; i < groups.size(); i++) {
            boolean ends = last && i == groups.size() - 1;
            Commit<R> commit = newCommit(next.sequence() + i, checkpoint, ends, groups.get(i));
            emit(new CommittableWithLineage<>(commit, checkpoint, 0));
        }
        next = newCommit(next.sequence() + groups.size(), 0, last, new ArrayList<>());
    }

    private Commit<R> newCommit(long sequence, long checkpoint, boolean last, List<R> results) {
        return new Commit<>(
                next.sink(),
                sequence,
                next.run(),
                next.job(),
                checkpoint,
                next.kind(),
                last,
                results);
    }
}
