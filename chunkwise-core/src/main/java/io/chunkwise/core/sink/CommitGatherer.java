package io.chunkwise.core.sink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.CommittableSummary;
import org.apache.flink.streaming.api.connector.sink2.CommittableWithLineage;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.function.SerializableSupplier;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Gathers the files of all writers into one commit: for each checkpoint that has any, and when the
 * input ends. An overwrite has only that last commit. A sink says what its commits hold, and how
 * its checkpoints store the files.
 *
 * @param <F> a file that a writer has staged
 * @param <C> a commit
 */
@Internal
public abstract class CommitGatherer<F, C> extends AbstractStreamOperator<CommittableMessage<C>>
        implements OneInputStreamOperator<CommittableMessage<F>, CommittableMessage<C>> {

    private static final long serialVersionUID = 1L;

    private final boolean overwrite;

    private transient List<F> files = new ArrayList<>();
    private transient long lastCheckpoint;
    private transient boolean ended;

    /**
     * What a checkpoint holds.
     *
     * @param files those that are in no commit yet
     * @param ended whether the last commit has been handed on
     */
    public record Gathered<F>(List<F> files, boolean ended) {}

    protected CommitGatherer(boolean overwrite) {
        this.overwrite = overwrite;
    }

    /** Runs first, whether or not there is a checkpoint to restore. */
    protected abstract Gathered<F> restore(StateInitializationContext context) throws Exception;

    protected abstract void save(Gathered<F> gathered) throws Exception;

    /**
     * @param last whether the input has ended. Only then may there be no files.
     */
    protected abstract C commitOf(long checkpoint, List<F> files, boolean last) throws IOException;

    /**
     * A sink's pre-commit topology: this operator in one subtask, which feeds one committer.
     *
     * @param uid what the operator adds to the sink's uid, if that has one. A sink must never
     *     change it, since savepoints find the state by it.
     */
    public final DataStream<CommittableMessage<C>> addTo(
            DataStream<CommittableMessage<F>> staged,
            @Nullable String uid,
            SerializableSupplier<SimpleVersionedSerializer<C>> commits) {
        SingleOutputStreamOperator<CommittableMessage<C>> gathered =
                staged.global()
                        .transform("Gather", CommittableMessageTypeInfo.of(commits), this)
                        .forceNonParallel();
        // Flink wants a uid here exactly if the sink, and so its writer, has one.
        if (uid != null && staged.getTransformation().getInputs().get(0).getUid() != null) {
            gathered.uid(uid);
        }
        return gathered.global();
    }

    @Override
    public final void initializeState(StateInitializationContext context) throws Exception {
        Gathered<F> restored = restore(context);
        files = new ArrayList<>(restored.files());
        ended = restored.ended();
        lastCheckpoint = context.getRestoredCheckpointId().orElse(0);
    }

    @Override
    public final void processElement(StreamRecord<CommittableMessage<F>> element) {
        if (element.getValue() instanceof CommittableWithLineage<F> staged) {
            checkState(!(overwrite && ended), "The overwrite has already been committed.");
            files.add(staged.getCommittable());
        }
    }

    @Override
    public final void prepareSnapshotPreBarrier(long checkpoint) throws IOException {
        lastCheckpoint = checkpoint;
        if (!overwrite && !files.isEmpty()) {
            emit(checkpoint, false);
        }
    }

    @Override
    public final void snapshotState(StateSnapshotContext context) throws Exception {
        save(new Gathered<>(List.copyOf(files), ended));
    }

    @Override
    public final void finish() throws IOException {
        // After a restore from the last checkpoint, a second overwrite would empty the table.
        if (!ended || !files.isEmpty()) {
            emit(lastCheckpoint + 1, true);
            ended = true;
        }
    }

    private void emit(long checkpoint, boolean last) throws IOException {
        C commit = commitOf(checkpoint, List.copyOf(files), last);
        files.clear();
        output.collect(new StreamRecord<>(new CommittableSummary<>(0, 1, checkpoint, 1, 0)));
        output.collect(new StreamRecord<>(new CommittableWithLineage<>(commit, checkpoint, 0)));
    }
}
