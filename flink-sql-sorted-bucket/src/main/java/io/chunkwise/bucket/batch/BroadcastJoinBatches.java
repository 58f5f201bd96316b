package io.chunkwise.bucket.batch;

import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.step.SmallTable;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Joins an input with a small table that every reader holds, and keeps the input's order. */
@Internal
public final class BroadcastJoinBatches extends JoinedBatches {

    private final SmallTable table;
    private final List<Integer> keyColumns;
    private final Vector[] keyValues;

    /** Spans the small table's rows in the current candidates, which {@link #addresses} locates. */
    private final Axis partnerAxis = new Axis(0);

    private long[] addresses = {};
    private final List<BatchColumn> tableColumns;

    /**
     * The streamed row whose partners are being proposed. {@link #partner} is the address of its
     * next partner.
     */
    private int row;

    private long partner = SmallTable.NO_ROW;

    /**
     * @param keyColumns the streamed columns that the table's keys are looked up by. Different keys
     *     may share a hash, so the condition compares them too.
     */
    public BroadcastJoinBatches(
            KeyedBatches streamed,
            List<Integer> keyColumns,
            SmallTable table,
            RowType tableType,
            JoinShape shape,
            GeneratedFunctions functions) {
        super(streamed, tableType, shape, functions);
        this.table = table;
        this.keyColumns = keyColumns;
        this.keyValues = new Vector[keyColumns.size()];
        this.tableColumns =
                IntStream.range(0, tableType.getFieldCount())
                        .mapToObj(field -> table.column(field, partnerAxis, () -> addresses))
                        .toList();
    }

    @Override
    public long rowBytes() {
        return streamed.rowBytes();
    }

    @Override
    Vector partnerColumn(int position) {
        return tableColumns.get(position).values();
    }

    @Override
    BatchKeys partnerKeys() {
        throw new IllegalStateException("A broadcast table has no keys.");
    }

    @Override
    boolean propose() throws IOException {
        if (row == streamed.size()) {
            if (!streamed.advance()) {
                row = 0;
                return false;
            }
            Arrays.setAll(
                    keyValues, key -> streamed.column(keyColumns.get(key)).requireNoFailure());
            lookUp(0);
        }
        int limit = batchRows(rowBytes());
        reserveCandidates(limit);
        addresses = addresses.length < limit ? new long[limit] : addresses;
        int partners = 0;
        while (row < streamed.size() && candidateCount() < limit) {
            if (partner == SmallTable.NO_ROW) {
                finishStreamed(row);
                lookUp(row + 1);
            } else {
                addresses[partners] = partner;
                add(row, partners++);
                partner = shape.needsOnePartner() ? SmallTable.NO_ROW : table.next(partner);
            }
        }
        partnerAxis.move(partners);
        return true;
    }

    private void lookUp(int newRow) {
        row = newRow;
        partner =
                row < streamed.size() && !hasNullKey()
                        ? table.first(SmallTable.hash(keyValues, row))
                        : SmallTable.NO_ROW;
    }

    private boolean hasNullKey() {
        for (Vector key : keyValues) {
            if (key.flagsAt(row) != 0) {
                return true;
            }
        }
        return false;
    }
}
