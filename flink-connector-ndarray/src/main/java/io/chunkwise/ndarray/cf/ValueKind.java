package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

/** What decoded values are, and so which array of {@link Values} holds them. */
@Internal
public enum ValueKind {
    /** 0 or 1, in {@code longs}. */
    BOOLEAN,
    /** In {@code longs}. */
    INTEGER,
    /** The bits of a uint64, in {@code longs}. */
    UNSIGNED_LONG,
    /** In {@code doubles}. */
    FLOAT,
    /** Strings, in {@code objects}. */
    TEXT,
    /** Microseconds since day 0 of a calendar, in {@code longs}. */
    TIME
}
