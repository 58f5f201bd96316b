package io.chunkwise.planner.rules;

import io.chunkwise.expression.plan.BatchFunction;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;

import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.DecimalDataUtils;
import org.apache.flink.table.functions.BuiltInFunctionDefinition;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.FloatType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.flink.table.types.logical.utils.LogicalTypeMerging;

import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.Sarg;
import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/**
 * Recognizes the calls that the evaluator has loops for, and spells out the conversions that
 * Flink's generated code would make for them. Each method returns null for anything else.
 */
final class NativeCalls {
    private static final LogicalType DOUBLE = new DoubleType();
    private static final LogicalType BIGINT = new BigIntType();

    /**
     * The most points or ranges in a SEARCH call, since each costs a pass over the values. Flink's
     * code looks a longer list up in a hash table.
     */
    private static final int MOST_POINTS = 12;

    /** Up to this many digits, a decimal and an integer compare as their doubles do. */
    private static final int EXACT_DIGITS = 15;

    private final Function<RexNode, Expression> translator;

    /**
     * An operand before any conversion. Flink converts a decimal literal to the type of the other
     * operand.
     */
    private record Operand(
            LogicalType type, Supplier<Expression> value, @Nullable DecimalData decimal) {
        boolean isNumber() {
            return decimal != null || isPrimitiveNumber(type);
        }
    }

    NativeCalls(Function<RexNode, Expression> translator) {
        this.translator = translator;
    }

    /** The name of a call's function, or the empty string if a user defined it. */
    static String builtInName(RexCall call) {
        return call.getOperator() instanceof BridgingSqlFunction function
                        && !(function.getDefinition() instanceof BuiltInFunctionDefinition)
                ? ""
                : call.getOperator().getName().toUpperCase(Locale.ROOT);
    }

    static boolean isPrimitiveNumber(LogicalType type) {
        return isInteger(type) || isFloat(type);
    }

    @Nullable Expression translate(RexNode node) {
        LogicalType type = ExpressionTranslator.typeOf(node);
        if (node instanceof RexInputRef input) {
            return new Expression.Reference(input.getIndex(), type);
        }
        if (node instanceof RexLiteral literal) {
            if (literal.isNull()) {
                return new Expression.Constant(null, type);
            }
            if (type.is(LogicalTypeRoot.BOOLEAN)) {
                return new Expression.Constant(literal.isAlwaysTrue() ? 1 : 0, type);
            }
            return isPrimitiveNumber(type) && literal.getValue() instanceof Number number
                    ? constant(number, type)
                    : null;
        }
        if (!(node instanceof RexCall call)) {
            return null;
        }
        if (call.getOperator() instanceof BridgingSqlFunction bridge
                && bridge.getDefinition() instanceof BatchFunction function) {
            return new Expression.BatchFunctionCall(
                    function, call.getOperands().stream().map(translator).toList(), type);
        }
        String name = builtInName(call);
        Expression logic = logic(name, call, type);
        return logic != null || !isPrimitiveNumber(type)
                ? logic
                : arithmetic(name, call.getOperands().stream().map(this::operand).toList(), type);
    }

    private @Nullable Expression logic(String name, RexCall call, LogicalType type) {
        List<RexNode> nodes = call.getOperands();
        Supplier<Expression> first = () -> translator.apply(nodes.get(0));
        return switch (name) {
            case "AND", "OR" ->
                    connect(Operation.valueOf(name), nodes.stream().map(translator).toList());
            case "NOT" -> not(first.get());
            case "IS NULL" -> isNull(first.get());
            case "IS NOT NULL" -> not(isNull(first.get()));
            case "IS TRUE" -> isTrue(first.get());
            case "IS NOT TRUE" -> not(isTrue(first.get()));
            case "IS FALSE" -> isTrue(not(first.get()));
            case "IS NOT FALSE" -> not(isTrue(not(first.get())));
            case "=", "<>", "<", "<=" ->
                    compare(name, operand(nodes.get(0)), operand(nodes.get(1)));
            case ">", ">=" ->
                    compare(name.replace('>', '<'), operand(nodes.get(1)), operand(nodes.get(0)));
            case "SEARCH" -> search(operand(nodes.get(0)), (RexLiteral) nodes.get(1));
            case "CAST" -> convert(operand(nodes.get(0)), type);
            case "CASE", "IF" -> choose(nodes, type);
            case "COALESCE", "IFNULL" -> coalesce(nodes, type);
            default -> null;
        };
    }

