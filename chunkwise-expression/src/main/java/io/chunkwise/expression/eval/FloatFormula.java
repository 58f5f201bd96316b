package io.chunkwise.expression.eval;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.runtime.functions.SqlFunctionUtils;
import org.apache.flink.table.runtime.generated.CompileUtils;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.util.InstantiationUtil;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;

/**
 * Nested arithmetic on floats, as one generated loop. Its intermediate values stay in registers,
 * where a loop for each operation would write and read a vector. The JIT compiler turns most such
 * loops into vector instructions.
 *
 * <p>The code holds only the formula's shape. Constants are inputs, so Flink's cache of compiled
 * classes serves every query of that shape.
 */
final class FloatFormula implements Kernel {

    /**
     * The operations that are inlined into an enclosing formula. Another expression may need the
     * same result, but computing it twice costs less than storing it in a vector.
     */
    private static final Set<Operation> CHEAP_OPERATIONS =
            EnumSet.of(
                    Operation.ADD,
                    Operation.SUBTRACT,
                    Operation.MULTIPLY,
                    Operation.DIVIDE,
                    Operation.NEGATE,
                    Operation.ABS,
                    Operation.GREATEST,
                    Operation.LEAST,
                    Operation.CAST,
                    Operation.FLOOR,
                    Operation.CEIL,
                    Operation.SQUARE_ROOT,
                    Operation.DEGREES,
                    Operation.RADIANS);

    /** The JIT compiler does not unroll a long loop, and leaves a very long one interpreted. */
    private static final int MOST_VARIABLES = 24;

    private final Predicate<Expression> hasSameCells;
    private final List<Expression> inputs = new ArrayList<>();
    private final Map<Expression, String> variables = new HashMap<>();
    private final StringBuilder beforeLoop = new StringBuilder();
    private final StringBuilder inLoop = new StringBuilder();
    private final String result;
    private final double[][] arrays;
    private int variableCount;

    /** Compiled at the first batch, since an enclosing formula may make this one needless. */
    private @Nullable ObjIntConsumer<double[][]> loop;

    /**
     * @param hasSameCells whether a part of the call varies along the same axes as the whole. Any
     *     other part stays an input, so that it is computed once for each of its own cells.
     */
    FloatFormula(Expression.Call call, Predicate<Expression> hasSameCells) {
        this.hasSameCells = hasSameCells;
        this.result = compute(call);
        this.arrays = new double[inputs.size() + 1][];
    }

    /** Whether the call is arithmetic from floats to a float. */
    static boolean canCompute(Expression.Call call) {
        return isFloat(call) && call.operands().stream().allMatch(FloatFormula::isFloat);
    }

    /** Whether an input is passed as one value, and not as a value for each cell. */
    static boolean isScalar(Expression input) {
        return input instanceof Expression.Constant constant && constant.value() != null;
    }

    /** The operands that {@link #apply} takes. */
    List<Expression> inputs() {
        return inputs;
    }

    @Override
    public void apply(Vector[] operands, Vector into) {
        for (int input = 0; input < operands.length; input++) {
            into.addFlagsOf(operands[input]);
            arrays[input] = operands[input].doubles;
        }
        arrays[operands.length] = into.doubles;
        loop = loop == null ? compile() : loop;
        loop.accept(arrays, into.size);
    }

    private static boolean isFloat(Expression expression) {
        return Vector.Kind.of(expression.type()) == Vector.Kind.DOUBLES;
    }

    /** Writes the code for an expression, once, and returns the variable that holds its value. */
    private String variableOf(Expression expression) {
        String variable = variables.get(expression);
        if (variable == null) {
            variable =
                    expression instanceof Expression.Call call
                                    && variableCount < MOST_VARIABLES
                                    && CHEAP_OPERATIONS.contains(call.operation())
                                    && canCompute(call)
                                    && hasSameCells.test(call)
                            ? compute(call)
                            : read(expression);
            variables.put(expression, variable);
        }
        return variable;
    }

