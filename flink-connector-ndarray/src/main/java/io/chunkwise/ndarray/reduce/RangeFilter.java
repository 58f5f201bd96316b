package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.row.ColumnReader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Tests a numeric column against ranges; plain float32 cells without decoding them. */
final class RangeFilter implements RunFilter {

    /** Each costs a pass over the run, so more are searched for cell by cell. */
    private static final int MOST_STORED_RANGES = 8;

    private final BlockColumn column;
    private final boolean acceptsNull;
    private final long[] firsts;
    private final long[] lasts;

    /** The stored float32 cells that are accepted, missing ones included. */
    private final @Nullable List<FloatBand> bands;

    private final int[] bits = new int[ColumnReader.RUN];
    private final int[] hits = new int[ColumnReader.RUN];

    RangeFilter(CellFilter.InRanges filter, BlockColumn column) {
        this.column = column;
        this.acceptsNull = filter.acceptsNull();
        this.firsts =
                filter.ranges().ranges().stream().mapToLong(ValueRanges.Range::first).toArray();
        this.lasts = filter.ranges().ranges().stream().mapToLong(ValueRanges.Range::last).toArray();
        IndexRanges stored =
                column.stored instanceof StoredNumbers.Float32 floats
                        ? storedKeys(filter, floats.fill)
                        : null;
        this.bands =
                stored != null && stored.rangeCount() <= MOST_STORED_RANGES
                        ? FloatBand.of(stored)
                        : null;
    }

    private static IndexRanges storedKeys(CellFilter.InRanges filter, float fill) {
        long lowest = ValueRanges.floatKey(Float.NEGATIVE_INFINITY);
        long end = ValueRanges.floatKey(Float.POSITIVE_INFINITY) + 1L;
        long fillStart = Float.isNaN(fill) ? end : ValueRanges.floatKey(fill == 0 ? -0f : fill);
        long fillEnd = Float.isNaN(fill) ? end : ValueRanges.floatKey(fill == 0 ? 0f : fill) + 1L;
        IndexRanges present =
                new IndexRanges.Builder().add(lowest, fillStart).add(fillEnd, end).build();
        IndexRanges missing =
                new IndexRanges.Builder()
                        .add(Integer.MIN_VALUE, lowest)
                        .add(fillStart, fillEnd)
                        .add(end, 1L << 31)
                        .build();
        IndexRanges values = filter.ranges().asFloatKeys().intersect(present);
        return filter.acceptsNull() ? values.union(missing) : values;
    }

    @Override
    public void narrow(Run run, int[] mask) throws IOException {
        int length = run.length;
        if (bands != null && column.isContiguous(run)) {
            ByteBuffer.wrap(column.bytes(), column.position(run), length * Float.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .asIntBuffer()
                    .get(bits, 0, length);
            narrowStored(bands, length, mask);
            return;
        }
        Values values = column.decode(run);
        for (int i = 0; i < length; i++) {
            boolean accepted =
                    values.nulls[i]
                            ? acceptsNull
                            : contains(
                                    column.floating
                                            ? ValueRanges.key(values.doubles[i])
                                            : values.longs[i]);
            mask[i] &= accepted ? 1 : 0;
        }
    }

    @Override
    public int count(Run run, int[] scratch) throws IOException {
        if (bands == null || !column.isContiguous(run)) {
            return RunFilter.super.count(run, scratch);
        }
        int position = column.position(run);
        int count = 0;
        for (int band = 0; band < bands.size() && count < run.length; band++) {
            count += bands.get(band).count(column.bytes(), position, run.length);
        }
        return count;
    }

    private boolean contains(long key) {
        if (firsts.length == 1) {
            return key >= firsts[0] && key <= lasts[0];
        }
        int found = Arrays.binarySearch(firsts, key);
        return found >= 0 || (found < -1 && key <= lasts[-found - 2]);
    }

    private void narrowStored(List<FloatBand> accepted, int length, int[] mask) {
        if (accepted.size() == 1) {
            accepted.get(0).keep(bits, length, mask);
            return;
        }
        Arrays.fill(hits, 0, length, 0);
        for (FloatBand band : accepted) {
            band.mark(bits, length, hits);
        }
        for (int i = 0; i < length; i++) {
            mask[i] &= hits[i];
        }
    }
}
