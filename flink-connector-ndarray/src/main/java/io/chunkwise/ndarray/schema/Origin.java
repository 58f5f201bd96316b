package io.chunkwise.ndarray.schema;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

import org.jspecify.annotations.Nullable;

import java.util.List;

/** Where a column's values come from. */
@Internal
public sealed interface Origin {

    default boolean isAbsent() {
        return equals(Constant.ABSENT);
    }

    /** The dimensions along which the values vary. */
    List<Dimension> dimensions();

    ValueKind kind();

    /** Whether the values only label cells. */
    boolean isCoordinate();

    /** The index along a dimension that has no coordinate variable. */
    record Index(Dimension dimension) implements Origin {
        @Override
        public List<Dimension> dimensions() {
            return List.of(dimension);
        }

        @Override
        public ValueKind kind() {
            return ValueKind.INTEGER;
        }

        @Override
        public boolean isCoordinate() {
            return true;
        }
    }

    /** A variable's values, or one part of each of its times. */
    record Stored(Field field, @Nullable TimePart part) implements Origin {
        @Override
        public List<Dimension> dimensions() {
            return field.dimensions();
        }

        @Override
        public ValueKind kind() {
            if (part == null || part == TimePart.DATE) {
                return field.kind();
            }
            return part == TimePart.SEASON ? ValueKind.TEXT : ValueKind.INTEGER;
        }

        @Override
        public boolean isCoordinate() {
            return field.isCoordinate();
        }
    }

    /** The same text in every row, or the integer that it spells. */
    record Constant(@Nullable String text, ValueKind kind) implements Origin {
        /** The origin of a column that one dataset of a collection lacks. Its values are NULL. */
        static final Constant ABSENT = new Constant(null, ValueKind.TEXT);

        /** A part of a path or a name, in a column of this type. */
        static Constant label(String text, LogicalType type) {
            return new Constant(
                    text, type.is(LogicalTypeFamily.NUMERIC) ? ValueKind.INTEGER : ValueKind.TEXT);
        }

        @Override
        public List<Dimension> dimensions() {
            return List.of();
        }

        @Override
        public boolean isCoordinate() {
            return true;
        }
    }
}
