package io.chunkwise.ndarray.sink.commit;

import io.chunkwise.ndarray.format.zarr.commit.Commit;
import io.chunkwise.ndarray.format.zarr.commit.ConcurrentWriterException;
import io.chunkwise.ndarray.format.zarr.commit.Transaction;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.StoreLayout;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;
import org.apache.flink.runtime.execution.SuppressRestartsException;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Makes one commit of all the batches of a checkpoint or of a batch job. It alone changes files
 * that readers see, so no two tasks ever touch one chunk.
 *
 * <p>It assumes that those batches all reach one subtask, and that a checkpoint's come before the
 * next one's. It has no state: Flink commits again after a restore, and the store's log tells which
 * batches it has and who made the last commit.
 */
@Internal
public final class StoreCommitter implements Committer<StagedBatch> {

    private final SinkSpec spec;
    private final String run;

    /**
     * @param run see {@link SinkSpec#run}
     */
    public StoreCommitter(SinkSpec spec, String run) {
        this.spec = spec;
        this.run = run;
    }

    @Override
    public void commit(Collection<CommitRequest<StagedBatch>> requests)
            throws IOException, InterruptedException {
        if (requests.isEmpty()) {
            return;
        }
        List<StagedBatch.Origin> origins =
                requests.stream().map(request -> request.getCommittable().origin()).toList();
        Transaction transaction =
                Transaction.begin(
                        spec.files(),
                        run,
                        origins.get(0).label(),
                        origins.stream()
                                .map(StagedBatch.Origin::writer)
                                .collect(Collectors.toSet()));
        List<StagedBatch> batches = new ArrayList<>();
        for (CommitRequest<StagedBatch> request : requests) {
            StagedBatch.Origin origin = request.getCommittable().origin();
            if (isCommitted(origin, transaction.previous())) {
                request.signalAlreadyCommitted();
            } else {
                batches.add(request.getCommittable());
            }
        }
        if (!batches.isEmpty()) {
            commitNew(transaction, batches);
        }
    }

    /** A job without checkpoints commits once, however its restart divides the rows. */
    private boolean isCommitted(StagedBatch.Origin origin, Commit previous) {
        return previous.includes(origin.writer(), origin.sequence())
                || (!origin.isCheckpointed() && origin.isOf(run) && previous.knows(run));
    }

    private void commitNew(Transaction transaction, List<StagedBatch> batches)
            throws IOException, InterruptedException {
        requireNoOtherWriter(transaction.previous(), batches);
        SinkSpec.Target target = spec.inspect();
        if (target.metadata().commitNumber() != transaction.previous().number()) {
            throw new ConcurrentWriterException(spec.path());
        }
        boolean needed =
                spec.store().isGrid()
                        ? addTiles(transaction, target, only(StagedBatch.Tiles.class, batches))
                        : addRows(transaction, target, only(StagedBatch.Rows.class, batches));
        if (!needed) {
            return;
        }
        List<StagedBatch.Origin> origins = batches.stream().map(StagedBatch::origin).toList();
        origins.forEach(origin -> transaction.include(origin.writer(), origin.sequence()));
        Set<String> committed = transaction.previous().writers().keySet();
        // After an overwrite or a grid's commit, nothing else that was staged can be committed.
        boolean sweep = spec.overwrite() || spec.store().isGrid();
        transaction.commit(
                spec.overwrite(),
                label ->
                        sweep
                                || origins.stream()
                                        .anyMatch(own -> own.supersedes(label, committed)));
    }

    /**
     * The last commit must be this job's or, before it has made one, the one that its writers saw.
     * Batches that it restored from another job's checkpoint are owed to the store in any case.
     */
    private void requireNoOtherWriter(Commit previous, List<StagedBatch> batches) {
        boolean alone =
                previous.knows(run)
                        ? previous.isBy(run)
                        : batches.stream()
                                .map(StagedBatch::origin)
                                .filter(origin -> origin.isOf(run))
                                .allMatch(origin -> origin.baseCommit() == previous.number());
        if (!alone) {
            // A restart would begin new writers, and so take turns with the other job.
            throw new SuppressRestartsException(new ConcurrentWriterException(spec.path()));
        }
    }

    /** Returns whether there is anything to commit. */
    private boolean addTiles(
            Transaction transaction, SinkSpec.Target target, List<StagedBatch.Tiles> batches)
            throws IOException {
        Extent extent = batches.get(0).extent();
        for (StagedBatch.Tiles tiles : batches) {
            checkState(tiles.extent().equals(extent), "The writers followed different plans.");
            // Other tools write no log.
            if (tiles.start() != target.length()) {
                throw new SuppressRestartsException(new ConcurrentWriterException(spec.path()));
            }
            tiles.additions().forEach(transaction::add);
            tiles.replacements().forEach(transaction::replace);
        }
        StoreLayout layout = target.layout();
        target.metadata()
                .write(
                        layout == null ? spec.newLayout(extent) : layout.withExtent(extent),
                        transaction);
        return true;
    }

    /** Returns whether there is anything to commit. */
    private boolean addRows(
            Transaction transaction, SinkSpec.Target target, List<StagedBatch.Rows> batches)
            throws IOException {
        StagedRows rows = new StagedRows(spec, batches);
        StoreLayout layout = target.layout();
        if (layout != null && rows.count() == 0) {
            return false;
        }
        // A job without checkpoints can only be run again from its start.
        boolean rerunnable = !spec.overwrite() && !batches.get(0).origin().isCheckpointed();
        if (rerunnable && layout != null) {
            for (Commit.Span abandoned : transaction.abandoned()) {
                if (RowDigest.areSame(rows, spec.files(), layout, abandoned)) {
                    transaction.claim(abandoned);
                    return true;
                }
            }
        }
        long start = target.length();
        List<Long> shape = List.of(start + rows.count());
        StoreLayout grown =
                layout == null
                        ? spec.newLayout(new Extent(shape, rows.chunking()))
                        : layout.withExtent(new Extent(shape, layout.extent().chunking()));
        RowPlacement.place(rows, grown, start, transaction);
        target.metadata().write(grown, transaction);
        if (rerunnable && rows.count() > 0) {
            transaction.claim(new Commit.Span(start, rows.count()));
        }
        return true;
    }

    private static <T> List<T> only(Class<T> type, List<StagedBatch> batches) {
        return batches.stream().map(type::cast).toList();
    }

    @Override
    public void close() {}
}
