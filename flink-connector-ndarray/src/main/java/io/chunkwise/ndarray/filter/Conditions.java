package io.chunkwise.ndarray.filter;

import io.chunkwise.core.filter.Filter;
import io.chunkwise.core.filter.Order;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.time.ZoneId;
import java.util.Map;
import java.util.Set;

import static java.util.Objects.requireNonNullElse;

/** Turns filters into conditions that a scan can test on the values of coordinates. */
@Internal
public final class Conditions {

    private static final Set<Order> NOT_NULL = Set.of(Order.BELOW, Order.EQUAL, Order.ABOVE);

    private final Map<String, String> scanNames;
    private final ZoneId sessionZone;

    /**
     * @param scanNames maps the table's name of each column on which a condition can rule out
     *     chunks to the scan's name for that column
     */
    public Conditions(Map<String, String> scanNames, ZoneId sessionZone) {
        this.scanNames = scanNames;
        this.sessionZone = sessionZone;
    }

    /** A condition that holds at least wherever the filter does. */
    public Condition of(Filter filter) {
        return requireNonNullElse(
                filter.<Condition>convert(this::test, Condition.And::new, Condition.Or::new),
                Condition.ALWAYS);
    }

    private @Nullable Condition test(Filter.ColumnTest test) {
        String column = scanNames.get(test.column());
        if (column == null) {
            return null;
        }
        if (test instanceof Filter.NullTest nullTest) {
            return new Condition.Comparison(
                    column,
                    new Literal.Anything(),
                    nullTest.isNull() ? Set.of(Order.NULL) : NOT_NULL);
        }
        if (test instanceof Filter.Like like) {
            return new Condition.Comparison(
                    column,
                    Literal.Like.of(like.pattern()),
                    Set.of(like.matches() ? Order.EQUAL : Order.ABOVE));
        }
        Filter.Comparison comparison = (Filter.Comparison) test;
        Literal literal =
                new LiteralTranslator(comparison.types(), comparison.literal(), sessionZone)
                        .translate();
        return literal == null
                ? null
                : new Condition.Comparison(column, literal, comparison.accepted());
    }
}
