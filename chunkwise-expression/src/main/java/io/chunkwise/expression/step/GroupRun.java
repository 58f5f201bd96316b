package io.chunkwise.expression.step;

/**
 * A <i>run</i>, which is a stretch of consecutive cells of a batch, and the groups that those cells
 * fall into. One object is reused for many runs.
 */
final class GroupRun {
    /**
     * Whether the cells fall into one group, into consecutive groups, or into any listed groups.
     * The first two cases have faster loops, and are the shapes of most reductions along a
     * dimension.
     */
    enum Spread {
        ONE,
        CONSECUTIVE,
        LISTED
    }

    Spread spread = Spread.ONE;

    /**
     * Holds the first cell's group at {@link #groupsAt}, followed by the groups of the other cells
     * unless the spread is {@code ONE}.
     */
    long[] groups = {};

    int groupsAt;
    int firstCell;
    int length;

    GroupRun set(
            Spread newSpread, long[] newGroups, int newGroupsAt, int newFirstCell, int newLength) {
        spread = newSpread;
        groups = newGroups;
        groupsAt = newGroupsAt;
        firstCell = newFirstCell;
        length = newLength;
        return this;
    }

    /** The group of a cell, counted from the run's first. */
    int group(int cell) {
        return (int) groups[spread == Spread.ONE ? groupsAt : groupsAt + cell];
    }
}
