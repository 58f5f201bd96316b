package io.chunkwise.ndarray.sink.commit;

import io.chunkwise.ndarray.format.zarr.commit.ConcurrentWriterException;
import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.commit.Transaction;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.StoreMetadata;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.sink2.Committer;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Makes one commit of all the batches of a checkpoint or of a batch job. It alone changes files
 * that readers see, so no two tasks ever touch one chunk.
 *
 * <p>It assumes that those batches all reach one subtask, and that a checkpoint's come before the
 * next one's. Flink commits again after a restore; the store's log tells which batches it has.
 */
@Internal
public final class StoreCommitter implements Committer<StagedBatch> {

    private final SinkSpec spec;
    private final boolean restored;
    private OptionalLong lastCommit = OptionalLong.empty();

    /**
     * @param restored whether the job starts from a checkpoint, so that an earlier attempt of its
     *     own may have committed since the writers began
     */
    public StoreCommitter(SinkSpec spec, boolean restored) {
        this.spec = spec;
        this.restored = restored;
    }

    @Override
    public void commit(Collection<CommitRequest<StagedBatch>> requests)
            throws IOException, InterruptedException {
        if (requests.isEmpty()) {
            return;
        }
        StoreFiles files = spec.files();
        List<StagedBatch.Origin> origins =
                requests.stream().map(request -> request.getCommittable().origin()).toList();
        Transaction transaction =
                Transaction.begin(
                        files,
                        origins.get(0).label(),
                        origins.stream()
                                .map(StagedBatch.Origin::writer)
                                .collect(Collectors.toSet()));
        List<StagedBatch> batches = new ArrayList<>();
        for (CommitRequest<StagedBatch> request : requests) {
            StagedBatch.Origin origin = request.getCommittable().origin();
            if (transaction.previous().includes(origin.writer(), origin.sequence())) {
                request.signalAlreadyCommitted();
            } else {
                batches.add(request.getCommittable());
            }
        }
        if (!batches.isEmpty()) {
            commitNew(files, transaction, batches);
        }
    }

    private void commitNew(StoreFiles files, Transaction transaction, List<StagedBatch> batches)
            throws IOException, InterruptedException {
        StoreMetadata metadata = spec.inspect();
        requireNoOtherWriter(transaction.previous().number(), metadata, batches);
        Extent extent =
                spec.store().isGrid()
                        ? placeTiles(transaction, batches)
                        : new RowPlacement(spec, files, transaction, metadata.extent())
                                .place(batches.stream().map(StagedBatch.Rows.class::cast).toList());
        if (extent.equals(metadata.extent())) {
            return;
        }
        metadata.write(extent, transaction);
        batches.forEach(
                batch -> transaction.include(batch.origin().writer(), batch.origin().sequence()));
        // After an overwrite or a grid's commit, nothing else that was staged can be committed.
        boolean sweep = spec.overwrite() || spec.store().isGrid();
        lastCommit =
                OptionalLong.of(
                        transaction.commit(
                                spec.overwrite(),
                                folder ->
                                        sweep
                                                || batches.stream()
                                                        .anyMatch(
                                                                batch ->
                                                                        batch.origin()
                                                                                .supersedes(
                                                                                        Staging
                                                                                                .label(
                                                                                                        folder),
                                                                                        transaction
                                                                                                .previous()
                                                                                                .writers()
                                                                                                .keySet()))));
    }

    private void requireNoOtherWriter(
            long current, StoreMetadata metadata, List<StagedBatch> batches) throws IOException {
        boolean unchanged =
                lastCommit.isPresent()
                        ? lastCommit.getAsLong() == current
                        : restored
                                || batches.stream()
                                        .allMatch(batch -> batch.origin().baseCommit() == current);
        if (!unchanged || metadata.commitNumber() != current) {
            throw new ConcurrentWriterException(spec.path());
        }
    }

    private static Extent placeTiles(Transaction transaction, List<StagedBatch> batches) {
        List<StagedBatch.Tiles> all = batches.stream().map(StagedBatch.Tiles.class::cast).toList();
        Extent extent = all.get(0).extent();
        for (StagedBatch.Tiles tiles : all) {
            checkState(tiles.extent().equals(extent), "The writers followed different plans.");
            tiles.additions().forEach(transaction::add);
            tiles.replacements().forEach(transaction::replace);
        }
        return extent;
    }

    @Override
    public void close() {}
}
