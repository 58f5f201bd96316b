package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.GenericRowData;

import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;

/**
 * A function of the partition columns that a join equates with a field of a broadcast table.
 *
 * @param value the function, which refers to the partition columns by their positions in the folder
 *     path
 * @param input the number of the broadcast table
 */
@Internal
public record PartitionJoin(Expression value, int input, int field) implements Serializable {

    /** False only if the broadcast table has no row for the file's partition. */
    boolean mayMatch(
            BucketTable table, BucketFile file, ScanInputs inputs, GeneratedFunctions functions)
            throws IOException {
        GenericRowData partition = new Partitions(table).valuesOf(file);
        Map<Integer, BatchColumn> levels = new HashMap<>();
        for (String column : table.partitionColumns()) {
            Object constant = partition.getField(levels.size());
            levels.put(
                    levels.size(),
                    new BatchColumn(Axes.NONE, table.typeOf(column)) {
                        @Override
                        protected Vector compute(Vector into) {
                            into.set(0, constant);
                            return into;
                        }
                    });
        }
        Vector result = new Scope(Axes.NONE, levels, functions).bind(value).values();
        // If the function fails for this partition, the partition is kept. The failure is then
        // reported only if one of its rows reaches the join.
        return result.flagsAt(0) == 0
                ? inputs.broadcast(input).mayHave(field, result)
                : result.flagsAt(0) != Vector.NULL;
    }
}
