package io.chunkwise.bucket.rows;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;

/**
 * A join, seen from the side that streams. The other side's rows of one key are buffered.
 *
 * @param streamsLeft whether the streamed side is the query's left
 * @param matchesNulls whether keys with a NULL go on to the condition
 */
@Internal
public record JoinShape(Kind kind, boolean streamsLeft, boolean matchesNulls)
        implements Serializable {

    /** OUTER keeps the streamed rows that have no partner. */
    public enum Kind {
        INNER,
        OUTER,
        FULL,
        SEMI,
        ANTI
    }
}
