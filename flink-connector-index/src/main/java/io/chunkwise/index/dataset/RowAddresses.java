package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

/** Lance's address of a row: its fragment, and its offset among the fragment's physical rows. */
@Internal
public final class RowAddresses {

    private RowAddresses() {}

    public static long of(int fragment, int offset) {
        return (long) fragment << Integer.SIZE | offset;
    }

    public static int fragment(long address) {
        return (int) (address >>> Integer.SIZE);
    }

    public static int offset(long address) {
        return (int) address;
    }
}
