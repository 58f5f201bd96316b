package io.chunkwise.core.commit;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.sink.SinkInput;
import io.chunkwise.core.source.StateSerializer;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.SupportsConcurrentExecutionAttempts;
import org.apache.flink.api.common.state.OperatorStateStore;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.api.connector.sink2.CommitterInitContext;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.api.connector.sink2.SupportsCommitter;
import org.apache.flink.api.dag.Transformation;
import org.apache.flink.core.io.SimpleVersionedSerialization;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessage;
import org.apache.flink.streaming.api.connector.sink2.CommittableMessageTypeInfo;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreCommitTopology;
import org.apache.flink.streaming.api.connector.sink2.SupportsPreWriteTopology;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperatorFactory;
import org.apache.flink.streaming.api.operators.SimpleOperatorFactory;
import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.UUID;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A sink that writes each row exactly once.
 *
 * <pre>
 * writers -- write results --> gatherer -- commits --> committer --> table
 * </pre>
 *
 * <ol>
 *   <li>Writers store rows under names that no other attempt uses, where no reader looks.
 *   <li>The {@link CommitGatherer} makes one {@link Commit} of a checkpoint's results, with the
 *       sink's id and its next sequence number.
 *   <li>Flink keeps the commit in the checkpoint, and gives it to the {@link SequencedCommitter}
 *       once the checkpoint is complete, and again after each restore.
 *   <li>The table records the sink's {@link SinkProgress} in the same step as the commit. That
 *       record alone decides whether a commit is new, a replay, or out of sequence.
 * </ol>
 *
 * <p>A format supplies its writers and its {@link CommitTarget}.
 *
 * @param <T> the type of the input
 * @param <R> what its writers hand over
 */
