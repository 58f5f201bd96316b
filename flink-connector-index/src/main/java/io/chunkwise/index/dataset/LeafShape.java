package io.chunkwise.index.dataset;

import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.ListVector;

import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Tracks the values that one file has received for one leaf of a nested column, and tells which
 * {@link PageLayout}s Lance 7.0.0 would read back correctly. A <i>layer</i> is a list or struct
 * above the leaf, and a <i>gap</i> is an empty or NULL list in a layer. A <i>chunk</i> here is a
 * miniblock page's unit of compression. Lance has two faults:
 *
 * <ul>
 *   <li>A miniblock chunk overflows when tens of thousands of gaps lie among its values. Lance
 *       turns to fullzip only if the whole page is sparse (lance-format/lance#6989).
 *   <li>A fullzip page is misread if a NULL struct lies above certain gaps: values shift to other
 *       rows, or the process aborts (lance-format/lance#9254).
 * </ul>
 */
final class LeafShape {

    private static final int CHUNK_VALUES = 4096;

    /**
     * The most gaps allowed among one chunk's worth of values. Lance may cut its chunks elsewhere,
     * so twice this many must still fit in a chunk's 32 KiB.
     */
    private static final int MOST_GAPS_IN_CHUNK = 8192;

    /** Lance uses fullzip if the values and gaps of an average chunk need more bits than this. */
    private static final int SPARSE_CHUNK_BITS = 16 * 1024 * Byte.SIZE;

    /** The fewest bits in which Lance records a value or a gap under a list. */
    private static final int FEWEST_LEVEL_BITS = 2;

    /** Lance uses fullzip for a page that has a value of this size. */
    private static final int WIDE_VALUE_BYTES = 256;

    /** A chunk holds at least two values, and format 2.1 limits it to 32 KiB. */
    private static final int MOST_CHUNK_VALUE_BYTES = 4096;

    private final boolean largeChunks;

    /** By depth: the layers that have held a NULL, and the lists that have held a gap. */
    private final BitSet nulls = new BitSet();

    private final BitSet gaps = new BitSet();
    private final BitSet lists = new BitSet();

    private int depth;
    private boolean hasValues;
    private long widestBytes;
    private boolean someBatchSparse;
    private boolean someBatchDense;
    private boolean crowdedChunk;
    private long chunkValues;
    private long chunkGaps;

    /**
     * @param largeChunks whether the file format allows chunks of any size
     */
    LeafShape(boolean largeChunks) {
        this.largeChunks = largeChunks;
    }

    static boolean isList(FieldVector vector) {
        return vector instanceof ListVector || vector instanceof LargeListVector;
    }

    /**
     * @param path a batch's vectors from the top-level column down to the leaf
     */
    void add(List<FieldVector> path) {
        depth = path.size() - 1;
        for (int layer = 0; layer < depth; layer++) {
            lists.set(layer, isList(path.get(layer)));
            nulls.set(layer, nulls.get(layer) || path.get(layer).getNullCount() > 0);
        }
        FieldVector leaf = path.get(depth);
        widestBytes = Math.max(widestBytes, widestValue(leaf));
        long values = leaf.getValueCount();
        long levels = values + (lists.isEmpty() ? 0 : countGaps(path));
        hasValues |= values > 0;
        someBatchSparse |= levels * mostLevelBits() * CHUNK_VALUES > values * SPARSE_CHUNK_BITS;
        someBatchDense |= levels * FEWEST_LEVEL_BITS * CHUNK_VALUES <= values * SPARSE_CHUNK_BITS;
    }

    boolean allows(PageLayout layout) {
        if (!hasValues) {
            return true;
        }
        boolean fullzipWorks = !isMisreadInFullzip();
        // Lance uses fullzip for a sparse page, whatever it is asked for.
        boolean narrowValuesWork =
                (fullzipWorks || !someBatchSparse) && !(crowdedChunk && someBatchDense);
        return switch (layout) {
            case FULLZIP -> fullzipWorks;
            case AUTOMATIC -> narrowValuesWork && (fullzipWorks || widestBytes < WIDE_VALUE_BYTES);
            case MINIBLOCK ->
                    narrowValuesWork && (largeChunks || widestBytes <= MOST_CHUNK_VALUE_BYTES);
        };
    }

    /**
     * Lance numbers the kinds of gap from the inside out. For each struct above the innermost list
     * that may be NULL, its reader takes one more of those kinds for a value.
     */
    private boolean isMisreadInFullzip() {
        int nullableStructs = 0;
        int lastStruct = -1;
        boolean underNull = false;
        for (int layer = 0; layer < lists.length(); layer++) {
            underNull = !lists.get(layer) && (underNull || nulls.get(layer));
            if (underNull) {
                nullableStructs++;
                lastStruct = layer;
            }
        }
        if (nullableStructs != 1) {
            return nullableStructs > 1;
        }
        // With one such struct, the reader mistakes the first kind of gap for a value. That is
        // harmless only if this kind stands for a NULL in place of the struct's own list, and no
        // such NULL occurs.
        int list = lastStruct + 1;
        return nulls.get(list) || gaps.length() > list + 1;
    }

    /**
     * The most bits in which Lance records a value or a gap, given that any layer may be NULL and
     * any list may be empty.
     */
    private int mostLevelBits() {
        return bitsOf(lists.cardinality()) + bitsOf(depth + 1 + lists.cardinality());
    }

    private long countGaps(List<FieldVector> path) {
        long total = 0;
        for (int row = 0; row < path.get(0).getValueCount(); row++) {
            long before = chunkGaps;
            addRow(path, row);
            total += chunkGaps - before;
            crowdedChunk |= chunkGaps > MOST_GAPS_IN_CHUNK;
            if (chunkValues >= CHUNK_VALUES) {
                chunkValues = 0;
                chunkGaps = 0;
            }
        }
        return total;
    }

    private void addRow(List<FieldVector> path, int row) {
        long from = row;
        long to = row + 1L;
        for (int layer = lists.nextSetBit(0);
                layer >= 0 && from < to;
                layer = lists.nextSetBit(layer + 1)) {
            FieldVector list = path.get(layer);
            for (long index = from; index < to; index++) {
                if (start(list, index) == start(list, index + 1)) {
                    chunkGaps++;
                    gaps.set(layer);
                }
            }
            from = start(list, from);
            to = start(list, to);
        }
        chunkValues += to - from;
    }

    private static long start(FieldVector list, long index) {
        return list instanceof LargeListVector
                ? list.getOffsetBuffer().getLong(index * Long.BYTES)
                : list.getOffsetBuffer().getInt(index * Integer.BYTES);
    }

    private static long widestValue(FieldVector leaf) {
        return leaf instanceof VariableWidthFieldVector values
                ? IntStream.range(0, values.getValueCount())
                        .map(values::getValueLength)
                        .max()
                        .orElse(0)
                : WindowSizer.fixedBytes(leaf.getField());
    }

    private static int bitsOf(int largest) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(largest);
    }
}
