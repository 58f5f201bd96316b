package io.chunkwise.ndarray.sink.commit;

import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Tile;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/** The rows that one commit appends, as their writers staged them. */
final class StagedRows {

    private final SinkSpec spec;
    private final List<StagedBatch.Rows> batches;

    /** A piece, and the chunks that its writer cut. */
    record Run(Chunking chunking, StagedBatch.Piece piece) {

        int rows() {
            return piece.rows();
        }

        /** Whether it is a whole tile, in Zarr's files. */
        boolean isTile() {
            return piece.rows() == chunking.tileCells();
        }
    }

    StagedRows(SinkSpec spec, List<StagedBatch.Rows> batches) throws IOException {
        this.spec = spec;
        this.batches = batches;
        if (!batches.stream().allMatch(batch -> batch.encoding().equals(spec.store().encoding()))) {
            throw new IOException(
                    spec.path()
                            + ": the checkpoint holds rows of a table with other columns. Restore it with the table that wrote them.");
        }
    }

    long count() {
        return runs().stream().mapToLong(Run::rows).sum();
    }

    /** Whether they come from the sink's only writer, and so keep their order. */
    boolean isOrdered() {
        return batches.size() == 1 && batches.get(0).ordered();
    }

    /** The chunks for a new store: those of the writer who saw the widest rows. */
    Chunking chunking() {
        return runs().stream()
                .map(Run::chunking)
                .min(Comparator.comparingLong(Chunking::tileCells))
                .orElse(batches.get(0).chunking());
    }

    List<Run> runs() {
        return batches.stream()
                .flatMap(
                        batch ->
                                batch.pieces().stream()
                                        .map(piece -> new Run(batch.chunking(), piece)))
                .toList();
    }

    Tile load(Run run) throws IOException {
        List<String> names = run.piece().files();
        return run.isTile()
                ? spec.tiles(run.chunking()).loadStaged(spec.files(), names)
                : Staging.read(
                        spec.files(),
                        names.get(0),
                        in -> Tile.read(spec.store().variables(), run.rows(), in));
    }
}