@Internal
public abstract class CommittingSink<T, R extends WriteResult>
        implements Sink<T>,
                SupportsPreWriteTopology<T>,
                SupportsPreCommitTopology<R, Commit<R>>,
                SupportsCommitter<Commit<R>>,
                SupportsConcurrentExecutionAttempts {

    private static final long serialVersionUID = 1L;

    /** Higher than any serializer version that a sink used for its commits in release 0.1.0. */
    private static final int COMMIT_VERSION = 3;

    final String table;
    final boolean overwrite;
    final boolean allowStaleRestore;

    /** A random id, which is drawn again each time that the sink is added to a job. */
    private UUID planId = UUID.randomUUID();

    /**
     * Where the gatherer runs. Flink finds an operator's state by its uid or else by its place in
     * the job's graph, so a sink that changed this could not restore its savepoints.
     */
    protected enum GathererPlace {
        OPERATOR,
        OPERATOR_WITH_UID,
        IN_COMMITTER
    }

    /**
     * Results that are in no commit yet.
     *
     * @param ended whether the sink's final commit has been passed to the committer
     */
    public record UncommittedResults<R>(List<R> results, boolean ended) {}

    /**
     * @param table the table's name in errors and logs
     * @param overwrite whether there is only one commit, when the input ends
     */
    protected CommittingSink(String table, boolean overwrite, boolean allowStaleRestore) {
        this.table = table;
        this.overwrite = overwrite;
        this.allowStaleRestore = allowStaleRestore;
    }

    /**
     * Derives {@link Commit#job}, which names a sink in one job through that job's restarts. A sink
     * that is not restored also takes this name as its id.
     */
    public static String jobName(UUID planId, JobID job) {
        return UUID.nameUUIDFromBytes((job + "/" + planId).getBytes(UTF_8)).toString();
    }

    /** Checks the table when the job is planned, and adds any steps before the writers. */
    protected abstract DataStream<T> plan(DataStream<T> input, UUID planId) throws IOException;

    protected abstract CommitTarget<R> openTarget() throws IOException;

    protected abstract GathererPlace gathererPlace();

    /**
     * Whether a writer's results of two checkpoints must not share a commit, as they otherwise do
     * when the first checkpoint is aborted before it reaches the gatherer.
     */
    protected boolean commitsEachCheckpointApart() {
        return false;
    }

    /** Reads a pending commit from a checkpoint of release 0.1.0. */
    protected abstract Commit<R> readUnsequenced(int version, DataInputView in) throws IOException;

    /**
     * Removes and returns the uncommitted results that a gatherer of release 0.1.0 left in the
     * operator's state.
     */
    protected UncommittedResults<R> takeUnsequenced(OperatorStateStore state) throws Exception {
        return new UncommittedResults<>(List.of(), /* ended= */ false);
    }

    @Override
    public final DataStream<T> addPreWriteTopology(DataStream<T> input) {
        planId = UUID.randomUUID();
        try {
            DataStream<T> planned = plan(input, planId);
            if (overwrite && SinkInput.isUnbounded(input)) {
                throw new ValidationException(
                        "The sink of " + table + " cannot overwrite from an unbounded input.");
            }
            SinkInput.requireCommits(input, "The sink of " + table);
            return planned;
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    @Override
    public final DataStream<CommittableMessage<Commit<R>>> addPreCommitTopology(
            DataStream<CommittableMessage<R>> results) {
        if (gathererPlace() == GathererPlace.IN_COMMITTER) {
            return new CommitterInput<>(results.global(), new GatheringCommitter<>(this, planId));
        }
        SingleOutputStreamOperator<CommittableMessage<Commit<R>>> commits =
                results.global()
                        .transform(
                                "Gather",
                                CommittableMessageTypeInfo.of(this::getCommittableSerializer),
                                new CommitGatherer<>(this, planId))
                        .forceNonParallel();
        // Flink wants a uid here exactly if the sink, and so its writer, has one.
        if (gathererPlace() == GathererPlace.OPERATOR_WITH_UID
                && results.getTransformation().getInputs().get(0).getUid() != null) {
            commits.uid("gather");
        }
        return new CommitterInput<>(commits.global(), null);
    }

    @Override
    public Committer<Commit<R>> createCommitter(CommitterInitContext context) throws IOException {
        return new SequencedCommitter<>(
                this,
                context.metricGroup(),
                context.getRestoredCheckpointId(),
                context.getTaskInfo().getAttemptNumber());
    }

    @Override
    public final SimpleVersionedSerializer<Commit<R>> getCommittableSerializer() {
        return new StateSerializer<>("pending commit to " + table, COMMIT_VERSION) {
            @Override
            protected void write(Commit<R> commit, DataOutputView out) throws IOException {
                out.writeUTF(commit.sink());
                out.writeLong(commit.sequence());
                out.writeUTF(commit.run());
                out.writeUTF(commit.job());
                out.writeLong(commit.checkpoint());
                out.writeUTF(commit.kind().name());
                out.writeBoolean(commit.last());
                SimpleVersionedSerialization.writeVersionAndSerializeList(
                        getWriteResultSerializer(), commit.results(), out);
            }

            @Override
            protected Commit<R> read(int version, DataInputView in) throws IOException {
                return version < COMMIT_VERSION
                        ? readUnsequenced(version, in)
                        : new Commit<>(
                                in.readUTF(),
                                in.readLong(),
                                in.readUTF(),
                                in.readUTF(),
                                in.readLong(),
                                Commit.Kind.valueOf(in.readUTF()),
                                in.readBoolean(),
                                SimpleVersionedSerialization.readVersionAndDeserializeList(
                                        getWriteResultSerializer(), in));
            }
        };
    }

    /**
     * The error for a job whose sequence number does not match the sink's last commit in the table.
     */
    final RuntimeException outOfSequence(long tableSequence, long jobSequence) {
        return new SuppressRestartsException(
                new IOException(
                        String.format(
                                Locale.ROOT,
                                "%s: the table has this sink's commits up to number %d, but the job goes on from number %d. %s Restore the sink's latest savepoint or checkpoint, or set '%s' = 'true' to go on from this one.",
                                table,
                                tableSequence,
                                jobSequence,
                                tableSequence > jobSequence
                                        ? "Its savepoint is an old one, or has been restored before, so rows would be written twice."
                                        : "The rows of the commits in between are missing, as when a table is replaced.",
                                SharedOptions.SINK_ALLOW_STALE_RESTORE.key())));
    }

    /**
     * The stream to which Flink adds its committer. Overriding {@code transform} is the only way to
     * give the committer one subtask, which keeps restored commits ahead of new ones, or to replace
     * it with a {@link GatheringCommitter}.
     */
    private static final class CommitterInput<M> extends DataStream<M> {

        private final @Nullable OneInputStreamOperator<?, ?> replacement;

        @SuppressWarnings("unchecked") // A replacement takes the results in place of commits.
        CommitterInput(DataStream<?> input, @Nullable OneInputStreamOperator<?, ?> replacement) {
            super(input.getExecutionEnvironment(), (Transformation<M>) input.getTransformation());
            this.replacement = replacement;
        }

        @Override
        @SuppressWarnings("unchecked")
        public <O> SingleOutputStreamOperator<O> transform(
                String name,
                TypeInformation<O> type,
                OneInputStreamOperatorFactory<M, O> flinkCommitter) {
            return doTransform(
                            name,
                            type,
                            replacement == null
                                    ? flinkCommitter
                                    : SimpleOperatorFactory.of(
                                            (OneInputStreamOperator<M, O>) replacement))
                    .setParallelism(1);
        }
    }
}
