package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.Staging;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;

/** The rows that one commit appends, as their writers staged them. */
final class StagedRows {

    private final SinkSpec spec;
    private final ZarrLog log;
    private final List<StagedBatch.Rows> batches;

    /** A range of staged rows, and the chunking that its writer used. */
    record StagedRange(Chunking chunking, StagedBatch.RowRange rowRange) {

        int rows() {
            return rowRange.rows();
        }

        /** Whether the rows fill a tile, and so were staged as Zarr's own files. */
        boolean isTile() {
            return rowRange.rows() == chunking.tileCells();
        }
    }

    StagedRows(SinkSpec spec, ZarrLog log, List<StagedBatch.Rows> batches) throws IOException {
        this.spec = spec;
        this.log = log;
        this.batches = batches;
        if (!batches.stream().allMatch(batch -> batch.encoding().equals(spec.store().encoding()))) {
            throw new IOException(
                    spec.path()
                            + ": the checkpoint holds rows of a table with other columns. Restore it with the table that wrote them.");
        }
    }

    long count() {
        return ranges().stream().mapToLong(StagedRange::rows).sum();
    }

    /** Whether the rows come from the sink's only writer, and so keep their order. */
    boolean isOrdered() {
        return batches.stream().allMatch(StagedBatch.Rows::ordered);
    }

    /**
     * The chunking for a new store: the smallest, which is that of the writer that saw the widest
     * rows.
     */
    Chunking chunking() {
        return ranges().stream()
                .map(StagedRange::chunking)
                .min(Comparator.comparingLong(Chunking::tileCells))
                .orElse(batches.get(0).chunking());
    }

    List<StagedRange> ranges() {
        return batches.stream()
                .flatMap(
                        batch ->
                                batch.rowRanges().stream()
                                        .map(
                                                rowRange ->
                                                        new StagedRange(
                                                                batch.chunking(), rowRange)))
                .toList();
    }

    Tile load(StagedRange range) throws IOException {
        List<String> names = range.rowRange().files();
        return range.isTile()
                ? spec.tiles(range.chunking()).loadStaged(log, names)
                : Staging.read(
                        log,
                        names.get(0),
                        in -> Tile.read(spec.store().variables(), range.rows(), in));
    }
}
