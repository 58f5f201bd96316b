package io.chunkwise.bucket.scan;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.step.Pages;
import io.chunkwise.expression.step.SmallTable;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/** A small table that a reader holds whole, with a summary of the values of its keys. */
final class BroadcastTable implements Closeable {

    /**
     * The bits of a hash that a summary uses. With a few thousand values, under 1% of the summary's
     * bits are set.
     */
    private static final int SUMMARY_BITS = 19;

    private final Pages memory;
    private final SmallTable rows;
    private final Map<Integer, Summary> summaries = new HashMap<>();

    BroadcastTable(BroadcastJoin join, ByteBudget budget, SpillFolder spills) {
        List<Step.JoinKey> keys = new ArrayList<>();
        for (int key = 0; key < join.tableKeys().size(); key++) {
            int field = join.tableKeys().get(key);
            LogicalType type = join.tableType().getTypeAt(field);
            keys.add(
                    new Step.JoinKey(
                            new Expression.Reference(join.streamedKeys().get(key), type), field));
            summaries.put(
                    field,
                    new Summary(
                            RowData.createFieldGetter(type.copy(true), field),
                            new Vector(type),
                            new BitSet()));
        }
        this.memory = new Pages(budget, budget.size(), spills);
        this.rows =
                new SmallTable(
                        new Step.Join(Step.JoinKind.INNER, join.tableType(), 0, keys, List.of()),
                        memory);
    }

    /** A bit for the hash of each value that a field has. */
    private record Summary(RowData.FieldGetter field, Vector value, BitSet hashes) {}

    void add(RowData row) throws IOException {
        rows.add(row);
        for (Summary summary : summaries.values()) {
            summary.value().reset(1).set(0, summary.field().getFieldOrNull(row));
            summary.hashes().set(bit(summary.value()));
        }
    }

    SmallTable rows() {
        return rows;
    }

    /** False only if no row has the vector's one value in this field of the key. */
    boolean mayHave(int field, Vector value) {
        return requireNonNull(summaries.get(field)).hashes().get(bit(value));
    }

    @Override
    public void close() throws IOException {
        memory.close();
    }

    private static int bit(Vector value) {
        return (int) (SmallTable.hash(new Vector[] {value}, 0) >>> (Long.SIZE - SUMMARY_BITS));
    }
}
