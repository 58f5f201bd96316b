package io.chunkwise.expression.plan;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * One statistic of a group's values, leaving out the NULLs.
 *
 * @param arguments none to count the cells, and several only for a summary
 * @param summaries the kind of summary to keep; null unless the statistic is {@code SUMMARY}
 */
@Internal
public record Measure(
        Statistic statistic, List<Expression> arguments, Summary.@Nullable Kind summaries)
        implements Serializable {
    /** For a group without values, a sum, a minimum, a maximum and a summary are NULL. */
    public enum Statistic {
        COUNT,
        /** In 38 digits for decimals, and in 64 bits for all other types. */
        SUM,
        MIN,
        MAX,
        /** Of doubles: the count, the mean, and the sum of the squared distances from the mean. */
        MOMENTS,
        /** The {@link Summary} of a Chunkwise aggregate function. */
        SUMMARY
    }

    public Measure(Statistic statistic, @Nullable Expression value) {
        this(statistic, value == null ? List.of() : List.of(value), null);
    }

    /** The first argument, if there is any. */
    public @Nullable Expression value() {
        return arguments.isEmpty() ? null : arguments.get(0);
    }

    /** The types of this measure's fields in a row of {@link Result.Partials}. */
    public List<LogicalType> fieldTypes() {
        Expression value = value();
        return switch (statistic) {
            case SUMMARY ->
                    requireNonNull(summaries)
                            .fieldTypes(arguments.stream().map(Expression::type).toList());
            case COUNT -> List.of(new BigIntType(false));
            case SUM -> List.of(sumType(requireNonNull(value).type()));
            case MIN, MAX -> List.of(requireNonNull(value).type().copy(true));
            case MOMENTS ->
                    List.of(new BigIntType(false), new DoubleType(false), new DoubleType(false));
        };
    }

    private static LogicalType sumType(LogicalType type) {
        if (type instanceof DecimalType decimal) {
            return new DecimalType(DecimalType.MAX_PRECISION, decimal.getScale());
        }
        return type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC) ? new DoubleType() : new BigIntType();
    }
}
