package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * An array as it is stored, before any CF decoding.
 *
 * @param missingValues stored values that the format itself defines as missing, beside those that
 *     the attributes name
 */
@Internal
public record Variable(
        String name,
        List<Dimension> dimensions,
        ElementType type,
        Attributes attributes,
        List<Object> missingValues,
        ChunkGrid chunks) {

    /**
     * The attribute that marks a placeholder for an ambiguous name, such as a GRIB parameter that
     * exists on several types of level. Its value tells the user what to ask for instead.
     */
    public static final String AMBIGUOUS = "chunkwise_ambiguous";

    /**
     * Whether this is a placeholder without data. A query that names it is told which variables the
     * name may mean.
     */
    public boolean isAmbiguousName() {
        return attributes.get(AMBIGUOUS) != null;
    }

    public Variable withName(String other) {
        return new Variable(other, dimensions, type, attributes, missingValues, chunks);
    }

    /** The same chunks, under other names or cut to shorter lengths. */
    public Variable withDimensions(List<Dimension> others) {
        return new Variable(name, others, type, attributes, missingValues, chunks);
    }
}
