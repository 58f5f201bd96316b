package io.chunkwise.bucket.filter;

import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.key.ValueRange;
import io.chunkwise.bucket.layout.PartitionText;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/** A condition that every wanted row meets. */
@Internal
public sealed interface RowFilter extends Serializable {

    RowFilter ALL_ROWS = new AllOf(List.of());

    /** What is known of the columns in a partition or row group. */
    @FunctionalInterface
    interface Ranges {
        ValueRange of(String column) throws IOException;
    }

    /** False only if no row within these ranges can meet the condition. */
    boolean mayMatch(Ranges ranges) throws IOException;

    /** The only values that the column can have, or null if there is no such list. */
    @Nullable Set<Optional<Object>> valuesOf(String column);

    /** AND. */
    record AllOf(List<RowFilter> parts) implements RowFilter {
        @Override
        public boolean mayMatch(Ranges ranges) throws IOException {
            for (RowFilter part : parts) {
                if (!part.mayMatch(ranges)) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public @Nullable Set<Optional<Object>> valuesOf(String column) {
            Set<Optional<Object>> fewest = null;
            for (RowFilter part : parts) {
                Set<Optional<Object>> values = part.valuesOf(column);
                if (values != null && (fewest == null || values.size() < fewest.size())) {
                    fewest = values;
                }
            }
            return fewest;
        }
    }

    /** OR. */
    record AnyOf(List<RowFilter> parts) implements RowFilter {
        @Override
        public boolean mayMatch(Ranges ranges) throws IOException {
            for (RowFilter part : parts) {
                if (part.mayMatch(ranges)) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public @Nullable Set<Optional<Object>> valuesOf(String column) {
            Set<Optional<Object>> all = new HashSet<>();
            for (RowFilter part : parts) {
                Set<Optional<Object>> values = part.valuesOf(column);
                if (values == null) {
                    return null;
                }
                all.addAll(values);
            }
            return all;
        }
    }

    /** IS NULL, or IS NOT NULL. */
    record NullTest(String column, boolean isNull) implements RowFilter {
        @Override
        public boolean mayMatch(Ranges ranges) throws IOException {
            ValueRange range = ranges.of(column);
            return isNull ? range.mayBeNull() : range.mayHaveValue();
        }

        @Override
        public @Nullable Set<Optional<Object>> valuesOf(String name) {
            return isNull && name.equals(column) ? Set.of(Optional.empty()) : null;
        }
    }

    /**
     * A comparison of a column with a value. The three flags say whether a row passes if its column
     * is less than, equal to or greater than the value.
     *
     * @param text the value, as {@link PartitionText} reads it
     */
    record Comparison(
            String column,
            LogicalType type,
            String text,
            boolean less,
            boolean equal,
            boolean greater)
            implements RowFilter {
        @Override
        public boolean mayMatch(Ranges ranges) throws IOException {
            ValueRange range = ranges.of(column);
            if (range.min() == null || range.max() == null) {
                return range.mayHaveValue();
            }
            Object value = value();
            int lowest = SortKey.compare(type, range.min(), value);
            int highest = SortKey.compare(type, range.max(), value);
            return (less && lowest < 0)
                    || (equal && lowest <= 0 && highest >= 0)
                    || (greater && highest > 0);
        }

        @Override
        public @Nullable Set<Optional<Object>> valuesOf(String name) {
            return name.equals(column) && !less && !greater ? Set.of(Optional.of(value())) : null;
        }

        private Object value() {
            return requireNonNull(PartitionText.parse(type, text));
        }
    }
}
