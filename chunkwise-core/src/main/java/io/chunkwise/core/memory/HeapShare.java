package io.chunkwise.core.memory;

import org.apache.flink.annotation.Internal;

/**
 * The memory policy: how much of the heap each use may take, whatever budget its options give it.
 * The shares are chosen so that four slots fit in the 384 MiB of a stock TaskManager.
 */
@Internal
public enum HeapShare {
    /** What all readers of a JVM have read ahead. */
    READ_AHEAD(1, 3),
    /**
     * {@link #READ_AHEAD} plus the pieces that consumers are waiting for. Beyond this share, such
     * pieces are loaded one at a time.
     */
    AWAITED(1, 2),
    /** One reader that holds its bytes for long. Four of them fit in {@link #READ_AHEAD}. */
    HOLDING_READER(1, 12),
    /** One reader's partial aggregates, however many readers there are. */
    PARTIAL_RESULTS(1, 32),
    /** The partial aggregates of up to four readers together. */
    SHARED_PARTIAL_RESULTS(1, 8),
    /** The values of one group, for its median. The array of values is copied when it grows. */
    GROUP_VALUES(1, 8),
    /** One writer. Four of them leave half of the heap to their readers. */
    WRITER(1, 8),
    /** One task that sorts, and has no reader beside it. */
    SORT(1, 4),
    /** The chunks that all rechunking workers of a JVM fill. The workers' reads need room too. */
    RECHUNKING(2, 5),
    /** The chunks of all variables at one position, which a writer cannot cut. */
    LARGEST_TILE(1, 3),
    /** One page of a file, which is held both as it is stored and decoded. */
    LARGEST_PAGE(1, 4),
    /** An array above this needs care in placing, since the collector will not move it. */
    HUGE_ARRAY(1, 4),
    /** One chunk whose size we choose, or whose size no metadata states. */
    UNSTATED_CHUNK(1, 8);

    private final int numerator;
    private final int denominator;

    HeapShare(int numerator, int denominator) {
        this.numerator = numerator;
        this.denominator = denominator;
    }

    public static long wholeHeap() {
        return Runtime.getRuntime().maxMemory();
    }

    /** The share of this JVM's heap, in bytes. */
    public long bytes() {
        return of(wholeHeap());
    }

    /** The wanted bytes, or the share if that is less. */
    public long limit(long wantedBytes) {
        return Math.min(wantedBytes, bytes());
    }

    long of(long heapBytes) {
        return heapBytes / denominator * numerator;
    }
}
