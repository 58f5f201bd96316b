package io.chunkwise.core.filter;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.expressions.ValueLiteralExpression;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Tests of single columns, joined by AND and OR. Negations have been moved into the tests. */
@Internal
public sealed interface Filter {

    /** True for every row. */
    static Filter always() {
        return new And(List.of());
    }

    /** True when every part is. */
    record And(List<Filter> parts) implements Filter {}

    /** True when any part is. */
    record Or(List<Filter> parts) implements Filter {}

    /** A test of one column. */
    sealed interface ColumnTest extends Filter {
        String column();
    }

    /** IS NULL, or IS NOT NULL. */
    record NullTest(String column, boolean isNull) implements ColumnTest {}

    /** LIKE, or NOT LIKE, with a pattern that has no escape. */
    record Like(String column, String pattern, boolean matches) implements ColumnTest {}

    /**
     * A comparison with a literal that is not NULL.
     *
     * @param types the column's type, and then that of each cast around it
     * @param accepted the relations of the column's value to the literal for which a row passes
     * @param acceptsNaN whether Flink may keep a row whose value is NaN
     */
    record Comparison(
            String column,
            List<LogicalType> types,
            ValueLiteralExpression literal,
            Set<Order> accepted,
            boolean acceptsNaN)
            implements ColumnTest {

        public boolean isCast() {
            return types.size() > 1;
        }

        public boolean accepts(Order order) {
            return accepted.contains(order);
        }

        /**
         * Whether the test tells smaller values from larger ones. Equality and inequality do not.
         */
        public boolean isOrdering() {
            return accepts(Order.BELOW) != accepts(Order.ABOVE);
        }
    }

    /**
     * Converts this to a connector's own form, which keeps at least the same rows.
     *
     * @param test returns null for a test that the connector cannot use
     * @param and joins one or more converted parts by AND
     * @param or joins one or more converted parts by OR
     * @return null if no row can be ruled out
     */
    default <T> @Nullable T convert(
            Function<ColumnTest, @Nullable T> test,
            Function<List<T>, T> and,
            Function<List<T>, T> or) {
        if (this instanceof ColumnTest columnTest) {
            return test.apply(columnTest);
        }
        boolean all = this instanceof And;
        List<T> converted = new ArrayList<>();
        for (Filter part : all ? ((And) this).parts() : ((Or) this).parts()) {
            T result = part.convert(test, and, or);
            if (result != null) {
                converted.add(result);
            } else if (!all) {
                return null;
            }
        }
        return converted.isEmpty() ? null : (all ? and : or).apply(List.copyOf(converted));
    }
}
