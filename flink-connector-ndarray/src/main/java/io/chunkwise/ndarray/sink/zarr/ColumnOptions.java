package io.chunkwise.ndarray.sink.zarr;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.Map;

/**
 * What the user said about a column beside its type.
 *
 * @param length the length of every value of an ARRAY column
 * @param fill the stored value that stands for NULL, if not the type's default
 */
@Internal
public record ColumnOptions(
        @Nullable Integer length, @Nullable String fill, Map<String, String> attributes) {}
