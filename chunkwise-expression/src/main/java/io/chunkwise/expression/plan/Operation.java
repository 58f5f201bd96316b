package io.chunkwise.expression.plan;

import org.apache.flink.annotation.Internal;

/**
 * The operations that run as loops over primitive arrays. Unless a constant says otherwise, all
 * operands have one type, and a NULL among them makes the result NULL.
 */
@Internal
public enum Operation {
    // Integers wrap around, and dividing an integer by zero fails.
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    /** Of integers only. */
    REMAINDER,
    NEGATE,
    ABS,
    // These order floats as Double.compare does.
    GREATEST,
    LEAST,
    /** Between integers and floats, as Java casts. */
    CAST,

    // Of floats only.
    FLOOR,
    CEIL,
    POWER,
    /** The power of one half, which differs from Java's root for -0.0 and negative infinity. */
    SQUARE_ROOT,
    EXP,
    LN,
    LOG2,
    LOG10,
    SIN,
    COS,
    TAN,
    COT,
    ASIN,
    ACOS,
    ATAN,
    ATAN2,
    SINH,
    COSH,
    TANH,
    DEGREES,
    RADIANS,
    SIGN,

    // Java's operators and their negations. NaN fails the first three, and passes the others.
    LESS,
    LESS_OR_EQUAL,
    EQUAL,
    NOT_LESS,
    NOT_LESS_OR_EQUAL,
    NOT_EQUAL,
    /** The integer that {@link Double#compare} gives. */
    COMPARE,
    /** Equality as in Flink's hash tables, where floats must have the same bits. For any type. */
    IDENTICAL,

    // A first operand that decides the result hides a failure of the second.
    AND,
    OR,
    NOT,
    IS_NULL,
    IS_TRUE,
    /** The second operand where the first is TRUE, and else the third. For any type. */
    IF
}
