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

/** The cells that reach one step of a plan, and the columns that can be computed for them. */
@Internal
public final class Scope {
    private final Axes sourceAxes;
    private final Axes axes;
    private final GeneratedFunctions functions;
    private final Map<Integer, BatchColumn> columns;
    private final Map<Expression, BatchColumn> bound;
    private final Map<Mapped, BatchColumn> mapped = new HashMap<>();

    private record Mapped(BatchColumn column, Axes target) {}

    /** The scope of a source's batches, with its columns by their numbers in the plan. */
    public Scope(Axes axes, Map<Integer, BatchColumn> columns, GeneratedFunctions functions) {
        this(axes, axes, functions, columns, Map.of());
    }

    private Scope(
            Axes sourceAxes,
            Axes axes,
            GeneratedFunctions functions,
            Map<Integer, BatchColumn> columns,
            Map<Expression, BatchColumn> bound) {
        this.sourceAxes = sourceAxes;
        this.axes = axes;
        this.functions = functions;
        this.columns = new HashMap<>(columns);
        this.bound = new HashMap<>(bound);
    }

    /** Every combination of indexes along these is one cell. */
    public Axes axes() {
        return axes;
    }

    /** The scope of a later step, whose cells are those of other axes. */
    public Scope over(Axes newAxes, Map<Integer, BatchColumn> newColumns) {
        Scope later = new Scope(sourceAxes, newAxes, functions, columns, bound);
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
        BatchColumn column = bound.get(expression);
        if (column == null) {
            column = compute(expression);
            bound.put(expression, column);
        }
        return column;
    }

    /** The expression with a value for each cell. */
    public BatchColumn bindToCells(Expression expression) {
        return map(bind(expression), axes);
    }

    /** The column over axes that cover its own. */
    public BatchColumn map(BatchColumn column, Axes target) {
        return column.axes().equals(target)
                ? column
                : mapped.computeIfAbsent(
                        new Mapped(column, target), absent -> new MappedColumn(column, target));
    }

    /**
     * The axes over which to compute a function of these columns. One that lacks some axis of the
     * source is computed before any filter, since its values then serve many cells. Any other is
     * computed only for the cells that are left.
     */
    public Axes axesFor(List<BatchColumn> operands) {
        Axes union = operands.stream().map(BatchColumn::axes).reduce(Axes.NONE, Axes::union);
        boolean early = sourceAxes.containsAll(union) && !union.equals(sourceAxes);
        return early ? union : axes.covering(union);
    }

    private BatchColumn compute(Expression expression) {
        Axes common = axesFor(expression.operands().stream().map(this::bind).toList());
        if (expression instanceof Expression.Call call && FloatFormula.takes(call)) {
            FloatFormula formula = new FloatFormula(call, part -> bind(part).axes().equals(common));
            return computed(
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
        return computed(
                expression,
                common,
                kernel(expression),
                expression.operands().stream().map(operand -> map(bind(operand), common)).toList());
    }

    private static BatchColumn computed(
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
        if (expression instanceof Expression.Own own) {
            return Kernel.of(own.function());
        }
        return expression instanceof Expression.Call call
                ? Kernel.of(call)
                : functions.kernel((Expression.Generated) expression);
    }
}
