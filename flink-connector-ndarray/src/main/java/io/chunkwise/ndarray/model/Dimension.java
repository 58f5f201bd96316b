package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;

/** A named axis. */
@Internal
public record Dimension(String name, long length) {

    @Override
    public String toString() {
        return name + " = " + length;
    }
}
