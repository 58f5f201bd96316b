package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Merges sorted cursors with one comparison for each level of the tree. Equal keys come in the
 * order of their cursors.
 *
 * <p>The winner is advanced only by the next call, because cursors reuse their buffers and the
 * caller is still reading its record.
 */
@Internal
public final class LoserTree<C extends Cursor> implements Closeable {

    private final List<C> cursors;
    private final @Nullable Comparator<? super C> order;
    private final long[] prefixes;
    private final boolean[] ended;

    /** Node n has the children 2n and 2n + 1; cursor i is the leaf size + i. */
    private final int[] losers;

    private int winner = -1;

    /**
     * Takes over the cursors.
     *
     * @param order asked only about equal prefixes; null if the prefix is the whole key
     */
    public LoserTree(List<C> cursors, @Nullable Comparator<? super C> order) {
        this.cursors = new ArrayList<>(cursors);
        this.order = order;
        this.prefixes = new long[cursors.size()];
        this.ended = new boolean[cursors.size()];
        this.losers = new int[cursors.size()];
    }

    /** The cursor that stands on the next record, or null after the last. */
    public @Nullable C next() throws IOException {
        if (winner < 0) {
            if (cursors.isEmpty()) {
                return null;
            }
            winner = build(1);
        } else if (!ended[winner]) {
            advance(winner);
            replay();
        }
        return ended[winner] ? null : cursors.get(winner);
    }

    @Override
    public void close() throws IOException {
        closeAll(cursors);
    }

    static void closeAll(List<? extends Closeable> all) throws IOException {
        try {
            IOUtils.closeAll(all);
        } catch (Exception e) {
            ExceptionUtils.rethrowIOException(e);
        }
    }

    private int build(int node) throws IOException {
        if (node >= losers.length) {
            advance(node - losers.length);
            return node - losers.length;
        }
        int left = build(2 * node);
        int right = build(2 * node + 1);
        boolean leftWins =
                prefixes[left] == prefixes[right]
                        ? winsTie(left, right)
                        : prefixes[left] < prefixes[right];
        losers[node] = leftWins ? right : left;
        return leftWins ? left : right;
    }

    private void advance(int index) throws IOException {
        C cursor = cursors.get(index);
        if (cursor.advance()) {
            prefixes[index] = cursor.prefix();
        } else {
            prefixes[index] = Long.MAX_VALUE;
            ended[index] = true;
        }
    }

    private void replay() {
        int best = winner;
        for (int node = (best + losers.length) >> 1; node > 0; node >>= 1) {
            int rival = losers[node];
            long bestPrefix = prefixes[best];
            long rivalPrefix = prefixes[rival];
            if (rivalPrefix == bestPrefix ? winsTie(rival, best) : rivalPrefix < bestPrefix) {
                losers[node] = best;
                best = rival;
            }
        }
        winner = best;
    }

    private boolean winsTie(int one, int other) {
        if (ended[one] || ended[other]) {
            return !ended[one];
        }
        int sign = order == null ? 0 : order.compare(cursors.get(one), cursors.get(other));
        return sign == 0 ? one < other : sign < 0;
    }
}
