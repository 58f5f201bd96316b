package io.chunkwise.expression.plan;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.Serializable;
import java.util.List;

/** A step of a {@link BatchPlan}. */
@Internal
public sealed interface Step extends Serializable {
    /** Keeps the cells for which the condition is TRUE. */
    record Filter(Expression condition) implements Step {}

    /** Which cells a join passes on. */
    enum JoinKind {
        /** Each cell once for each row that matches. */
        INNER,
        /** As {@code INNER}, and also each cell without a match once, with NULLs. */
        LEFT,
        /** Each cell that has a match. */
        SEMI,
        /** Each cell that has no match. */
        ANTI
    }

    /** An expression of the cells that must be identical to a field of the table. */
    record JoinKey(Expression value, int field) implements Serializable {}

    /**
     * Matches cells with the rows of a table that every reader holds.
     *
     * @param firstColumn the number that the plan gives to the table's first field
     * @param conditions all must be TRUE for a match
     */
    record Join(
            JoinKind kind,
            RowType table,
            int firstColumn,
            List<JoinKey> keys,
            List<Expression> conditions)
            implements Step {
        public boolean isTableColumn(int column) {
            return column >= firstColumn && column < firstColumn + table.getFieldCount();
        }
    }

    /**
     * Drops cells that cannot be among the first {@code count} in an order. The step may pass on
     * more than {@code count} cells, so a sort must follow.
     *
     * @param key the first key of the order: a number, a date or a timestamp
     * @param keepsTies whether further keys decide between cells that are equal in this one
     */
    record Top(Expression key, boolean descending, boolean nullsFirst, boolean keepsTies, int count)
            implements Step {}
}
