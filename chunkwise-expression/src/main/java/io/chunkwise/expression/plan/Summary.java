package io.chunkwise.expression.plan;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

import java.io.Serializable;
import java.util.List;

/**
 * The state that a Chunkwise aggregate function keeps for the cells of one group that a reader has
 * seen. The reader emits the state in a row of {@link Result.Partials}, called a partial row.
 */
@Internal
public interface Summary {
    /** Takes in one cell of the function's arguments, none of which is NULL. */
    void add(Vector[] arguments, int cell);

    /** Writes the summary to one cell of the fields of a partial row. */
    void write(Vector[] fields, int cell);

    /** About how much memory the summary takes. */
    long bytes();

    /** Makes empty summaries. Calls with equal kinds and arguments share their summaries. */
    interface Kind extends Serializable {
        Summary start();

        /**
         * The types of the fields that a summary writes. All are nullable, since a group has no
         * summary if each of its cells has a NULL argument.
         */
        List<LogicalType> fieldTypes(List<LogicalType> arguments);
    }

    /**
     * An aggregate function whose work readers can begin. Flink finishes the work by calling the
     * same function with the fields of the partial rows as its arguments.
     */
    interface Aggregate {
        Kind summaries();
    }
}
