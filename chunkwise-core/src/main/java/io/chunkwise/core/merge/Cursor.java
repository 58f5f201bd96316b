package io.chunkwise.core.merge;

import org.apache.flink.annotation.Internal;

import java.io.Closeable;
import java.io.IOException;

/** A place in a sorted run of records. It starts before the first. */
@Internal
public interface Cursor extends Closeable {

    /** Moves to the next record, and says whether there is one. */
    boolean advance() throws IOException;

    /**
     * The start of the current key, as a signed number: a smaller prefix means a smaller key. A
     * primitive key is its own prefix, and then a merge compares nothing else.
     */
    long prefix();

    /**
     * Whether the current key equals any other with this prefix. If so, a merge need not call its
     * comparator.
     */
    default boolean prefixIsKey() {
        return false;
    }

    /** The prefix of a key that is ordered by its unsigned bytes. */
    static long prefixOf(byte[] key, int offset, int length) {
        return KeyBytes.word(key, offset, length) ^ Long.MIN_VALUE;
    }

    /** A run that holds no resource until it is opened. */
    @FunctionalInterface
    interface Opener<C extends Cursor> {
        C open() throws IOException;
    }
}