    private static @Nullable Expression arithmetic(
            String name, List<Operand> operands, LogicalType type) {
        if (operands.isEmpty() || !operands.stream().allMatch(Operand::isNumber)) {
            return null;
        }
        boolean unary = operands.size() == 1;
        boolean integers = operands.stream().allMatch(operand -> isInteger(operand.type()));
        Operation operation =
                switch (name) {
                    case "+" -> unary ? null : Operation.ADD;
                    case "-" -> unary ? Operation.NEGATE : Operation.SUBTRACT;
                    case "*" -> Operation.MULTIPLY;
                    case "/" -> Operation.DIVIDE;
                    case "MOD", "%" -> integers ? Operation.REMAINDER : null;
                    case "ABS", "GREATEST", "LEAST" -> Operation.valueOf(name);
                    case "FLOOR", "CEIL", "SIGN" ->
                            unary && isFloat(type) ? Operation.valueOf(name) : null;
                    case "LOG" -> unary && type.is(LogicalTypeRoot.DOUBLE) ? Operation.LN : null;
                    case "POWER",
                            "EXP",
                            "LN",
                            "LOG2",
                            "LOG10",
                            "SIN",
                            "COS",
                            "TAN",
                            "COT",
                            "ASIN",
                            "ACOS",
                            "ATAN",
                            "ATAN2",
                            "SINH",
                            "COSH",
                            "TANH",
                            "DEGREES",
                            "RADIANS" ->
                            type.is(LogicalTypeRoot.DOUBLE) ? Operation.valueOf(name) : null;
                    default -> null;
                };
        if (operation == null || (isInteger(type) && !integers)) {
            return null;
        }
        List<Expression> values = new ArrayList<>();
        for (Operand operand : operands) {
            // A remainder has the divisor's type, but the dividend must not be narrowed to that
            // type.
            values.add(
                    requireNonNull(
                            convert(operand, operation == Operation.REMAINDER ? BIGINT : type)));
        }
        if (operation == Operation.POWER && values.get(1) instanceof Expression.Constant exponent) {
            if (Objects.equals(exponent.value(), 0.5)) {
                return Expression.Call.of(Operation.SQUARE_ROOT, type, values.get(0));
            }
            if (Objects.equals(exponent.value(), 2.0)) {
                return Expression.Call.of(Operation.MULTIPLY, type, values.get(0), values.get(0));
            }
        }
        return unary && operation != Operation.GREATEST && operation != Operation.LEAST
                ? new Expression.Call(operation, values, type)
                : values.stream()
                        .reduce((one, other) -> Expression.Call.of(operation, type, one, other))
                        .orElseThrow();
    }

    private static @Nullable Expression compare(String operator, Operand left, Operand right) {
        if (!left.isNumber() || !right.isNumber()) {
            boolean alike =
                    left.type().getTypeRoot() == right.type().getTypeRoot()
                            && left.type().isAnyOf(LogicalTypeRoot.DATE, LogicalTypeRoot.BOOLEAN);
            return alike
                    ? compareDirectly(operator, left.value().get(), right.value().get())
                    : null;
        }
        DecimalData decimal = left.decimal() == null ? right.decimal() : left.decimal();
        if (decimal == null) {
            LogicalType common =
                    Stream.of(DOUBLE, new FloatType())
                            .filter(
                                    type ->
                                            left.type().is(type.getTypeRoot())
                                                    || right.type().is(type.getTypeRoot()))
                            .findFirst()
                            .orElse(BIGINT);
            return compareDirectly(
                    operator,
                    requireNonNull(convert(left, common)),
                    requireNonNull(convert(right, common)));
        }
        boolean floating = isFloat(left.type()) || isFloat(right.type());
        if (!floating
                && ((left.decimal() != null && right.decimal() != null)
                        || decimal.toBigDecimal().precision() > EXACT_DIGITS)) {
            return null;
        }
        Expression a = requireNonNull(convert(left, DOUBLE));
        Expression b = requireNonNull(convert(right, DOUBLE));
        // Beside a decimal, Flink puts -0.0 below 0.0, and NaN above everything.
        if (floating && DecimalDataUtils.doubleValue(decimal) == 0) {
            return compareDirectly(
                    operator,
                    Expression.Call.of(Operation.COMPARE, BIGINT, a, b),
                    new Expression.Constant(0L, BIGINT));
        }
        if (left.decimal() != null && operator.startsWith("<") && !operator.equals("<>")) {
            return Expression.Call.test(
                    operator.equals("<") ? Operation.NOT_LESS_OR_EQUAL : Operation.NOT_LESS, b, a);
        }
        return compareDirectly(operator, a, b);
    }

