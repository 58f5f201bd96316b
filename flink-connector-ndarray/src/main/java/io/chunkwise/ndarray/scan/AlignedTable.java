package io.chunkwise.ndarray.scan;

import io.chunkwise.expression.plan.Expression;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;

/**
 * One dataset that is joined to a scan by its coordinates, so that each of the scan's cells matches
 * at most one of its cells. The reader of a block also reads the cells that the block matches.
 *
 * @param pinned the dataset in the state in which every reader must find it, as a serialized split
 * @param firstColumn the number that the plan gives to this table's first column. After the table's
 *     last column comes a column that tells whether a cell has a match.
 * @param required whether cells without a match are left out
 * @param links a link for each of the table's dimensions, though a dimension with a single index
 *     needs none
 */
@Internal
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record AlignedTable(
        ScanSpec spec, byte[] pinned, int firstColumn, boolean required, List<Link> links)
        implements Serializable {
    /**
     * How the index along one of the table's dimensions follows from an index of the scan.
     *
     * @param scanKeys expressions of the scan's coordinates along at most one dimension
     * @param alignedKeys what each scan key must equal, as expressions of the table's own columns,
     *     numbered from 0
     * @param chunkLength the length of the table's chunks along the dimension
     */
    public record Link(List<Expression> scanKeys, List<Expression> alignedKeys, int chunkLength)
            implements Serializable {}

    public int matchColumn() {
        return firstColumn + spec.readColumns().size();
    }
}
