package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.FileCommitTarget;
import io.chunkwise.core.commit.FileTransaction;
import io.chunkwise.core.commit.Intent;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.execution.SuppressRestartsException;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Turns staged batches into changes of a Zarr group. The files that readers see change only during
 * a commit, so no two tasks ever touch one chunk.
 *
 * <p>The append of a job without checkpoints is <i>unconfirmed</i> until the log marks its commit
 * as done. If the job dies before that, its user sees a failure and runs it again. The log lists
 * the unconfirmed appends, so that such a rerun does not add the rows twice.
 */
@Internal
public final class StoreCommits extends FileCommitTarget<StagedBatch, ZarrLog.Details> {

    /** Bounds the list in the log, since a failed job may never be run again. */
    private static final int UNCONFIRMED_KEPT = 64;

    private final SinkSpec spec;
    private final ZarrLog log;

    public StoreCommits(SinkSpec spec) throws IOException {
        this(spec, spec.log());
    }

    private StoreCommits(SinkSpec spec, ZarrLog log) {
        super(log);
        this.spec = spec;
        this.log = log;
    }

    /** The details of a commit that changes no cell. */
    static ZarrLog.Details unchanged(ZarrLog log, ZarrLog.Details previous) throws IOException {
        Set<Long> done = previous.unconfirmed().isEmpty() ? Set.of() : log.head().done();
        return new ZarrLog.Details(
                previous.lastOverwrite(),
                previous.lastChange(),
                previous.unconfirmed().stream()
                        .skip(Math.max(0, previous.unconfirmed().size() - UNCONFIRMED_KEPT))
                        .filter(append -> !done.contains(append.commit()))
                        .toList());
    }

    @Override
    protected Stream<String> stagedEntries(StagedBatch batch) {
        return batch.stagedFiles().map(name -> name.substring(0, name.indexOf('/')));
    }

    @Override
    protected ZarrLog.Details prepare(
            Commit<StagedBatch> commit, FileTransaction<ZarrLog.Details> transaction)
            throws IOException {
        ZarrLog.Details before = unchanged(log, transaction.previous().details());
        if (commit.results().isEmpty()) {
            return before;
        }
        // Another job's change makes two kinds of commit stale: an overwrite, which may have been
        // computed from the store, and a write to a grid, whose chunks were planned for the old
        // axes.
        if (spec.overwrite()
                ? before.lastChange() > spec.lastCommitAtPlanning()
                : spec.store().isGrid() && before.lastOverwrite() > spec.lastCommitAtPlanning()) {
            throw new SuppressRestartsException(new ConcurrentWriterException(spec.path()));
        }
        SinkSpec.Target target = spec.inspect();
        List<ZarrLog.Append> unconfirmed =
                new ArrayList<>(spec.overwrite() ? List.of() : before.unconfirmed());
        if (spec.store().isGrid()) {
            addTiles(transaction, target, resultsAs(StagedBatch.Tiles.class, commit));
        } else if (!addRows(transaction, target, commit, unconfirmed)) {
            return new ZarrLog.Details(before.lastOverwrite(), before.lastChange(), unconfirmed);
        }
        if (spec.overwrite()) {
            ZarrNodes old = ZarrNodes.list(log.store(), spec.rowType().getFieldNames());
            old.metadata().forEach(transaction::removeMetadata);
            old.data().forEach(transaction::remove);
        }
        return new ZarrLog.Details(
                spec.overwrite() ? transaction.number() : before.lastOverwrite(),
                transaction.number(),
                unconfirmed);
    }

    /**
     * The commit turned out to be made already, perhaps by another job. This job will now succeed,
     * so its append is confirmed.
     */
    @Override
    protected void afterReplay(Commit<StagedBatch> commit, Intent<ZarrLog.Details> latest)
            throws IOException {
        for (ZarrLog.Append append : latest.details().unconfirmed()) {
            if (append.sink().equals(commit.sink())) {
                log.markDone(append.commit());
            }
        }
    }

    private void addTiles(
            FileTransaction<?> transaction, SinkSpec.Target target, List<StagedBatch.Tiles> batches)
            throws IOException {
        Extent extent = batches.get(0).extent();
        for (StagedBatch.Tiles tiles : batches) {
            checkState(tiles.extent().equals(extent), "The writers followed different plans.");
            if (tiles.start() != target.length()) {
                throw new SuppressRestartsException(new ConcurrentWriterException(spec.path()));
            }
            tiles.files().forEach((key, staged) -> transaction.move(log.staged(staged), key));
        }
        StoreLayout layout = target.layout();
        target.metadata()
                .write(
                        layout == null ? spec.newLayout(extent) : layout.withExtent(extent),
                        transaction);
        // Tiles that any other job has staged were planned for the old grid, so they are discarded
        // too.
        transaction.deleteStaged(folder -> folder.startsWith(StagedBatch.Tiles.LABEL + "."));
    }

    /** Returns whether the store changes. */
    private boolean addRows(
            FileTransaction<?> transaction,
            SinkSpec.Target target,
            Commit<StagedBatch> commit,
            List<ZarrLog.Append> unconfirmed)
            throws IOException {
        StagedRows rows = new StagedRows(spec, log, resultsAs(StagedBatch.Rows.class, commit));
        StoreLayout layout = target.layout();
        if (layout != null && rows.count() == 0) {
            return false;
        }
        // A job without checkpoints can only be run again from its start, and then has a new sink
        // id. So its one commit is recorded as unconfirmed, and a rerun with the same rows takes
        // over that record instead of appending them twice.
        boolean wholeJob =
                !spec.overwrite()
                        && commit.kind() == Commit.Kind.STARTS_OVER
                        && commit.last()
                        && commit.sequence() == 1;
        if (wholeJob && layout != null) {
            for (ZarrLog.Append earlier : unconfirmed) {
                if (earlier.commit() <= spec.lastCommitAtPlanning()
                        && RowDigest.areSame(rows, log, layout, earlier)) {
                    unconfirmed.remove(earlier);
                    unconfirmed.add(
                            new ZarrLog.Append(
                                    commit.sink(),
                                    transaction.number(),
                                    earlier.start(),
                                    earlier.count()));
                    return false;
                }
            }
        }
        long start = target.length();
        List<Long> shape = List.of(start + rows.count());
        StoreLayout grown =
                layout == null
                        ? spec.newLayout(new Extent(shape, rows.chunking()))
                        : layout.withExtent(new Extent(shape, layout.extent().chunking()));
        RowPlacement.place(rows, grown, start, log, transaction);
        target.metadata().write(grown, transaction);
        if (wholeJob && rows.count() > 0) {
            unconfirmed.add(
                    new ZarrLog.Append(commit.sink(), transaction.number(), start, rows.count()));
        }
        return true;
    }

    private static <T> List<T> resultsAs(Class<T> type, Commit<StagedBatch> commit) {
        return commit.results().stream().map(type::cast).toList();
    }
}
