package io.chunkwise.ndarray.planner;

import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

/** What casts between numeric types keep. */
final class Numbers {

    private Numbers() {}

    /** Whether its values are longs or doubles in a reader. */
    static boolean isPrimitive(LogicalType type) {
        return type.isAnyOf(
                LogicalTypeFamily.INTEGER_NUMERIC, LogicalTypeFamily.APPROXIMATE_NUMERIC);
    }

    /** Whether the second is an integer type, and the first an exact type that holds its values. */
    static boolean holdsEveryInteger(LogicalType to, LogicalType from) {
        return from.is(LogicalTypeFamily.INTEGER_NUMERIC)
                && to.is(LogicalTypeFamily.EXACT_NUMERIC)
                && LogicalTypeChecks.getPrecision(to) - LogicalTypeChecks.getScale(to)
                        >= LogicalTypeChecks.getPrecision(from);
    }

    /** Whether the cast changes no value, other than by making it a double. */
    static boolean widens(LogicalType from, LogicalType to) {
        return isPrimitive(from)
                && isPrimitive(to)
                && (to.is(LogicalTypeRoot.DOUBLE)
                        || holdsEveryInteger(to, from)
                        || (to.is(LogicalTypeRoot.FLOAT)
                                && from.isAnyOf(
                                        LogicalTypeRoot.TINYINT,
                                        LogicalTypeRoot.SMALLINT,
                                        LogicalTypeRoot.FLOAT)));
    }
}
