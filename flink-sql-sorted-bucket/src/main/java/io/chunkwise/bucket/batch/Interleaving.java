package io.chunkwise.bucket.batch;

import io.chunkwise.expression.vector.Vector;

import org.jspecify.annotations.Nullable;

/**
 * The rows of several batches in one order, handed out in slices. A row's reference is the number
 * of its batch, followed by the bits of its number in that batch.
 */
final class Interleaving {

    private int[] references = {};
    private int rowBits;
    private int count;
    private int sliceStart;
    private int sliceEnd;

    /** How many bits it takes to store any number below the count. */
    static int bitsFor(int count) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(0, count - 1));
    }

    /** Starts a new order, and returns the array to write its references to. */
    int[] reset(int newCount, int newRowBits) {
        if (references.length < newCount) {
            references = new int[newCount];
        }
        count = newCount;
        rowBits = newRowBits;
        sliceEnd = 0;
        return references;
    }

    int sliceStart() {
        return sliceStart;
    }

    boolean isUsedUp() {
        return sliceEnd == count;
    }

    /** Moves to the next slice, and returns its number of rows. */
    int nextSlice(int mostRows) {
        sliceStart = sliceEnd;
        sliceEnd = Math.min(count, sliceStart + mostRows);
        return sliceEnd - sliceStart;
    }

    /** The current slice of a column, given that column of each batch. */
    Vector take(Vector[] from, Vector into) {
        int[] picked = references;
        int start = sliceStart;
        int size = into.size;
        int bits = rowBits;
        int mask = (1 << bits) - 1;
        boolean flagged = false;
        for (Vector source : from) {
            flagged |= source.flagged;
            into.failure = source.failure == null ? into.failure : source.failure;
        }
        if (flagged) {
            byte[] flags = into.writableFlags();
            for (int i = 0; i < size; i++) {
                flags[i] =
                        (byte) from[picked[start + i] >>> bits].flagsAt(picked[start + i] & mask);
            }
        }
        switch (into.kind) {
            case LONGS -> {
                long[] target = into.longs;
                for (int i = 0; i < size; i++) {
                    target[i] = from[picked[start + i] >>> bits].longs[picked[start + i] & mask];
                }
            }
            case DOUBLES -> {
                double[] target = into.doubles;
                for (int i = 0; i < size; i++) {
                    target[i] = from[picked[start + i] >>> bits].doubles[picked[start + i] & mask];
                }
            }
            case OBJECTS -> {
                @Nullable Object[] target = into.objects;
                for (int i = 0; i < size; i++) {
                    target[i] = from[picked[start + i] >>> bits].objects[picked[start + i] & mask];
                }
            }
        }
        return into;
    }

    BatchKeys take(BatchKeys[] from, BatchKeys into) {
        int[] picked = references;
        int start = sliceStart;
        int bits = rowBits;
        int mask = (1 << bits) - 1;
        for (int i = 0, size = sliceEnd - start; i < size; i++) {
            into.copy(i, from[picked[start + i] >>> bits], picked[start + i] & mask);
        }
        return into;
    }
}
