package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.format.zarr.commit.Staging;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.sink.spec.SinkSpec;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Where every key lies. It is staged as a file, whose name is all that travels between tasks.
 *
 * @param baseCommit the store's last commit when the plan was made
 * @param start the length of the first dimension before the new rows
 * @param axes the coordinates, with those that the store already has
 */
record GridPlan(long baseCommit, long start, Extent extent, List<KeyValues> axes) {

    String stage(Staging staging) throws IOException {
        return staging.addData(
                out -> {
                    out.writeLong(baseCommit);
                    out.writeLong(start);
                    extent.write(out);
                    for (KeyValues axis : axes) {
                        axis.write(out);
                    }
                });
    }

    static GridPlan load(SinkSpec spec, String staged) throws IOException {
        return Staging.read(
                spec.files(),
                staged,
                in ->
                        new GridPlan(
                                in.readLong(),
                                in.readLong(),
                                Extent.read(in),
                                KeyValues.read(spec.store().coordinates(), in)));
    }

    /** The position in the grid of tiles of the tile with this number in C order. */
    long[] tilePosition(long number) {
        long[] position = new long[axes.size()];
        long rest = number;
        for (int axis = position.length - 1; axis >= 0; axis--) {
            position[axis] = rest % extent.tiles(axis);
            rest /= extent.tiles(axis);
        }
        return position;
    }

    /** The keys of a cell in a tile. */
    String describe(long[] tilePosition, int cell) {
        Deque<String> keys = new ArrayDeque<>();
        int rest = cell;
        for (int axis = axes.size() - 1; axis >= 0; axis--) {
            int length = extent.chunking().tile().get(axis);
            keys.addFirst(
                    axes.get(axis).describe((int) (tilePosition[axis] * length + rest % length)));
            rest /= length;
        }
        return String.join(", ", keys);
    }
}
