package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.layout.Commit;
import io.chunkwise.bucket.layout.DataFile;

import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Makes one commit of all writers' files: at each checkpoint, or for an overwrite at the end of the
 * input. It runs in one subtask.
 */
final class CommitGatherer extends AbstractStreamOperator<CommittableMessage<Commit>>
        implements OneInputStreamOperator<
                CommittableMessage<DataFile>, CommittableMessage<Commit>> {

    private static final long serialVersionUID = 1L;

    private final String sinkId;
    private final @Nullable Overwrite overwrite;

    /** Holds an overwrite until it is handed on. */
    private transient @Nullable ListState<byte[]> state;

    /** The files so far. Of an overwrite, also all fingerprints from the job's first planning. */
    private transient @Nullable Commit open;

    private transient long lastCheckpoint;

    CommitGatherer(String sinkId, @Nullable Overwrite overwrite) {
        this.sinkId = sinkId;
        this.overwrite = overwrite;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        lastCheckpoint = context.getRestoredCheckpointId().orElse(0);
        if (overwrite == null) {
            open = new Commit(sinkId, new ArrayList<>(), Map.of());
            return;
        }
        state =
                context.getOperatorStateStore()
                        .getListState(
                                new ListStateDescriptor<>(
                                        "overwrite", BytePrimitiveArraySerializer.INSTANCE));
        if (!context.isRestored()) {
            open = new Commit(sinkId, new ArrayList<>(), overwrite.planned());
        }
        for (byte[] saved : state.get()) {
            open = SimpleVersionedSerialization.readVersionAndDeSerialize(Commit.SERIALIZER, saved);
        }
    }

    @Override
    public void processElement(StreamRecord<CommittableMessage<DataFile>> element) {
        if (element.getValue() instanceof CommittableWithLineage<DataFile> file) {
            requireNonNull(open, "The overwrite has already been committed.")
                    .files()
                    .add(file.getCommittable());
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        lastCheckpoint = checkpointId;
        if (overwrite == null && open != null && !open.files().isEmpty()) {
            emit(checkpointId, open.files(), Map.of());
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        if (state != null) {
            state.update(
                    open == null
                            ? List.of()
                            : List.of(
                                    SimpleVersionedSerialization.writeVersionAndSerialize(
                                            Commit.SERIALIZER, open)));
        }
    }

    /** Commits even with no file, so that an empty table comes to exist. */
    @Override
    public void finish() {
        if (open == null) {
            return;
        }
        Map<String, String> replaces = new TreeMap<>();
        if (overwrite != null) {
            String empty = Commit.fingerprint(List.of());
            for (String partition :
                    Stream.concat(
                                    overwrite.always().stream(),
                                    open.files().stream().map(DataFile::partition))
                            .toList()) {
                replaces.put(partition, open.replaces().getOrDefault(partition, empty));
            }
        }
        emit(lastCheckpoint + 1, open.files(), replaces);
        open = null;
    }

    /** A job that starts over reaches the same id, and so does not commit twice. */
    private void emit(long checkpointId, List<DataFile> files, Map<String, String> replaces) {
        String id = getRuntimeContext().getJobInfo().getJobId() + "/" + sinkId + "/" + checkpointId;
        Commit commit = new Commit(id, List.copyOf(files), replaces);
        files.clear();
        output.collect(new StreamRecord<>(new CommittableSummary<>(0, 1, checkpointId, 1, 0)));
        output.collect(new StreamRecord<>(new CommittableWithLineage<>(commit, checkpointId, 0)));
    }
}
