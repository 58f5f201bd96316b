package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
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

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Gathers the files of all writers into one commit for each checkpoint. An overwrite has a single
 * commit, when the input ends.
 */
final class CommitGatherer extends AbstractStreamOperator<CommittableMessage<LanceCommit>>
        implements OneInputStreamOperator<
                CommittableMessage<StagedFile>, CommittableMessage<LanceCommit>> {

    private static final long serialVersionUID = 1L;

    private final LanceTarget target;

    private transient String run;
    private transient List<StagedFile> files;
    private transient ListState<StagedFile> filesState;
    private transient ListState<Boolean> endedState;
    private transient long lastCheckpoint;
    private transient boolean ended;

    @SuppressWarnings("NullAway.Init") // Flink calls initializeState first.
    CommitGatherer(LanceTarget target) {
        this.target = target;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        filesState =
                new SimpleVersionedListState<>(
                        context.getOperatorStateStore()
                                .getListState(
                                        new ListStateDescriptor<>(
                                                "files", BytePrimitiveArraySerializer.INSTANCE)),
                        StagedFile.SERIALIZER);
        endedState =
                context.getOperatorStateStore()
                        .getListState(new ListStateDescriptor<>("ended", Types.BOOLEAN));
        run = UUID.randomUUID().toString();
        lastCheckpoint = context.getRestoredCheckpointId().orElse(0);
        files = new ArrayList<>();
        filesState.get().forEach(files::add);
        ended = endedState.get().iterator().hasNext();
    }

    @Override
    public void processElement(StreamRecord<CommittableMessage<StagedFile>> element) {
        if (element.getValue() instanceof CommittableWithLineage<StagedFile> staged) {
            files.add(staged.getCommittable());
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) throws IOException {
        lastCheckpoint = checkpoint;
        if (!target.overwrite() && !files.isEmpty()) {
            emit(checkpoint, false);
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        filesState.update(files);
        endedState.update(ended ? List.of(true) : List.of());
    }

    @Override
    public void finish() throws IOException {
        // After a restore from the last checkpoint, a second overwrite would empty the dataset.
        if (!ended || !files.isEmpty()) {
            emit(lastCheckpoint + 1, true);
            ended = true;
        }
    }

    private void emit(long checkpoint, boolean last) throws IOException {
        boolean checkpointed =
                getContainingTask().getEnvironment().getJobType() == JobType.STREAMING
                        && CheckpointingOptions.isCheckpointingEnabled(
                                getContainingTask().getJobConfiguration());
        LanceCommit commit =
                new LanceCommit(
                        run, checkpoint, versionBefore(), checkpointed, last, List.copyOf(files));
        files.clear();
        output.collect(new StreamRecord<>(new CommittableSummary<>(0, 1, checkpoint, 1, 0)));
        output.collect(new StreamRecord<>(new CommittableWithLineage<>(commit, checkpoint, 0)));
    }

    /** From the files if possible: a batch job may run this task again after the commit. */
    private long versionBefore() throws IOException {
        if (!files.isEmpty()) {
            return files.stream().mapToLong(StagedFile::version).max().orElseThrow();
        }
        try (Snapshot snapshot = target.location().latest()) {
            return snapshot.version();
        }
    }
}
