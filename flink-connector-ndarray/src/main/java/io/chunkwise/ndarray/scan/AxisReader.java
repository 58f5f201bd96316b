package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.row.ColumnReader;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.concurrent.atomic.LongAdder;

import static java.util.Objects.requireNonNull;

/**
 * Reads a column of at most one dimension without a scan, and gives the same values as the scan's
 * rows.
 */
final class AxisReader {

    private static final int CELLS_PER_READ = 64 * ColumnReader.RUN;

    private final Column column;
    private final ColumnReader reader;
    private final @Nullable RegionReader regions;
    private final @Nullable Placement placement;

    /** Receives the value at an index, which is {@code values[at]}. */
    @FunctionalInterface
    interface Visitor {
        void visit(long index, Values values, int at);
    }

    AxisReader(Storage storage, Grid grid, Column column) {
        this.column = column;
        this.reader = new ColumnReader(column, column.dimensions(), grid.dataset().path());
        this.placement = column.placement(column.dimensions()).orElse(null);
        this.regions =
                placement == null ? null : new RegionReader(storage, placement, 1, new LongAdder());
    }

    /** The value of an index column, which needs no read, at {@code values[0]}. */
    Values index(long index) throws IOException {
        reader.read(new long[] {index}, -1, 1);
        return reader.values();
    }

    /**
     * Visits the values of a stored or constant column in order, from the first of the indexes to
     * the last. A column with no dimension has the index 0.
     */
    void forEach(IndexRanges indexes, Visitor visitor) throws IOException {
        Box whole = Box.whole(column.dimensions());
        long end = indexes.isEmpty() ? 0 : indexes.end();
        for (long from = end == 0 ? 0 : indexes.first(); from < end; from += CELLS_PER_READ) {
            IndexRanges part = IndexRanges.of(from, Math.min(end, from + CELLS_PER_READ));
            Region region =
                    regions == null
                            ? null
                            : regions.read(
                                    requireNonNull(placement).project(whole.map(axis -> part)));
            if (region != null) {
                reader.view(region);
            }
            for (long start = from; start < part.end(); start += ColumnReader.RUN) {
                int run = (int) Math.min(ColumnReader.RUN, part.end() - start);
                int distinct = reader.read(new long[] {start}, whole.rank() - 1, run);
                for (int i = 0; i < run; i++) {
                    visitor.visit(start + i, reader.values(), Math.min(i, distinct - 1));
                }
            }
            if (region != null) {
                region.cells().close();
            }
        }
    }
}
