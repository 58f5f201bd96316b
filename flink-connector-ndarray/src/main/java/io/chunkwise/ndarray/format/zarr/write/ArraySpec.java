package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;
import java.util.Map;
import java.util.regex.Pattern;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * A variable to be written, less its place in the grid.
 *
 * @param fill the value that stands for a missing one, as text; null if none can be missing
 * @param length the elements in each cell, which make a last dimension; 0 for plain values
 * @param attributes strings, booleans and numbers
 */
@Internal
public record ArraySpec(
        String name,
        ElementType.Kind kind,
        int width,
        @Nullable String fill,
        int length,
        Map<String, Object> attributes)
        implements Serializable {

    private static final Pattern UNFIT_NAME =
            Pattern.compile("^\\.|^__|^zarr\\.json\\z|^\\s|\\s\\z|[/\\\\\\p{Cntrl}]");
    private static final int LONGEST_NAME_BYTES = 255;

    /** Whether a name can be a folder directly inside a store, and is not reserved. */
    public static boolean isValidName(String name) {
        return !name.isEmpty()
                && name.getBytes(UTF_8).length <= LONGEST_NAME_BYTES
                && !UNFIT_NAME.matcher(name).find();
    }

    public ElementType type() {
        return new ElementType(kind, width);
    }

    public boolean isText() {
        return kind == ElementType.Kind.TEXT;
    }

    /** The elements in each cell. */
    public int elements() {
        return Math.max(1, length);
    }

    /** The heap that a cell takes; an assumption for text. */
    public long cellBytes() {
        return (long) elements() * type().heapBytes();
    }

    /** The name of the dimension that {@link #length} makes. */
    public String elementDimension() {
        return name + "_index";
    }
}
