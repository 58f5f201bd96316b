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

    private final LanceTarget target;

    private transient String run;
    private transient ListState<StagedFile> filesState;
    private transient ListState<Boolean> endedState;

    @SuppressWarnings("NullAway.Init") // Flink restores first.
    LanceGatherer(LanceTarget target) {
        super(target.overwrite());
        this.target = target;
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
    protected LanceCommit commitOf(long checkpoint, List<StagedFile> files, boolean last)
            throws IOException {
        boolean checkpointed =
                getContainingTask().getEnvironment().getJobType() == JobType.STREAMING
                        && CheckpointingOptions.isCheckpointingEnabled(
                                getContainingTask().getJobConfiguration());
        return new LanceCommit(run, checkpoint, versionBefore(files), checkpointed, last, files);
    }

    /** From the files if possible: a batch job may run this task again after the commit. */
    private long versionBefore(List<StagedFile> files) throws IOException {
        if (!files.isEmpty()) {
            return files.stream().mapToLong(StagedFile::version).max().orElseThrow();
        }
        try (Snapshot snapshot = target.location().latest()) {
            return snapshot.version();
        }
    }
}
