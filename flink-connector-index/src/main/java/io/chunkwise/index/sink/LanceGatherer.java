package io.chunkwise.index.sink;

import io.chunkwise.core.sink.CommitGatherer;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.CheckpointingOptions;
import org.apache.flink.runtime.jobgraph.JobType;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.streaming.api.operators.util.SimpleVersionedListState;
import org.apache.flink.util.CollectionUtil;

import java.io.IOException;
import java.util.List;
import java.util.UUID;

/** Makes a {@link LanceCommit} of each checkpoint's files. */
final class LanceGatherer extends CommitGatherer<StagedFile, LanceCommit> {

    private static final long serialVersionUID = 1L;

    /**
     * With the job's id, it names the one commit of a job without checkpoints, through all its
     * attempts.
     */
    private final String planned = UUID.randomUUID().toString();

    /** The dataset's version before any attempt, or 0 if there was no dataset. */
    private final long plannedVersion;

    private transient String sink;
    private transient String run;
    private transient ListState<StagedFile> filesState;
    private transient ListState<Boolean> endedState;

    @SuppressWarnings("NullAway.Init") // Flink restores first.
    LanceGatherer(LanceTarget target) throws IOException {
        super(target.overwrite());
        try (Snapshot snapshot = target.location().find()) {
            this.plannedVersion = snapshot == null ? 0 : snapshot.version();
        }
    }

    @Override
    protected Gathered<StagedFile> restore(StateInitializationContext context) throws Exception {
        OperatorStateStore store = context.getOperatorStateStore();
        filesState =
                new SimpleVersionedListState<>(
                        store.getListState(
                                new ListStateDescriptor<>(
                                        "files", BytePrimitiveArraySerializer.INSTANCE)),
                        StagedFile.SERIALIZER);
        endedState = store.getListState(new ListStateDescriptor<>("ended", Types.BOOLEAN));
        run = UUID.randomUUID().toString();
        ListState<String> sinkState =
                store.getListState(new ListStateDescriptor<>("sink", Types.STRING));
        sink = CollectionUtil.iterableToList(sinkState.get()).stream().findFirst().orElse(run);
        sinkState.update(List.of(sink));
        return new Gathered<>(
                CollectionUtil.iterableToList(filesState.get()),
                endedState.get().iterator().hasNext());
    }

    @Override
    protected void save(Gathered<StagedFile> gathered) throws Exception {
        filesState.update(gathered.files());
        endedState.update(gathered.ended() ? List.of(true) : List.of());
    }

    @Override
    protected LanceCommit commitOf(long checkpoint, List<StagedFile> files, boolean last) {
        boolean checkpointed =
                getContainingTask().getEnvironment().getJobType() == JobType.STREAMING
                        && CheckpointingOptions.isCheckpointingEnabled(
                                getContainingTask().getJobConfiguration());
        if (!checkpointed) {
            String job = getRuntimeContext().getJobInfo().getJobId() + "-" + planned;
            return new LanceCommit(job, job, checkpoint, plannedVersion, false, last, files);
        }
        long version = files.stream().mapToLong(StagedFile::version).max().orElse(plannedVersion);
        return new LanceCommit(sink, run, checkpoint, version, true, last, files);
    }
}
