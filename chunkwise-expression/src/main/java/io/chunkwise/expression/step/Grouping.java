package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.BigIntType;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Finds the group of each cell of a batch. For a batch whose keys have a {@link BatchSignature},
 * the groups are remembered under that signature.
 */
final class Grouping {

    private final GroupTable table;
    private final Map<BatchSignature, Vector> groupsBySignature = new HashMap<>();
    private long rememberedBytes;

    Grouping(int keys) {
        this.table = new GroupTable(keys);
    }

    GroupTable table() {
        return table;
    }

    long bytes() {
        return table.bytes() + rememberedBytes;
    }

    /**
     * A column with the number of each cell's group. A cell of the column fails wherever a key
     * fails.
     */
    BatchColumn bind(List<Expression> expressions, Scope scope) {
        List<BatchColumn> keys = expressions.stream().map(scope::bind).toList();
        Axes axes = scope.axesFor(keys);
        List<BatchColumn> mapped = keys.stream().map(key -> scope.map(key, axes)).toList();

        // Keys that lack an axis, such as time, come again. Even a signature as large as the batch
        // then costs far less than looking up each cell.
        boolean repeat = !axes.containsAll(scope.axes());
        return new BatchColumn(axes, new BigIntType(false)) {
            @Override
            protected Vector compute(Vector into) {
                BatchSignature signature =
                        keys.size() < 2
                                ? null
                                : repeat
                                        ? BatchSignature.of(keys, axes)
                                        : BatchSignature.ifSmall(keys, axes);
                if (signature == null) {
                    return number(mapped, into);
                }
                return groupsBySignature.computeIfAbsent(
                        signature,
                        absent -> {
                            rememberedBytes += signature.bytes() + (long) Long.BYTES * into.size;
                            return number(mapped, new Vector(into.type).reset(into.size));
                        });
            }
        };
    }

    private Vector number(List<BatchColumn> keys, Vector into) {
        Vector[] values = new Vector[keys.size()];
        for (int key = 0; key < values.length; key++) {
            values[key] = keys.get(key).values();
            if (values[key].failure != null) {
                into.addFlagsOf(values[key]);
            }
        }
        table.number(values, into);
        return into;
    }
}
