package io.chunkwise.expression.plan;

import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.function.IntConsumer;

/**
 * A Chunkwise scalar function that reads a batch's vectors directly. Its result is NULL wherever an
 * argument is NULL.
 */
@Internal
public interface BatchFunction extends Serializable {
    /**
     * Returns a callback that takes a cell's number and writes that cell of {@code into}. The
     * callback may throw, which fails that cell alone.
     */
    IntConsumer onBatch(Vector[] arguments, Vector into);
}
