package io.chunkwise.ndarray.planner;

import io.chunkwise.ndarray.reduce.CellFilter;
import io.chunkwise.ndarray.reduce.Formula;
import io.chunkwise.ndarray.reduce.ValueRanges;

import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * Finds the values of a numeric column that a predicate accepts, by asking Flink's own code for it.
 *
 * <p>Comparisons with literals, through casts that keep the order, can change their answer only
 * near a literal. So the code is tried on the values around each, and on those that bisection needs
 * between them. No rule of Flink's about rounding or about -0.0 is repeated here.
 */
final class RangeFinder {

    private static final Set<SqlKind> CONNECTIVES =
            Set.of(
                    SqlKind.AND,
                    SqlKind.OR,
                    SqlKind.NOT,
                    SqlKind.IS_TRUE,
                    SqlKind.IS_NOT_TRUE,
                    SqlKind.IS_FALSE,
                    SqlKind.IS_NOT_FALSE);
    private static final Set<SqlKind> TESTS =
            Set.of(
                    SqlKind.EQUALS,
                    SqlKind.NOT_EQUALS,
                    SqlKind.LESS_THAN,
                    SqlKind.LESS_THAN_OR_EQUAL,
                    SqlKind.GREATER_THAN,
                    SqlKind.GREATER_THAN_OR_EQUAL,
                    SqlKind.IS_NULL,
                    SqlKind.IS_NOT_NULL);

    /** Flink's conversion of a long decimal may be off by this many doubles. */
    private static final int NEAR = 3;

    private final LogicalTypeRoot type;
    private final Function<RowData, @Nullable Object> predicate;
    private final long lowest;
    private final long highest;
    private boolean failed;

    private RangeFinder(LogicalTypeRoot type, Function<RowData, @Nullable Object> predicate) {
        this.type = type;
        this.predicate = predicate;
        this.highest =
                switch (type) {
                    case TINYINT -> Byte.MAX_VALUE;
                    case SMALLINT -> Short.MAX_VALUE;
                    case INTEGER -> Integer.MAX_VALUE;
                    case FLOAT -> ValueRanges.floatKey(Float.POSITIVE_INFINITY);
                    case DOUBLE -> ValueRanges.key(Double.POSITIVE_INFINITY);
                    default -> Long.MAX_VALUE;
                };
        this.lowest = -highest - 1;
    }

    /** Null unless the predicate only compares its one column, a plain number, with literals. */
    static @Nullable CellFilter find(RexNode predicate, ScanExpressions expressions) {
        int input = ScanExpressions.inputs(predicate).get(0);
        LogicalType type = expressions.row().getTypeAt(input);
        List<BigDecimal> literals = new ArrayList<>(List.of(BigDecimal.ZERO));
        if (!Numbers.isPrimitive(type)
                || !collect(RexUtil.expandSearch(expressions.rex(), null, predicate), literals)) {
            return null;
        }
        RangeFinder finder =
                new RangeFinder(
                        type.getTypeRoot(),
                        expressions
                                .formula(predicate)
                                .instantiate(expressions.context().getClassLoader()));
        CellFilter filter =
                new CellFilter.InRanges(
                        expressions.column(input),
                        finder.ranges(literals),
                        type.isNullable() && finder.holds(null));
        return finder.failed ? null : filter;
    }

    private static boolean collect(RexNode node, List<BigDecimal> literals) {
        if (!(node instanceof RexCall call)) {
            return node instanceof RexLiteral;
        }
        if (CONNECTIVES.contains(call.getKind())) {
            return call.getOperands().stream().allMatch(operand -> collect(operand, literals));
        }
        int columns = 0;
        for (RexNode operand : call.getOperands()) {
            if (operand instanceof RexLiteral literal
                    && literal.getValue() instanceof Number number
                    && Double.isFinite(number.doubleValue())) {
                literals.add(new BigDecimal(number.toString()));
            } else if (!keepsOrder(operand) || ++columns > 1) {
                return false;
            }
        }
        return TESTS.contains(call.getKind());
    }

    private static boolean keepsOrder(RexNode node) {
        if (node instanceof RexCall call && call.isA(SqlKind.CAST)) {
            RexNode operand = call.getOperands().get(0);
            LogicalType to = ScanExpressions.type(call.getType());
            return keepsOrder(operand)
                    && (to.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
                            || Numbers.holdsEveryInteger(
                                    to, ScanExpressions.type(operand.getType())));
        }
        return node instanceof RexInputRef;
    }

    private ValueRanges ranges(List<BigDecimal> literals) {
        NavigableSet<Long> points = new TreeSet<>(List.of(lowest, highest));
        for (BigDecimal literal : literals) {
            addAround(
                    literal.max(BigDecimal.valueOf(Long.MIN_VALUE))
                            .min(BigDecimal.valueOf(Long.MAX_VALUE))
                            .longValue(),
                    points);
            for (int step = -NEAR; step <= NEAR; step++) {
                addAround(
                        place(ValueRanges.toDouble(ValueRanges.key(literal.doubleValue()) + step)),
                        points);
                addAround(
                        place(
                                ValueRanges.toFloat(
                                        ValueRanges.floatKey(literal.floatValue()) + step)),
                        points);
            }
        }
        List<ValueRanges.Range> ranges = new ArrayList<>();
        long first = lowest;
        long previous = lowest;
        boolean accepting = accepts(lowest);
        for (long point : points) {
            if (accepts(point) != accepting) {
                long last = lastAlike(previous, point, accepting);
                if (accepting) {
                    ranges.add(new ValueRanges.Range(key(first), key(last)));
                }
                first = last + 1;
                accepting = !accepting;
            }
            previous = point;
        }
        if (accepting) {
            ranges.add(new ValueRanges.Range(key(first), key(highest)));
        }
        return new ValueRanges(List.copyOf(ranges));
    }

    private void addAround(long place, Set<Long> points) {
        long inside = Math.max(lowest + 1, Math.min(highest - 1, place));
        points.addAll(List.of(inside - 1, inside, inside + 1));
    }

    private long lastAlike(long from, long to, boolean answer) {
        long alike = from;
        for (long unlike = to; alike + 1 < unlike; ) {
            long middle = (alike & unlike) + ((alike ^ unlike) >> 1);
            if (accepts(middle) == answer) {
                alike = middle;
            } else {
                unlike = middle;
            }
        }
        return alike;
    }

    /** The column's values are numbered in order. This is the number of one near the given. */
    private long place(double value) {
        return switch (type) {
            case FLOAT -> ValueRanges.floatKey((float) value);
            case DOUBLE -> ValueRanges.key(value);
            default -> (long) value;
        };
    }

    private long key(long place) {
        return type == LogicalTypeRoot.FLOAT
                ? ValueRanges.key(ValueRanges.toFloat((int) place))
                : place;
    }

    private boolean accepts(long place) {
        return switch (type) {
            case TINYINT -> holds((byte) place);
            case SMALLINT -> holds((short) place);
            case INTEGER -> holds((int) place);
            case FLOAT -> holds(ValueRanges.toFloat((int) place));
            case DOUBLE -> holds(ValueRanges.toDouble(place));
            default -> holds(place);
        };
    }

    private boolean holds(@Nullable Object value) {
        Object outcome = predicate.apply(GenericRowData.of(new Object[] {value}));
        failed |= outcome instanceof Formula.Failure;
        return Boolean.TRUE.equals(outcome);
    }
}
