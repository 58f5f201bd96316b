package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

/** The keys of groups that are numbered from 0. */
interface GroupKeys {

    int size();

    /** About how much memory the keys take. */
    long bytes();

    /** Writes one key of consecutive groups. */
    void read(int key, int firstGroup, Vector into);
}
