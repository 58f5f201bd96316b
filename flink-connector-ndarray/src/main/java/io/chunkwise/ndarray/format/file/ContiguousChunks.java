package io.chunkwise.ndarray.format.file;

import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.StoredChunk;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.stream.LongStream;

/** An uncompressed array in C order, cut into chunks that are each one stretch of the file. */
@Internal
public final class ContiguousChunks implements ChunkGrid {

    /** Counted in cells, so that variables of one shape are cut alike whatever their types. */
    private static final int CHUNK_CELLS = 1 << 18;

    private static final int WIDEST_NUMBER = 8;

    private final InputFile file;
    private final long offset;
    private final long[] shape;
    private final Encoding encoding;
    private final int[] chunkShape;
    private final long[] strides;

    /**
     * @param recordStride 0, or the bytes between steps of the first dimension if other data lies
     *     between them
     * @throws IOException if the file ends before the array does
     */
    public ContiguousChunks(
            InputFile file, long offset, long[] shape, Encoding encoding, long recordStride)
            throws IOException {
        this.file = file;
        this.offset = offset;
        this.shape = shape;
        this.encoding = encoding;
        this.chunkShape = cut(shape, encoding.type());
        this.strides = new long[shape.length];
        long bytes = encoding.storedWidth();
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            strides[axis] = bytes;
            bytes = Limits.product(bytes, shape[axis]);
        }
        if (recordStride > 0 && bytes > 0) {
            long lastRecord = Limits.product(shape[0] - 1, recordStride);
            file.requireRange(offset, lastRecord);
            file.requireRange(offset + lastRecord, strides[0]);
            strides[0] = recordStride;
            chunkShape[0] = 1;
        } else if (bytes > 0) {
            file.requireRange(offset, bytes);
        }
    }

    /**
     * The chunk shape for an array in C order. It spans the last dimensions whole, a part of the
     * dimension before them, and one index of any others.
     */
    public static int[] cut(long[] shape, ElementType type) {
        int[] chunk = new int[shape.length];
        long room =
                Math.max(
                        1,
                        (long) CHUNK_CELLS
                                * WIDEST_NUMBER
                                / Math.max(WIDEST_NUMBER, type.heapBytes()));
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            chunk[axis] = (int) Math.max(1, Math.min(room, shape[axis]));
            room /= chunk[axis];
        }
        return chunk;
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public int[] fileShape() {
        return spanning(shape);
    }

    /** The {@link #fileShape} of a variable that lies in one file. */
    public static int[] spanning(long[] shape) {
        return LongStream.of(shape)
                .mapToInt(length -> (int) Math.max(1, Math.min(Integer.MAX_VALUE, length)))
                .toArray();
    }

    @Override
    public StoredChunk locate(long[] position) throws IOException {
        long start = offset;
        long bytes = encoding.storedWidth();
        for (int axis = 0; axis < shape.length; axis++) {
            long origin = position[axis] * chunkShape[axis];
            start += origin * strides[axis];
            bytes *= Math.min(chunkShape[axis], shape[axis] - origin);
        }
        return file.chunk(start, bytes, stored -> encoding.decode(stored, chunkShape));
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every chunk of a contiguous array is stored.");
    }
}
