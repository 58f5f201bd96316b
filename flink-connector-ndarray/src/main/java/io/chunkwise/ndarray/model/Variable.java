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
        ChunkGrid chunks) {}
