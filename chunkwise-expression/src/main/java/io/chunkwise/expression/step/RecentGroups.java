package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

/**
 * The groups of recent values of a single primitive key, in a table small enough for the fastest
 * cache.
 */
final class RecentGroups {
    private static final int BITS = 12;

    /**
     * Flips bits of a negative code's slot, so that the doubles x and -x get different slots.
     * Doubles with few significant bits leave these bits 0.
     */
    private static final int SIGN_FLIP = 0x30;

    private final long[] codes = new long[1 << BITS];
    private final int[] groups = new int[1 << BITS];

    RecentGroups() {
        // An unused slot holds a code that belongs in another slot. That code is 0, except in the
        // slot of 0.
        codes[slot(0)] = 1;
    }

    void put(long code, int group) {
        codes[slot(code)] = code;
        groups[slot(code)] = group;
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
        boolean floating = key.kind == Vector.Kind.DOUBLES;
        for (int cell = from; cell < to; cell++) {
            long code = floating ? Double.doubleToRawLongBits(doubles[cell]) : longs[cell];
            int slot = slot(code);
            if (known[slot] != code) {
                return cell;
            }
            into[cell] = numbers[slot];
        }
        return to;
    }

    /**
     * Neighbouring integers, and neighbouring doubles with few significant bits, get different
     * slots.
     */
    private static int slot(long code) {
        return (int) (code ^ (code >>> 40) ^ (code >>> 52) ^ ((code >> 63) & SIGN_FLIP))
                & ((1 << BITS) - 1);
    }
}
