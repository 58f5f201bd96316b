package io.chunkwise.expression.step;

import java.util.Arrays;

/**
 * A double for each group, with a window onto consecutive groups that starts at index 0.
 *
 * <p>The JIT compiler turns a loop into vector instructions only if the loop uses one index for all
 * its arrays. A batch's values start at index 0, so the window holds a copy of its groups that does
 * too. The same groups mostly come again for the next time step, and then nothing is copied.
 */
final class GroupDoubles {

    private final double initial;
    private double[] all = {};
    private double[] window = {};
    private int windowFirst;
    private int windowLength;

    GroupDoubles(double initial) {
        this.initial = initial;
    }

    void grow(int capacity) {
        int before = all.length;
        all = Arrays.copyOf(all, capacity);
        Arrays.fill(all, before, capacity, initial);
    }

    /** Every group's value, by its number. The array may be changed until the next call. */
    double[] all() {
        if (windowLength > 0) {
            System.arraycopy(window, 0, all, windowFirst, windowLength);
            windowLength = 0;
        }
        return all;
    }

    /** The values of some consecutive groups. The array may be changed until the next call. */
    double[] window(int first, int length) {
        if (first != windowFirst || length != windowLength) {
            double[] values = all();
            window = window.length < length ? new double[length] : window;
            System.arraycopy(values, first, window, 0, length);
            windowFirst = first;
            windowLength = length;
        }
        return window;
    }
}
