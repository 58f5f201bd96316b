package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.BigIntType;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;

/**
 * Finds the group of each cell of a batch. Several keys are numbered by a {@link GroupGrid} for as
 * long as they fit one, and from then on by a {@link GroupTable}. For a batch whose keys have a
 * {@link BatchSignature}, the table's groups are remembered under that signature.
 */
final class Grouping {

    private static final int GROUPS_PER_MOVE = 4096;

    private final List<Expression> expressions;
    private final GroupTable table;
    private final Map<BatchSignature, Vector> groupsBySignature = new HashMap<>();
    private @Nullable GroupGrid grid;
    private long rememberedBytes;

    Grouping(List<Expression> keys) {
        this.expressions = keys;
        this.table = new GroupTable(keys.size());
        this.grid = keys.size() < 2 ? null : new GroupGrid(keys.size());
    }

    GroupKeys groups() {
        return grid == null ? table : grid;
    }

    long bytes() {
        return groups().bytes() + rememberedBytes;
    }

    /**
     * A column with the number of each cell's group. A cell of the column fails wherever a key
     * fails.
     */
    BatchColumn bind(Scope scope) {
        List<BatchColumn> keys = expressions.stream().map(scope::bind).toList();
        Axes axes = scope.axesFor(keys);
        List<BatchColumn> mapped = keys.stream().map(key -> scope.map(key, axes)).toList();

        // Keys that lack an axis, such as time, come again. Even a signature as large as the batch
        // then costs far less than looking up each cell.
        boolean repeat = !axes.containsAll(scope.axes());
        IntSupplier firstGroup = grid == null ? () -> GroupGrid.NO_BOX : grid.bind(keys, axes);
        return new BatchColumn(axes, new BigIntType(false)) {
            @Override
            protected Vector compute(Vector into) {
                if (grid != null) {
                    int first = firstGroup.getAsInt();
                    if (first != GroupGrid.NO_BOX) {
                        return countUp(first, into);
                    }
                    moveToTable(grid);
                    grid = null;
                }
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

    private static Vector countUp(long first, Vector into) {
        long[] numbers = into.longs;
        for (int cell = 0, size = into.size; cell < size; cell++) {
            numbers[cell] = first + cell;
        }
        return into;
    }

    /** The grid's groups all differ, so the table gives them the same numbers. */
    private void moveToTable(GroupGrid from) {
        Vector[] keys =
                expressions.stream().map(key -> new Vector(key.type())).toArray(Vector[]::new);
        Vector numbers = new Vector(new BigIntType(false));
        for (int first = 0; first < from.size(); first += GROUPS_PER_MOVE) {
            int count = Math.min(GROUPS_PER_MOVE, from.size() - first);
            for (int key = 0; key < keys.length; key++) {
                from.read(key, first, keys[key].reset(count));
            }
            table.number(keys, numbers.reset(count));
        }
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
