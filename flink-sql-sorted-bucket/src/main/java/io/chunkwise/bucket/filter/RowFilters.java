package io.chunkwise.bucket.filter;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.layout.PartitionText;
import io.chunkwise.core.filter.Filter;
import io.chunkwise.core.filter.FilterTranslator;
import io.chunkwise.core.filter.Order;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Optional;

import static java.util.Objects.requireNonNullElse;

/**
 * Turns Flink's filters into tests of a column's range. A comparison is left out unless it is sure
 * to give the same result as in Flink.
 */
@Internal
public final class RowFilters {

    private final RowType columns;
    private final boolean comparesWithFalse;

    private RowFilters(RowType columns, boolean comparesWithFalse) {
        this.columns = columns;
        this.comparesWithFalse = comparesWithFalse;
    }

    /** Translates the filters that rule out partitions and buckets. */
    public static RowFilters forFiles(RowType columns) {
        return new RowFilters(columns, /* comparesWithFalse= */ true);
    }

    /**
     * Translates the filters that rule out row groups. A savepoint's position counts the rows that
     * these leave, so they must stay those of release 0.1.0, in which {@code NOT flag} skips
     * nothing.
     */
    public static RowFilters forRowGroups(RowType columns) {
        return new RowFilters(columns, /* comparesWithFalse= */ false);
    }

    /**
     * A filter that keeps at least the rows that the expression keeps. If nothing can be ruled out,
     * it is {@link RowFilter#ALL_ROWS}.
     */
    public RowFilter translate(ResolvedExpression expression) {
        return requireNonNullElse(
                FilterTranslator.translate(expression)
                        .<RowFilter>convert(this::test, RowFilter.AllOf::new, RowFilter.AnyOf::new),
                RowFilter.ALL_ROWS);
    }

    public static RowFilter allOf(List<RowFilter> parts) {
        return new RowFilter.AllOf(
                parts.stream().filter(part -> !part.equals(RowFilter.ALL_ROWS)).toList());
    }

    private @Nullable RowFilter test(Filter.ColumnTest test) {
        int index = columns.getFieldIndex(test.column());
        if (index < 0 || !SortKey.supports(columns.getTypeAt(index))) {
            return null;
        }
        if (test instanceof Filter.NullTest nullTest) {
            return new RowFilter.NullTest(test.column(), nullTest.isNull());
        }
        if (!(test instanceof Filter.Comparison comparison) || comparison.isCast()) {
            return null;
        }
        LogicalType type = columns.getTypeAt(index);
        String text = text(type, comparison).orElse(null);
        if (text == null || PartitionText.parse(type, text) == null) {
            return null;
        }
        // Flink may put -0.0 before 0.0.
        boolean equal = comparison.accepts(Order.EQUAL) || type.is(LogicalTypeRoot.DOUBLE);
        return new RowFilter.Comparison(
                test.column(),
                type,
                text,
                comparison.accepts(Order.BELOW),
                equal,
                comparison.accepts(Order.ABOVE));
    }

    private Optional<String> text(LogicalType type, Filter.Comparison comparison) {
        ValueLiteralExpression literal = comparison.literal();
        LogicalType given = literal.getOutputDataType().getLogicalType();
        Optional<String> number =
                literal.getValueAs(BigDecimal.class)
                        .map(value -> value.stripTrailingZeros().toPlainString());
        return switch (type.getTypeRoot()) {
            case BOOLEAN ->
                    literal.getValueAs(Boolean.class)
                            .filter(value -> value || comparesWithFalse)
                            .map(String::valueOf);
            case TINYINT, SMALLINT, INTEGER, BIGINT, DECIMAL ->
                    number.filter(unused -> given.is(LogicalTypeFamily.EXACT_NUMERIC));
            // Parquet's bounds leave NaN out.
            case DOUBLE ->
                    number.filter(
                            unused -> !comparison.acceptsNaN() && !given.is(LogicalTypeRoot.FLOAT));
            case DATE ->
                    literal.getValueAs(LocalDate.class)
                            .map(LocalDate::toString)
                            .or(() -> literal.getValueAs(String.class));
            case TIMESTAMP_WITHOUT_TIME_ZONE ->
                    literal.getValueAs(LocalDateTime.class).map(PartitionText::format);
            case VARCHAR -> literal.getValueAs(String.class);
            default -> Optional.empty();
        };
    }
}