    private String read(Expression input) {
        String variable = "v" + variableCount++;
        String array = "inputs[" + inputs.size() + "]";
        inputs.add(input);
        if (isScalar(input)) {
            beforeLoop.append("double " + variable + " = " + array + "[0];\n");
        } else {
            beforeLoop.append("double[] " + variable + "s = " + array + ";\n");
            inLoop.append("double " + variable + " = " + variable + "s[i];\n");
        }
        return variable;
    }

    private String compute(Expression.Call call) {
        String variable = "v" + variableCount++;
        Object[] operands = call.operands().stream().map(this::variableOf).toArray();
        String template =
                call.operation() == Operation.SQUARE_ROOT && isNeverNegative(call.operands().get(0))
                        ? "Math.sqrt(%s)"
                        : template(call.operation());
        String value = String.format(Locale.ROOT, template, operands);
        // For the basic operations, rounding the double gives just what computing in 32 bits does.
        String rounding = call.type().is(LogicalTypeRoot.FLOAT) ? "(float) " : "";
        inLoop.append("double " + variable + " = " + rounding + "(" + value + ");\n");
        return variable;
    }

    /** Whether an expression is a square or a sum of squares, as under the root of a length. */
    private static boolean isNeverNegative(Expression expression) {
        if (!(expression instanceof Expression.Call call) || !canCompute(call)) {
            return false;
        }
        List<Expression> operands = call.operands();
        return switch (call.operation()) {
            case MULTIPLY -> operands.get(0).equals(operands.get(1));
            case ADD, CAST -> operands.stream().allMatch(FloatFormula::isNeverNegative);
            default -> false;
        };
    }

    private static String template(Operation operation) {
        return switch (operation) {
            case CAST -> "%s";
            case ADD -> "%s + %s";
            case SUBTRACT -> "%s - %s";
            case MULTIPLY -> "%s * %s";
            case DIVIDE -> "%s / %s";
            case NEGATE -> "-%s";
            case GREATEST -> "Math.max(%s, %s)";
            // NaN is the greatest of all values, so it is the least only beside another NaN.
            case LEAST -> "%1$s != %1$s ? %2$s : %2$s != %2$s ? %1$s : Math.min(%1$s, %2$s)";
            // Adding zero turns -0.0 into 0.0. The other operand of max is infinite for negative
            // infinity, and else negative. A branch would rule out vector instructions.
            case SQUARE_ROOT -> "Math.sqrt(Math.max(%1$s + 0.0, -Double.MAX_VALUE - %1$s - 1))";
            case POWER -> "Math.pow(%s, %s)";
            case ATAN2 -> "Math.atan2(%s, %s)";
            case LN -> "Math.log(%s)";
            case DEGREES -> "Math.toDegrees(%s)";
            case RADIANS -> "Math.toRadians(%s)";
            case SIGN -> "Math.signum(%s)";
            case LOG2, COT -> libraryCall(SqlFunctionUtils.class, operation);
            case ABS, FLOOR, CEIL, EXP, LOG10, SIN, COS, TAN, ASIN, ACOS, ATAN, SINH, COSH, TANH ->
                    libraryCall(Math.class, operation);
            default -> throw new IllegalArgumentException(operation + " is no function of floats.");
        };
    }

    private static String libraryCall(Class<?> library, Operation operation) {
        return library.getName() + "." + operation.name().toLowerCase(Locale.ROOT) + "(%s)";
    }

    private ObjIntConsumer<double[][]> compile() {
        String code =
                """
                public final class Formula implements java.util.function.ObjIntConsumer {
                  public void accept(Object arrays, int size) {
                    double[][] inputs = (double[][]) arrays;
                    double[] out = inputs[inputs.length - 1];
                    %s
                    for (int i = 0; i < size; i++) {
                      %s
                      out[i] = %s;
                    }
                  }
                }
                """
                        .formatted(beforeLoop, inLoop, result);
        Class<ObjIntConsumer<double[][]>> compiled =
                CompileUtils.compile(SqlFunctionUtils.class.getClassLoader(), "Formula", code);
        return InstantiationUtil.instantiate(compiled);
    }
}
