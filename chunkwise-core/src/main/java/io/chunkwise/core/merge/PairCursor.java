package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** A cursor on pairs of numbers, whose key is its {@link #prefix}. */
@Internal
public class PairCursor implements Cursor {

    final long[] keys;
    final long[] values;

    private int count;
    private int position = -1;

    PairCursor(long[] keys, long[] values, int count) {
        this.keys = keys;
        this.values = values;
        this.count = count;
    }

    /** Puts the next pairs into the arrays, and returns their number. */
    int refill() throws IOException {
        return 0;
    }

    @Override
    public final boolean advance() throws IOException {
        if (++position >= count) {
            count = refill();
            position = 0;
        }
        return count > 0;
    }

    @Override
    public final long prefix() {
        return keys[position];
    }

    public final long value() {
        return values[position];
    }

    @Override
    public void close() throws IOException {}
}
