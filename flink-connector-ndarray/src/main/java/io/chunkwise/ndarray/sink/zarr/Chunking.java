package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * How a grid is cut. A <i>tile</i> is what one file holds: a chunk, or a shard of chunks.
 *
 * @param shard empty without sharding
 */
@Internal
public record Chunking(List<Integer> chunk, List<Integer> shard) implements Serializable {

    public Chunking {
        chunk = List.copyOf(chunk);
        shard = List.copyOf(shard);
    }

    public static Chunking unsharded(List<Integer> chunk) {
        return new Chunking(chunk, List.of());
    }

    public boolean isSharded() {
        return !shard.isEmpty();
    }

    public List<Integer> tile() {
        return isSharded() ? shard : chunk;
    }

    /** The number of cells in a tile. It saturates rather than overflows. */
    public long tileCells() {
        return Limits.product(tile().stream().mapToLong(Integer::longValue).toArray());
    }

    public void write(DataOutputView out) throws IOException {
        for (List<Integer> shape : List.of(chunk, shard)) {
            out.writeInt(shape.size());
            for (int length : shape) {
                out.writeInt(length);
            }
        }
    }

    public static Chunking read(DataInputView in) throws IOException {
        return new Chunking(readShape(in), readShape(in));
    }

    private static List<Integer> readShape(DataInputView in) throws IOException {
        List<Integer> shape = new ArrayList<>();
        for (int rank = in.readInt(); rank > 0; rank--) {
            shape.add(in.readInt());
        }
        return shape;
    }

    @Override
    public String toString() {
        return "chunks of " + chunk + (isSharded() ? " in shards of " + shard : "");
    }
}
