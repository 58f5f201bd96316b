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
import java.util.stream.IntStream;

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

    /** What settles a tie between equal keys: a cursor's index, or more once it has ended. */
    private final int[] ranks;

    /** For each cursor, whether a tie on its current prefix must be settled by the comparator. */
    private final boolean[] needsComparator;

    /** Node n has the children 2n and 2n + 1; cursor i is the leaf size + i. */
    private final int[] losers;

    private int winner = -1;
    private int comparatorUsers;

    /**
     * Takes over the cursors.
     *
     * @param order compares cursors with equal prefixes; null if the prefix is the whole key
     */
    public LoserTree(List<C> cursors, @Nullable Comparator<? super C> order) {
        this.cursors = new ArrayList<>(cursors);
        this.order = order;
        this.prefixes = new long[cursors.size()];
        this.ranks = IntStream.range(0, cursors.size()).toArray();
        this.needsComparator = new boolean[cursors.size()];
        this.losers = new int[cursors.size()];
    }

    /** The cursor that stands on the next record, or null after the last. */
    public @Nullable C next() throws IOException {
        if (winner < 0) {
            if (cursors.isEmpty()) {
                return null;
            }
            winner = build(1);
        } else if (!hasEnded(winner)) {
            advance(winner);
            if (comparatorUsers == 0) {
                replayByPrefix();
            } else {
                replay();
            }
        }
        return hasEnded(winner) ? null : cursors.get(winner);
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

    private boolean hasEnded(int index) {
        return ranks[index] != index;
    }

    private void advance(int index) throws IOException {
        C cursor = cursors.get(index);
        boolean needsOrder = false;
        if (cursor.advance()) {
            prefixes[index] = cursor.prefix();
            needsOrder = order != null && !cursor.prefixIsKey();
        } else {
            prefixes[index] = Long.MAX_VALUE;
            ranks[index] += ranks.length;
        }
        if (needsOrder != needsComparator[index]) {
            needsComparator[index] = needsOrder;
            comparatorUsers += needsOrder ? 1 : -1;
        }
    }

    /**
     * Replays the last winner's path to the root by prefixes alone. It avoids branches, because the
     * processor cannot predict which run wins.
     */
    private void replayByPrefix() {
        int best = winner;
        for (int node = (best + losers.length) >> 1; node > 0; node >>= 1) {
            int rival = losers[node];
            int rivalWins =
                    (int)
                            (lessMask(prefixes[rival], prefixes[best])
                                    | (~lessMask(prefixes[best], prefixes[rival])
                                            & ((ranks[rival] - ranks[best]) >> 31)));
            int swap = (rival ^ best) & rivalWins;
            losers[node] = rival ^ swap;
            best ^= swap;
        }
        winner = best;
    }

    /** All ones if one is less than the other, else 0. It corrects the difference's overflow. */
    private static long lessMask(long one, long other) {
        long difference = one - other;
        return (difference ^ ((one ^ other) & (difference ^ one))) >> 63;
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
        if (hasEnded(one) || hasEnded(other)) {
            return !hasEnded(one);
        }
        int sign = order == null ? 0 : order.compare(cursors.get(one), cursors.get(other));
        return sign == 0 ? one < other : sign < 0;
    }
}
