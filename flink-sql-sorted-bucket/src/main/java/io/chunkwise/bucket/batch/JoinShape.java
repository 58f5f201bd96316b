package io.chunkwise.bucket.batch;

import io.chunkwise.expression.plan.Expression;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/**
 * Describes a join by its streamed side, which is read once, in key order. The rows of the other
 * side that a streamed row may match are called its partners.
 *
 * @param streamsLeft whether the streamed side is the query's left
 * @param condition what a pair must meet, in terms of the left columns followed by the right
 * @param type the row type of the result
 */
@Internal
public record JoinShape(
        Kind kind, boolean streamsLeft, @Nullable Expression condition, RowType type)
        implements Serializable {

    /** OUTER keeps the streamed rows that have no partner. */
    public enum Kind {
        INNER,
        OUTER,
        FULL,
        SEMI,
        ANTI
    }

    boolean givesPairs() {
        return kind != Kind.SEMI && kind != Kind.ANTI;
    }

    /**
     * Whether the first partner decides a streamed row's result, as in a semi or anti join without
     * a condition.
     */
    boolean needsOnePartner() {
        return !givesPairs() && condition == null;
    }
}
