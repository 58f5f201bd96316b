package io.chunkwise.ndarray.sink.zarr;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The lengths of a store's dimensions, and how its first variable is cut along them. */
@Internal
public record Extent(List<Long> shape, Chunking chunking) {

    /** The length of the first dimension, which is the one that grows. */
    public long length() {
        return shape.get(0);
    }

    public void write(DataOutputView out) throws IOException {
        chunking.write(out);
        for (long length : shape) {
            out.writeLong(length);
        }
    }

    public static Extent read(DataInputView in) throws IOException {
        Chunking chunking = Chunking.read(in);
        List<Long> shape = new ArrayList<>();
        while (shape.size() < chunking.chunk().size()) {
            shape.add(in.readLong());
        }
        return new Extent(shape, chunking);
    }
}
