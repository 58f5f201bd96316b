package io.chunkwise.index.btree;

import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;

/**
 * Maps the row addresses in some fragments to the rows' current addresses. Rows of other fragments,
 * and deleted rows, are dropped. The mapping holds a bit and a half for each row of a fragment with
 * deletions, and nothing for other rows.
 */
@Internal
public final class RowMapping implements LongUnaryOperator {

    public static final long DROPPED = -1;

    private static final long STAYS = -1;

    private final int firstId;
    private final @Nullable Rows[] byId;
    private long bytes;

    /** One fragment's live rows, which either stay or move to consecutive addresses. */
    private static final class Rows {
        final long @Nullable [] live;
        final int[] liveBeforeWord;
        final long firstAddress;

        Rows(long @Nullable [] live, long firstAddress) {
            this.live = live;
            this.firstAddress = firstAddress;
            this.liveBeforeWord = new int[live == null ? 0 : live.length];
            for (int word = 1; live != null && word < live.length; word++) {
                liveBeforeWord[word] = liveBeforeWord[word - 1] + Long.bitCount(live[word - 1]);
            }
        }
    }

    /** The live rows of these fragments stay where they are. */
    public RowMapping(Snapshot snapshot, Collection<Integer> fragments) throws IOException {
        this(snapshot, fragments, List.of(), 0);
    }

    /**
     * @param snapshot the version before the compaction
     * @param compacted the fragments whose live rows moved, in this order, to the target fragment
     */
    public RowMapping(
            Snapshot snapshot, Collection<Integer> fragments, List<Integer> compacted, int target)
            throws IOException {
        Map<Integer, Long> moved = new HashMap<>();
        long next = RowAddresses.of(target, 0);
        for (int fragment : compacted) {
            moved.put(fragment, next);
            next += snapshot.fragment(fragment).getNumRows();
        }
        this.firstId = fragments.isEmpty() ? 0 : Collections.min(fragments);
        this.byId = new Rows[fragments.isEmpty() ? 0 : Collections.max(fragments) - firstId + 1];
        for (int fragment : fragments) {
            long[] live =
                    snapshot.fragment(fragment).getDeletionFile() == null
                            ? null
                            : snapshot.offsets(fragment, null).toLongArray();
            byId[fragment - firstId] = new Rows(live, moved.getOrDefault(fragment, STAYS));
            bytes += live == null ? 0 : (long) live.length * (Long.BYTES + Integer.BYTES);
        }
    }

    long bytes() {
        return bytes;
    }

    @Override
    public long applyAsLong(long address) {
        int index = RowAddresses.fragment(address) - firstId;
        Rows rows = index >= 0 && index < byId.length ? byId[index] : null;
        if (rows == null) {
            return DROPPED;
        }
        int offset = RowAddresses.offset(address);
        int position = offset;
        if (rows.live != null) {
            int word = offset / Long.SIZE;
            long bit = 1L << offset;
            if (word >= rows.live.length || (rows.live[word] & bit) == 0) {
                return DROPPED;
            }
            position = rows.liveBeforeWord[word] + Long.bitCount(rows.live[word] & (bit - 1));
        }
        return rows.firstAddress == STAYS ? address : rows.firstAddress + position;
    }
}
