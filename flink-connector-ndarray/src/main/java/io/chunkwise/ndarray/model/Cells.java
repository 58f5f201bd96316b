package io.chunkwise.ndarray.model;

import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;

import java.util.stream.IntStream;

/**
 * Decoded cells in memory. Cell {@code (i, j, ...)} is at {@code offset() + i * stride(0) + j *
 * stride(1) + ...} in {@link #bytes} or, for text, in {@link #texts}. Strides express any order of
 * dimensions, and a stride of 0 repeats a cell, so neither needs a copy.
 */
@Internal
public final class Cells implements AutoCloseable {

    private static final Bytes NO_BYTES = Bytes.wrap(new byte[0]);
    private static final String[] NO_TEXTS = {};
    private static final int STRING_OVERHEAD = 48;

    private final Bytes bytes;
    private final String[] texts;
    private final int offset;
    private final int[] strides;

    private Cells(Bytes bytes, String[] texts, int offset, int[] strides) {
        this.bytes = bytes;
        this.texts = texts;
        this.offset = offset;
        this.strides = strides;
    }

    /** The result owns the bytes, and closes them when it is closed. */
    public static Cells of(Bytes bytes, int[] strides) {
        return new Cells(bytes, NO_TEXTS, bytes.offset(), strides);
    }

    public static Cells of(String[] texts, int[] strides) {
        return new Cells(NO_BYTES, texts, 0, strides);
    }

    /** Cells in C order, with arbitrary content. */
    public static Cells allocate(ElementType type, int[] shape) {
        int count = IntStream.of(shape).reduce(1, Math::multiplyExact);
        int[] strides = packedStrides(shape, type.width());
        return type.kind() == ElementType.Kind.TEXT
                ? of(new String[count], strides)
                : of(Bytes.allocate(Math.multiplyExact(count, type.width())), strides);
    }

    /** One cell at every index. Closing it does nothing. */
    public static Cells repeating(byte[] cell, int rank) {
        return of(Bytes.wrap(cell), new int[rank]);
    }

    public static Cells repeating(String text, int rank) {
        return of(new String[] {text}, new int[rank]);
    }

    /** The strides of C order, in which the last dimension varies fastest. */
    public static int[] packedStrides(int[] shape, int width) {
        int[] strides = new int[shape.length];
        int stride = width;
        for (int axis = shape.length - 1; axis >= 0; axis--) {
            strides[axis] = stride;
            stride *= shape[axis];
        }
        return strides;
    }

    public byte[] bytes() {
        return bytes.array();
    }

    public String[] texts() {
        return texts;
    }

    public int offset() {
        return offset;
    }

    public int stride(int axis) {
        return strides[axis];
    }

    /** The same memory under other strides. Closing either instance ends both. */
    public Cells withStrides(int[] newStrides) {
        return new Cells(bytes, texts, offset, newStrides);
    }

    /** The same memory, with the cell at this index as its first. Closing either ends both. */
    public Cells from(int[] index) {
        return new Cells(bytes, texts, position(index), strides);
    }

    public long heldBytes() {
        long held = bytes.length();
        for (String text : texts) {
            held += STRING_OVERHEAD + (text == null ? 0 : text.length());
        }
        return held;
    }

    /** Copies the box of this shape at {@code from} to the target's cells at {@code to}. */
    public void copyTo(int[] from, Cells target, int[] to, int[] shape, int width) {
        copy(0, position(from), target, target.position(to), shape, width);
    }

    private int position(int[] index) {
        int position = offset();
        for (int axis = 0; axis < index.length; axis++) {
            position += index[axis] * strides[axis];
        }
        return position;
    }

    private void copy(int axis, int from, Cells target, int to, int[] shape, int width) {
        if (axis == shape.length) {
            copyRun(from, target, to, width);
        } else if (axis == shape.length - 1
                && strides[axis] == width
                && target.strides[axis] == width) {
            copyRun(from, target, to, shape[axis] * width);
        } else {
            for (int i = 0; i < shape[axis]; i++) {
                copy(
                        axis + 1,
                        from + i * strides[axis],
                        target,
                        to + i * target.strides[axis],
                        shape,
                        width);
            }
        }
    }

    private void copyRun(int from, Cells target, int to, int length) {
        if (texts.length > 0) {
            System.arraycopy(texts, from, target.texts, to, length);
        } else {
            System.arraycopy(bytes(), from, target.bytes(), to, length);
        }
    }

    @Override
    public void close() {
        bytes.close();
    }
}