    private static Expression compareDirectly(String operator, Expression left, Expression right) {
        Operation operation =
                switch (operator) {
                    case "=" -> Operation.EQUAL;
                    case "<>" -> Operation.NOT_EQUAL;
                    case "<" -> Operation.LESS;
                    default -> Operation.LESS_OR_EQUAL;
                };
        return Expression.Call.test(operation, left, right);
    }

    /** IN, BETWEEN and the like, which the planner has made into a set of ranges. */
    private static @Nullable Expression search(Operand target, RexLiteral literal) {
        LogicalType type = ExpressionTranslator.typeOf(literal);
        Sarg<?> sarg = requireNonNull(literal.getValueAs(Sarg.class));
        if (!isPrimitiveNumber(target.type())
                || !type.is(LogicalTypeFamily.NUMERIC)
                || sarg.rangeSet.isEmpty()
                || sarg.rangeSet.complement().isEmpty()
                || sarg.rangeSet.asRanges().size() > MOST_POINTS) {
            return null;
        }
        Expression found =
                sarg.isPoints() || sarg.isComplementedPoints()
                        ? searchPoints(target, sarg, type)
                        : searchRanges(target, sarg, type);
        if (found == null) {
            return null;
        }
        return switch (sarg.nullAs) {
            case UNKNOWN -> found;
            case FALSE -> isTrue(found);
            case TRUE -> not(isTrue(not(found)));
        };
    }

    private static @Nullable Expression searchPoints(
            Operand target, Sarg<?> sarg, LogicalType type) {
        LogicalType common =
                LogicalTypeMerging.findCommonType(List.of(target.type(), type)).orElse(type);
        if (!isPrimitiveNumber(common)) {
            return null;
        }
        Expression needle = requireNonNull(convert(target, common));
        List<Expression> tests = new ArrayList<>();
        for (var point :
                (sarg.isPoints() ? sarg.rangeSet : sarg.rangeSet.complement()).asRanges()) {
            tests.add(
                    Expression.Call.test(
                            Operation.IDENTICAL,
                            needle,
                            requireNonNull(
                                    convert(
                                            number((Number) point.lowerEndpoint(), type),
                                            common))));
        }
        return sarg.isPoints() ? connect(Operation.OR, tests) : not(connect(Operation.OR, tests));
    }

    private static @Nullable Expression searchRanges(
            Operand target, Sarg<?> sarg, LogicalType type) {
        List<Expression> ranges = new ArrayList<>();
        for (var range : sarg.rangeSet.asRanges()) {
            List<@Nullable Expression> bounds = new ArrayList<>();
            if (range.hasLowerBound()) {
                bounds.add(
                        compare(
                                range.lowerBoundType().name().equals("OPEN") ? "<" : "<=",
                                number((Number) range.lowerEndpoint(), type),
                                target));
            }
            if (range.hasUpperBound()) {
                bounds.add(
                        compare(
                                range.upperBoundType().name().equals("OPEN") ? "<" : "<=",
                                target,
                                number((Number) range.upperEndpoint(), type)));
            }
            if (bounds.contains(null)) {
                return null;
            }
            ranges.add(connect(Operation.AND, bounds));
        }
        return connect(Operation.OR, ranges);
    }

