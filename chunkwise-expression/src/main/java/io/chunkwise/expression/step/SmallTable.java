package io.chunkwise.expression.step;

import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * The rows of a join's table, with a hash index on its keys. One thread adds the rows, and after
 * {@link #index} any number may read them.
 */
@Internal
public final class SmallTable {
    /** The address that stands for no row. */
    public static final long NO_ROW = -1;

    // A record holds the address of the next record in its chain, the hash, the row's length, and
    // the row.
    private static final int HASH_OFFSET = Long.BYTES;
    private static final int LENGTH_OFFSET = HASH_OFFSET + Long.BYTES;
    private static final int ROW_OFFSET = LENGTH_OFFSET + Integer.BYTES;

    private static final int PAGE_BYTES = 256 << 10;
    private static final int CHAINS_PER_PAGE = PAGE_BYTES / Long.BYTES;
    private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

    private final RowType type;
    private final Pages memory;
    private final RowDataSerializer serializer;
    private final List<RowData.FieldGetter> keyFields;
    private final Vector[] key;
    private final List<MemorySegment[]> pages = new ArrayList<>();
    private final List<MemorySegment> chains = new ArrayList<>();
    private int lastPageUsedBytes;
    private long rows;
    private long lastRowAddress = NO_ROW;
    private int chainShift;

    public SmallTable(Step.Join join, Pages memory) {
        this.type = join.table();
        this.memory = memory;
        this.serializer = new RowDataSerializer(type);
        this.keyFields = join.keys().stream().map(joinKey -> getter(joinKey.field())).toList();
        this.key =
                join.keys().stream()
                        .map(joinKey -> new Vector(type.getTypeAt(joinKey.field())))
                        .toArray(Vector[]::new);
    }

    /** Copies the row, unless a NULL among its keys means that it can match nothing. */
    public void add(RowData row) throws IOException {
        for (int i = 0; i < key.length; i++) {
            key[i].reset(1).set(0, keyFields.get(i).getFieldOrNull(row));
            if (key[i].flagged) {
                return;
            }
        }
        BinaryRowData binary = serializer.toBinaryRow(row);
        int length = binary.getSizeInBytes();
        if (pages.isEmpty()
                || lastPageUsedBytes + ROW_OFFSET + length
                        > pages.get(pages.size() - 1)[0].size()) {
            pages.add(
                    new MemorySegment[] {
                        memory.allocate(Math.max(PAGE_BYTES, ROW_OFFSET + length))
                    });
            lastPageUsedBytes = 0;
        }
        long address = (long) (pages.size() - 1) << Integer.SIZE | lastPageUsedBytes;
        MemorySegment page = page(address);
        page.putLong(lastPageUsedBytes, lastRowAddress);
        page.putLong(lastPageUsedBytes + HASH_OFFSET, hash(key, 0));
        page.putInt(lastPageUsedBytes + LENGTH_OFFSET, length);
        page.put(
                lastPageUsedBytes + ROW_OFFSET,
                BinarySegmentUtils.copyToBytes(binary.getSegments(), binary.getOffset(), length));
        lastPageUsedBytes += ROW_OFFSET + length;
        lastRowAddress = address;
        rows++;
    }

    /** Sorts the one chain of all rows into a chain for each slot of a hash table. */
    public void index() throws IOException {
        chainShift = Long.numberOfLeadingZeros(Math.max(1, rows));
        for (long left = 1L << (Long.SIZE - chainShift); left > 0; left -= CHAINS_PER_PAGE) {
            MemorySegment page =
                    memory.allocate((int) Math.min(left, CHAINS_PER_PAGE) * Long.BYTES);
            for (int at = 0; at < page.size(); at += Long.BYTES) {
                page.putLong(at, NO_ROW);
            }
            chains.add(page);
        }
        for (long row = lastRowAddress; row != NO_ROW; ) {
            long earlier = page(row).getLong((int) row);
            long slot = hashAt(row) >>> chainShift;
            page(row).putLong((int) row, chainPage(slot).getLong(chainOffset(slot)));
            chainPage(slot).putLong(chainOffset(slot), row);
            row = earlier;
        }
    }

    /** The hash of the keys in one cell. It is the same for -0.0 and 0.0. */
    public static long hash(Vector[] keys, int cell) {
        long hash = 0;
        for (Vector key : keys) {
            boolean zero =
                    key.flagsAt(cell) != 0
                            || (key.kind == Vector.Kind.DOUBLES && key.doubles[cell] == 0);
            hash = mix(hash, zero ? 0 : key.fingerprint(cell));
        }
        return hash;
    }

    /** Mixes one more word into a hash. The high bits of the result are the best mixed. */
    static long mix(long hash, long word) {
        long both = Long.rotateLeft(hash, 23) ^ word;
        return (both ^ (both >>> Integer.SIZE)) * MULTIPLIER;
    }

    /** The first row whose keys have this hash. */
    public long first(long hash) {
        long slot = hash >>> chainShift;
        return seek(chainPage(slot).getLong(chainOffset(slot)), hash);
    }

    /** The next row with the same hash. */
    public long next(long row) {
        return seek(page(row).getLong((int) row), hashAt(row));
    }

    /** A field of the rows whose addresses lie along an axis. It is NULL for {@link #NO_ROW}. */
    public BatchColumn column(int field, Axis axis, Supplier<long[]> addresses) {
        RowData.FieldGetter getter = getter(field);
        BinaryRowData view = new BinaryRowData(type.getFieldCount());
        boolean isDouble = type.getTypeAt(field).is(LogicalTypeRoot.DOUBLE);
        return new BatchColumn(Axes.of(axis), type.getTypeAt(field)) {
            @Override
            protected Vector compute(Vector into) {
                long[] all = addresses.get();
                for (int i = 0; i < into.size; i++) {
                    long row = all[i];
                    if (row == NO_ROW) {
                        into.set(i, null);
                        continue;
                    }
                    view.pointTo(
                            pages.get((int) (row >>> Integer.SIZE)),
                            (int) row + ROW_OFFSET,
                            page(row).getInt((int) row + LENGTH_OFFSET));
                    if (isDouble && !view.isNullAt(field)) {
                        into.doubles[i] = view.getDouble(field);
                    } else if (i > 0
                            && row == all[i - 1]
                            && into.kind == Vector.Kind.OBJECTS
                            && into.flagsAt(i - 1) == 0) {
                        into.objects[i] = into.objects[i - 1];
                    } else {
                        into.set(i, getter.getFieldOrNull(view));
                    }
                }
                return into;
            }
        };
    }

    private RowData.FieldGetter getter(int field) {
        return RowData.createFieldGetter(type.getTypeAt(field).copy(true), field);
    }

    private long seek(long from, long hash) {
        long row = from;
        while (row != NO_ROW && hashAt(row) != hash) {
            row = page(row).getLong((int) row);
        }
        return row;
    }

    private long hashAt(long row) {
        return page(row).getLong((int) row + HASH_OFFSET);
    }

    /** An address has the number of its page in the high half, and its offset in the low one. */
    private MemorySegment page(long address) {
        return pages.get((int) (address >>> Integer.SIZE))[0];
    }

    private MemorySegment chainPage(long slot) {
        return chains.get((int) (slot / CHAINS_PER_PAGE));
    }

    private static int chainOffset(long slot) {
        return (int) (slot % CHAINS_PER_PAGE) * Long.BYTES;
    }
}
