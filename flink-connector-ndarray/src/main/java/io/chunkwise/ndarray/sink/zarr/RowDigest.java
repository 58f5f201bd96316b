package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.MathUtils;

import java.io.IOException;
import java.util.zip.CRC32C;

/** Recognises the rows of a job that is run again, in whatever order they come this time. */
final class RowDigest {

    private final CRC32C checksum = new CRC32C();
    private final DataOutputSerializer row = new DataOutputSerializer(1 << 10);
    private long sum;

    private RowDigest() {}

    /** Whether staged rows are those that a store has from an earlier job. It reads both. */
    static boolean areSame(StagedRows rows, ZarrLog log, StoreLayout store, ZarrLog.Append span)
            throws IOException {
        long end = span.start() + span.count();
        if (rows.count() != span.count() || end > store.extent().length()) {
            return false;
        }
        for (TileSet set : store.tileSets()) {
            RowDigest staged = new RowDigest();
            for (StagedRows.StagedRange range : rows.ranges()) {
                try (Tile tile = rows.load(range)) {
                    staged.add(tile.select(set.variables()), 0, range.rows());
                }
            }
            RowDigest stored = new RowDigest();
            long length = set.cells();
            for (long first = span.start() / length * length; first < end; first += length) {
                try (Tile tile = set.load(log, first / length)) {
                    stored.add(
                            tile,
                            (int) Math.max(0, span.start() - first),
                            (int) Math.min(length, end - first));
                }
            }
            if (staged.sum != stored.sum) {
                return false;
            }
        }
        return true;
    }

    private void add(Tile tile, int from, int to) throws IOException {
        for (int i = from; i < to; i++) {
            row.clear();
            tile.write(i, 1, row);
            checksum.reset();
            checksum.update(row.getSharedBuffer(), 0, row.length());
            // A checksum is linear, so different sets of rows would often have the same sum of
            // checksums. Mixing each one first prevents that.
            sum += MathUtils.murmurHash((int) checksum.getValue());
        }
    }
}
