package io.chunkwise.expression.step;

import java.util.Arrays;

/** Counts the cells of each group, one run of consecutive cells at a time. */
final class CellCounts {
    private long[] counts = {};

    // The same consecutive groups usually come again for each time step. So only the repeats are
    // counted, and are added to each group's count later.
    private int repeatedFirst;
    private int repeatedLength;
    private long repeats;

    void grow(int capacity) {
        counts = Arrays.copyOf(counts, capacity);
    }

    void add(GroupRun run) {
        switch (run.spread) {
            case ONE -> counts[run.group(0)] += run.length;
            case CONSECUTIVE -> {
                if (run.group(0) != repeatedFirst || run.length != repeatedLength) {
                    addRepeats();
                    repeatedFirst = run.group(0);
                    repeatedLength = run.length;
                }
                repeats++;
            }
            case LISTED -> {
                long[] groups = run.groups;
                for (int i = run.groupsAt, end = i + run.length; i < end; i++) {
                    counts[(int) groups[i]]++;
                }
            }
        }
    }

    long[] counts() {
        addRepeats();
        return counts;
    }

    private void addRepeats() {
        for (int i = 0; i < repeatedLength; i++) {
            counts[repeatedFirst + i] += repeats;
        }
        repeats = 0;
    }
}