    /**
     * Translates CASE or IF. The nodes are pairs of a condition and its value, and then the ELSE
     * value.
     */
    private @Nullable Expression choose(List<RexNode> nodes, LogicalType type) {
        if (nodes.size() == 1) {
            return convert(operand(nodes.get(0)), type);
        }
        Expression then = convert(operand(nodes.get(1)), type);
        Expression otherwise = then == null ? null : choose(nodes.subList(2, nodes.size()), type);
        return then == null || otherwise == null
                ? null
                : Expression.Call.of(
                        Operation.IF, type, translator.apply(nodes.get(0)), then, otherwise);
    }

    private @Nullable Expression coalesce(List<RexNode> nodes, LogicalType type) {
        Expression first = convert(operand(nodes.get(0)), type);
        if (first == null || nodes.size() == 1) {
            return first;
        }
        Expression rest = coalesce(nodes.subList(1, nodes.size()), type);
        return rest == null
                ? null
                : rest.equals(first)
                        ? first
                        : Expression.Call.of(Operation.IF, type, isNull(first), rest, first);
    }

    private static @Nullable Expression convert(Operand operand, LogicalType to) {
        LogicalType from = operand.type();
        if (from.copy(true).equals(to.copy(true))) {
            return operand.value().get();
        }
        if (operand.decimal() != null) {
            return isFloat(to)
                    ? constant(DecimalDataUtils.doubleValue(operand.decimal()), to)
                    : null;
        }
        if (!isPrimitiveNumber(from) || !isPrimitiveNumber(to)) {
            return null;
        }
        Expression value = operand.value().get();
        if (value instanceof Expression.Constant constant
                && constant.value() != null
                && isFloat(to)) {
            return constant(constant.value(), to);
        }
        // A vector holds all integers alike, and all floats, so widening them takes no step.
        boolean widens =
                isInteger(from)
                        ? isInteger(to)
                                && LogicalTypeChecks.getPrecision(to)
                                        >= LogicalTypeChecks.getPrecision(from)
                        : to.is(LogicalTypeRoot.DOUBLE);
        return widens ? value : Expression.Call.of(Operation.CAST, to, value);
    }

    private Operand operand(RexNode node) {
        LogicalType type = ExpressionTranslator.typeOf(node);
        DecimalData decimal =
                type.is(LogicalTypeRoot.DECIMAL)
                                && node instanceof RexLiteral literal
                                && literal.getValue() instanceof Number number
                        ? number(number, type).decimal()
                        : null;
        return new Operand(type, () -> translator.apply(node), decimal);
    }

    private static Operand number(Number value, LogicalType type) {
        return new Operand(
                type,
                () -> constant(value, type),
                type instanceof DecimalType decimal
                        ? DecimalData.fromBigDecimal(
                                new BigDecimal(value.toString()),
                                decimal.getPrecision(),
                                decimal.getScale())
                        : null);
    }

    private static Expression constant(Number value, LogicalType type) {
        if (isInteger(type)) {
            return new Expression.Constant(value.longValue(), type);
        }
        return new Expression.Constant(
                type.is(LogicalTypeRoot.FLOAT) ? value.floatValue() : value.doubleValue(), type);
    }

    private static Expression connect(Operation connective, List<Expression> parts) {
        return parts.stream()
                .reduce((one, other) -> Expression.Call.test(connective, one, other))
                .orElseThrow();
    }

    private static Expression not(Expression truth) {
        return Expression.Call.test(Operation.NOT, truth);
    }

    private static Expression isNull(Expression value) {
        return Expression.Call.test(Operation.IS_NULL, value);
    }

    private static Expression isTrue(Expression truth) {
        return Expression.Call.test(Operation.IS_TRUE, truth);
    }

    private static boolean isInteger(LogicalType type) {
        return type.is(LogicalTypeFamily.INTEGER_NUMERIC);
    }

    private static boolean isFloat(LogicalType type) {
        return type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
    }
}
