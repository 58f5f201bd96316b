package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

/** One measure's running result for each group. */
interface RunningMeasure {
    /** Makes room for this many groups. */
    void grow(int capacity);

    /** About how much memory the results take with room for this many groups. */
    long bytes(int capacity);

    /** Takes in the measure's arguments for a run of consecutive cells. */
    void add(Vector[] arguments, GroupRun run);

    /** Writes the results of consecutive groups, given the number of cells of every group. */
    void read(int firstGroup, long[] cells, Vector[] fields);
}
