package io.chunkwise.bucket.key;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

/**
 * What is known of a column in some rows.
 *
 * @param min a lower bound in Flink's internal form, or null if none is known
 */
@Internal
public record ValueRange(
        @Nullable Object min, @Nullable Object max, boolean mayBeNull, boolean mayHaveValue) {

    public static final ValueRange UNKNOWN =
            new ValueRange(null, null, /* mayBeNull= */ true, /* mayHaveValue= */ true);

    public static ValueRange only(@Nullable Object value) {
        return new ValueRange(value, value, value == null, value != null);
    }
}
