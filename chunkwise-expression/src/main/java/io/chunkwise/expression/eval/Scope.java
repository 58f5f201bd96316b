package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.MappedColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/**
 * The cells that reach one step of a plan, and the columns that can be computed for them. To
 * <i>bind</i> an expression is to make the column that computes it for each batch.
 */
@Internal
public final class Scope {
    private final Axes sourceAxes;
    private final Axes axes;
    private final GeneratedFunctions functions;
    private final Map<Integer, BatchColumn> columns;
    private final Map<Expression, BatchColumn> boundColumns;
    private final Map<MappingKey, BatchColumn> mappedColumns = new HashMap<>();

    private record MappingKey(BatchColumn column, Axes target) {}

    /** The scope of a source's batches, with its columns by their numbers in the plan. */
    public Scope(Axes axes, Map<Integer, BatchColumn> columns, GeneratedFunctions functions) {
        this(axes, axes, functions, columns, Map.of());
    }

    private Scope(
            Axes sourceAxes,
            Axes axes,
            GeneratedFunctions functions,
            Map<Integer, BatchColumn> columns,
            Map<Expression, BatchColumn> boundColumns) {
        this.sourceAxes = sourceAxes;
        this.axes = axes;
        this.functions = functions;
        this.columns = new HashMap<>(columns);
        this.boundColumns = new HashMap<>(boundColumns);
    }

    /** Every combination of indexes along these axes is one cell. */
    public Axes axes() {
        return axes;
    }

    /** The scope of a later step, whose cells lie along {@code newAxes}. */
    public Scope over(Axes newAxes, Map<Integer, BatchColumn> newColumns) {
        Scope later = new Scope(sourceAxes, newAxes, functions, columns, boundColumns);
        later.columns.putAll(newColumns);
        return later;
    }

    public BatchColumn column(int number) {
        return requireNonNull(columns.get(number));
    }

    /** The expression's values, over as few axes as will do. */
    public BatchColumn bind(Expression expression) {
        if (expression instanceof Expression.Reference reference) {
            return column(reference.column());
        }
        BatchColumn column = boundColumns.get(expression);
        if (column == null) {
            column = compute(expression);
            boundColumns.put(expression, column);
        }
        return column;
    }

    /** The expression's values, with one for each cell of this scope. */
    public BatchColumn bindToCells(Expression expression) {
        return map(bind(expression), axes);
    }

    /** The column laid out over the target axes, which must cover the column's axes. */
    public BatchColumn map(BatchColumn column, Axes target) {
        return column.axes().equals(target)
                ? column
                : mappedColumns.computeIfAbsent(
                        new MappingKey(column, target), absent -> new MappedColumn(column, target));
    }

    /**
     * The axes over which to compute a function of these columns. A function that is constant along
     * some axis of the source is computed before any filter, since each of its values serves many
     * cells. Any other function is computed only for the cells that are left.
     */
    public Axes axesFor(List<BatchColumn> operands) {
        Axes union = operands.stream().map(BatchColumn::axes).reduce(Axes.NONE, Axes::union);
        boolean early = sourceAxes.containsAll(union) && !union.equals(sourceAxes);
        return early ? union : axes.covering(union);
    }

    private BatchColumn compute(Expression expression) {
        Axes common = axesFor(expression.operands().stream().map(this::bind).toList());
        if (expression instanceof Expression.Call call && FloatFormula.canCompute(call)) {
            FloatFormula formula = new FloatFormula(call, part -> bind(part).axes().equals(common));
            return computedColumn(
                    expression,
                    common,
                    formula,
                    formula.inputs().stream()
                            .map(
                                    input ->
                                            FloatFormula.isScalar(input)
                                                    ? bind(input)
                                                    : map(bind(input), common))
                            .toList());
        }
        return computedColumn(
                expression,
                common,
                kernel(expression),
                expression.operands().stream().map(operand -> map(bind(operand), common)).toList());
    }

    private static BatchColumn computedColumn(
            Expression expression, Axes axes, Kernel kernel, List<BatchColumn> operands) {
        Vector[] values = new Vector[operands.size()];
        return new BatchColumn(axes, expression.type()) {
            @Override
            protected Vector compute(Vector into) {
                for (int i = 0; i < values.length; i++) {
                    values[i] = operands.get(i).values();
                }
                kernel.apply(values, into);
                return into;
            }
        };
    }

    private Kernel kernel(Expression expression) {
        if (expression instanceof Expression.Constant constant) {
            return (operands, into) -> into.set(0, constant.value());
        }
        if (expression instanceof Expression.BatchFunctionCall batchCall) {
            return Kernel.of(batchCall.function());
        }
        return expression instanceof Expression.Call call
                ? Kernel.of(call)
                : functions.kernel((Expression.Generated) expression);
    }
}
