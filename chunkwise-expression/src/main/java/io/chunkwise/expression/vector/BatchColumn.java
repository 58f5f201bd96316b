package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;

import java.util.OptionalInt;

/**
 * A column of the current batch, stored or computed. It is computed when it is first asked for, and
 * again only after one of its own axes has moved. So a function of latitude is not computed again
 * for the next time step, and a variable is not decoded for a batch that a filter rejects.
 */
@Internal
public abstract class BatchColumn {
    private final Axes axes;
    private final Vector buffer;
    private Vector current;
    private long computedVersion = -1;

    protected BatchColumn(Axes axes, LogicalType type) {
        this.axes = axes;
        this.buffer = new Vector(type);
        this.current = buffer;
    }

    /** The axes along which the column's values may vary. */
    public final Axes axes() {
        return axes;
    }

    public final LogicalType type() {
        return buffer.type;
    }

    /** The values for the current batch, which the caller must not change. */
    public final Vector values() {
        long version = version();
        if (version != computedVersion) {
            current = compute(buffer.reset(axes.size()));
            computedVersion = version;
        }
        return current;
    }

    /**
     * How many of the current batch's cells are floats from {@code least} to {@code most}. Only a
     * column without NaNs or failures answers, and only if that is faster than {@link #values}.
     */
    public OptionalInt countBetween(double least, double most) {
        return OptionalInt.empty();
    }

    /**
     * The sum of each run of this many consecutive cells of the current batch. Only a column of
     * floats without NULLs or failures answers, and only if that is faster than {@link #values}.
     */
    public @Nullable Vector runSums(int runLength) {
        return null;
    }

    /** A number that grows whenever the values may have changed. */
    long version() {
        return axes.moves();
    }

    /** Fills the vector and returns it, or returns another that holds the values already. */
    protected abstract Vector compute(Vector into);
}
