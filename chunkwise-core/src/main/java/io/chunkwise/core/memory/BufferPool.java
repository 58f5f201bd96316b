package io.chunkwise.core.memory;

import java.lang.ref.SoftReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * Large arrays kept for reuse, because zeroing a new one costs as much as a fast codec does. They
 * are softly held, so the pool yields before the heap runs out.
 */
final class BufferPool {

    private static final int SMALLEST_POOLED = 32 << 10;
    private static final int MOST_POOLED = 32;
    private static final Deque<SoftReference<byte[]>> IDLE = new ArrayDeque<>();

    private BufferPool() {}

    /** An array of this length or slightly more, with arbitrary content. */
    static byte[] take(int length) {
        if (length >= SMALLEST_POOLED) {
            synchronized (IDLE) {
                for (Iterator<SoftReference<byte[]>> idle = IDLE.iterator(); idle.hasNext(); ) {
                    byte[] array = idle.next().get();
                    if (array == null) {
                        idle.remove();
                    } else if (array.length >= length && array.length - length <= length / 8) {
                        idle.remove();
                        return array;
                    }
                }
            }
        }
        if (length > Runtime.getRuntime().maxMemory() / 4) {
            // G1 never moves such an array. Placed behind garbage, it would split the heap so that
            // a second one finds no room.
            System.gc();
        }
        return new byte[length];
    }

    static void give(byte[] array) {
        if (array.length >= SMALLEST_POOLED) {
            synchronized (IDLE) {
                IDLE.addFirst(new SoftReference<>(array));
                if (IDLE.size() > MOST_POOLED) {
                    IDLE.removeLast();
                }
            }
        }
    }
}
