package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

/** A short run of decoded values, reused from run to run so that it stays in the CPU's cache. */
@Internal
public final class Values {

    public final boolean[] nulls;
    public final long[] longs;
    public final double[] doubles;
    public final Object[] objects;

    public Values(int capacity) {
        nulls = new boolean[capacity];
        longs = new long[capacity];
        doubles = new double[capacity];
        objects = new Object[capacity];
    }
}
