package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.row.ColumnReader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Tests a numeric column against ranges; plain float32 cells without decoding them. */
final class RangeFilter implements RunFilter {

    /** Each costs a pass over the run, so more are searched for cell by cell. */
    private static final int MOST_STORED_RANGES = 8;

    private final BlockColumn column;
    private final boolean acceptsNull;
    private final long[] firsts;
    private final long[] lasts;

    /** The stored float32 cells that are accepted, missing ones included, by their keys. */
    private final @Nullable IndexRanges storedKeys;

    private final int[] keys = new int[ColumnReader.RUN];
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
        this.storedKeys =
                stored != null && stored.rangeCount() <= MOST_STORED_RANGES ? stored : null;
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
        if (storedKeys != null && column.isContiguous(run)) {
            ByteBuffer.wrap(column.bytes(), column.position(run), length * Float.BYTES)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .asIntBuffer()
                    .get(keys, 0, length);
            narrowStored(storedKeys, length, mask);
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

    private boolean contains(long key) {
        if (firsts.length == 1) {
            return key >= firsts[0] && key <= lasts[0];
        }
        int found = Arrays.binarySearch(firsts, key);
        return found >= 0 || (found < -1 && key <= lasts[-found - 2]);
    }

    private void narrowStored(IndexRanges ranges, int length, int[] mask) {
        if (ranges.rangeCount() == 1) {
            keepWithin(keys, length, (int) ranges.first(), (int) (ranges.size() - 1), mask);
            return;
        }
        Arrays.fill(hits, 0, length, 0);
        for (int range = 0; range < ranges.rangeCount(); range++) {
            markWithin(
                    keys,
                    length,
                    (int) ranges.start(range),
                    (int) (ranges.end(range) - ranges.start(range) - 1),
                    hits);
        }
        for (int i = 0; i < length; i++) {
            mask[i] &= hits[i];
        }
    }

    private static void keepWithin(int[] bits, int length, int first, int span, int[] mask) {
        for (int i = 0; i < length; i++) {
            mask[i] &= inside(bits[i], first, span);
        }
    }

    private static void markWithin(int[] bits, int length, int first, int span, int[] hits) {
        for (int i = 0; i < length; i++) {
            hits[i] |= inside(bits[i], first, span);
        }
    }

    /** An unsigned comparison, as the borrow of a subtraction: a branch would stop vector code. */
    private static int inside(int bits, int first, int span) {
        int above = ValueRanges.flip(bits) - first;
        return (((~span & above) | (~(span ^ above) & (span - above))) >>> 31) ^ 1;
    }
}
