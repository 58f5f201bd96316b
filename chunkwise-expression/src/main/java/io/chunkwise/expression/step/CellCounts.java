package io.chunkwise.expression.step;

import java.util.Arrays;
import java.util.List;

/** Counts the cells of each group, one run of consecutive cells at a time. */
final class CellCounts {
    private static final int MOST_GROUPS_IN_LANES = 4096;

    private long[] counts = {};

    // Neighbouring cells often share a group, and each addition would wait for the one before. So
    // while there are few groups, four cells in a row are counted in four arrays.
    private long[] secondLane = {};
    private long[] thirdLane = {};
    private long[] fourthLane = {};

    // The same consecutive groups usually come again for each time step. So only the repeats are
    // counted, and are added to each group's count later.
    private int repeatedFirst;
    private int repeatedLength;
    private long repeats;

    void grow(int capacity) {
        addLanes();
        counts = Arrays.copyOf(counts, capacity);
        int laneLength = capacity <= MOST_GROUPS_IN_LANES ? capacity : 0;
        secondLane = new long[laneLength];
        thirdLane = new long[laneLength];
        fourthLane = new long[laneLength];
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
            case LISTED -> addListed(run.groups, run.groupsAt, run.groupsAt + run.length);
        }
    }

    long[] counts() {
        addRepeats();
        addLanes();
        return counts;
    }

    private void addListed(long[] groups, int from, int to) {
        long[] first = counts;
        boolean hasLanes = secondLane.length > 0;
        long[] second = hasLanes ? secondLane : first;
        long[] third = hasLanes ? thirdLane : first;
        long[] fourth = hasLanes ? fourthLane : first;
        int i = from;
        for (; i < to - 3; i += 4) {
            first[(int) groups[i]]++;
            second[(int) groups[i + 1]]++;
            third[(int) groups[i + 2]]++;
            fourth[(int) groups[i + 3]]++;
        }
        for (; i < to; i++) {
            first[(int) groups[i]]++;
        }
    }

    private void addLanes() {
        for (long[] lane : List.of(secondLane, thirdLane, fourthLane)) {
            for (int group = 0; group < lane.length; group++) {
                counts[group] += lane[group];
                lane[group] = 0;
            }
        }
    }

    private void addRepeats() {
        for (int i = 0; i < repeatedLength; i++) {
            counts[repeatedFirst + i] += repeats;
        }
        repeats = 0;
    }
}
