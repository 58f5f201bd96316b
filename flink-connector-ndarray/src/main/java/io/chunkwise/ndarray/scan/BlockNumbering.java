package io.chunkwise.ndarray.scan;

import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.util.List;

/**
 * How a scan numbers its blocks. Checkpoints hold it, so that a restored scan goes on with the same
 * blocks even if the dataset has grown or another block shape would be chosen today.
 *
 * @param axes one for each of the grid's dimensions
 * @param fingerprint a hash of the dimensions' names and the selected indexes
 */
@Internal
public record BlockNumbering(List<Axis> axes, int fingerprint) {

    /** The indexes from start to end, in blocks that begin at multiples of the block length. */
    public record Axis(long start, long end, int blockLength) {}

    public long blockCells() {
        return Limits.product(axes.stream().mapToLong(Axis::blockLength).toArray());
    }

    public int[] blockShape() {
        return axes.stream().mapToInt(Axis::blockLength).toArray();
    }
}
