package io.chunkwise.core.memory;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/**
 * Large arrays kept for reuse, because zeroing a new one costs as much as a fast codec does. The
 * pool holds soft references, so its arrays are collected before the heap runs out.
 */
final class BufferPool {

    private static final int SMALLEST_POOLED = 32 << 10;
    private static final int MOST_POOLED = 32;
    private static final Deque<SoftReference<byte[]>> IDLE = new ArrayDeque<>();

    private static final Logger LOG = LoggerFactory.getLogger(BufferPool.class);

    private static WeakReference<byte[]> lastHuge = new WeakReference<>(null);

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
        return length > HeapShare.HUGE_ARRAY.bytes() ? allocateHuge(length) : new byte[length];
    }

    /**
     * A huge array is mostly a stored chunk, which is decoded into a second one. G1 never moves
     * such arrays, and the first could split the heap so that the second finds no room. So an array
     * of twice the length is allocated and dropped first, which makes the JVM compact the heap if
     * there is no room for both.
     */
    private static synchronized byte[] allocateHuge(int length) {
        long both = 2L * length;
        if (lastHuge.get() == null && both < Math.min(Bytes.MAX_LENGTH, HeapShare.wholeHeap())) {
            try {
                lastHuge = new WeakReference<>(new byte[(int) both]);
            } catch (OutOfMemoryError e) {
                LOG.debug("The heap has no room for two arrays of {} bytes side by side.", length);
            }
        }
        byte[] array = new byte[length];
        lastHuge = new WeakReference<>(array);
        return array;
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
