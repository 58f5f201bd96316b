package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

/**
 * The groups of recent values of a single primitive key, in a table small enough for the fastest
 * cache.
 */
final class RecentGroups {
    private static final int BITS = 12;

    private final long[] codes = new long[1 << BITS];
    private final int[] groups = new int[1 << BITS];

    private final boolean floating;

    RecentGroups(Vector.Kind kind) {
        this.floating = kind == Vector.Kind.DOUBLES;
        // An unused slot holds a code that belongs in another slot. That code is 0, except in the
        // slot of 0.
        codes[slot(0, floating)] = -1;
    }

    void put(long code, int group) {
        codes[slot(code, floating)] = code;
        groups[slot(code, floating)] = group;
    }

    /**
     * Writes the groups of the cells that start at {@code from}. Stops at the first cell whose key
     * is not in the table, and returns that cell, or else {@code to}.
     */
    int number(Vector key, int from, int to, long[] into) {
        long[] known = codes;
        int[] numbers = groups;
        long[] longs = key.longs;
        double[] doubles = key.doubles;
        boolean ofDoubles = floating;
        for (int cell = from; cell < to; cell++) {
            long code = ofDoubles ? Double.doubleToRawLongBits(doubles[cell]) : longs[cell];
            int slot = slot(code, ofDoubles);
            if (known[slot] != code) {
                return cell;
            }
            into[cell] = numbers[slot];
        }
        return to;
    }

    /**
     * Neighbouring integers, and neighbouring doubles with few significant bits, get different
     * slots. The last term moves a double's sign to a bit that such doubles leave 0.
     */
    private static int slot(long code, boolean floating) {
        return (int) (floating ? (code >>> 40) ^ (code >>> 52) ^ (code >>> 58) : code)
                & ((1 << BITS) - 1);
    }
}
