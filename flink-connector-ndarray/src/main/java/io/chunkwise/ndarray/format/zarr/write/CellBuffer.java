package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.math.BigInteger;
import java.util.Arrays;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A run of one variable's cells in C order. Not thread-safe. */
@Internal
public final class CellBuffer implements AutoCloseable {

    private static final int STRING_OVERHEAD = 48;

    private final ArraySpec spec;

    /** What a cell takes of {@link #bytes} or of {@link #texts}. */
    private final int step;

    private final Bytes bytes;
    private final String[] texts;
    private final int capacity;

    /** The cells have arbitrary content. */
    public CellBuffer(ArraySpec spec, int capacity) {
        this.spec = spec;
        this.step = spec.elements() * spec.width();
        this.capacity = capacity;
        int size = Math.multiplyExact(capacity, step);
        this.bytes = Bytes.allocate(spec.isText() ? 0 : size);
        this.texts = new String[spec.isText() ? size : 0];
    }

    /** Cells that are all missing. */
    public static CellBuffer filled(ArraySpec spec, int capacity) {
        CellBuffer buffer = new CellBuffer(spec, capacity);
        buffer.fill(0, capacity);
        return buffer;
    }

    public ArraySpec spec() {
        return spec;
    }

    /** Little-endian elements from index 0, unless they are text. */
    public byte[] bytes() {
        return bytes.array();
    }

    public String[] texts() {
        return texts;
    }

    /** Sets cells to the fill value, or to zero if there is none. */
    public void fill(int from, int to) {
        String fill = spec.fill();
        int start = from * step;
        int end = to * step;
        if (spec.isText()) {
            Arrays.fill(texts, start, end, fill == null ? "" : fill);
        } else if (start < end) {
            if (spec.kind() == ElementType.Kind.FLOAT) {
                spec.type().putDouble(bytes(), start, fill == null ? 0 : Double.parseDouble(fill));
            } else {
                spec.type()
                        .putLong(
                                bytes(),
                                start,
                                fill == null ? 0 : new BigInteger(fill).longValue());
            }
            for (int done = spec.width(); done < end - start; done *= 2) {
                System.arraycopy(
                        bytes(), start, bytes(), start + done, Math.min(done, end - start - done));
            }
        }
    }

    public void copyTo(int from, CellBuffer target, int to, int count) {
        if (spec.isText()) {
            System.arraycopy(texts, from * step, target.texts, to * step, count * step);
        } else {
            System.arraycopy(bytes(), from * step, target.bytes(), to * step, count * step);
        }
    }

    /** The heap that these cells take. */
    public long heapBytes(int from, int count) {
        if (!spec.isText()) {
            return (long) count * step;
        }
        long held = 0;
        for (int i = from * step; i < (from + count) * step; i++) {
            held += STRING_OVERHEAD + texts[i].length();
        }
        return held;
    }

    /** Writes cells as they are; a string is UTF-8 behind its length. */
    public void write(int from, int count, DataOutputView out) throws IOException {
        if (!spec.isText()) {
            out.write(bytes(), from * step, count * step);
            return;
        }
        for (int i = from * step; i < (from + count) * step; i++) {
            byte[] text = texts[i].getBytes(UTF_8);
            // Little-endian, so that this is also Zarr's vlen-utf8.
            out.writeInt(Integer.reverseBytes(text.length));
            out.write(text);
        }
    }

    /** Reads what {@link #write} wrote. */
    public void read(int to, int count, DataInputView in) throws IOException {
        if (!spec.isText()) {
            in.readFully(bytes(), to * step, count * step);
            return;
        }
        for (int i = to * step; i < (to + count) * step; i++) {
            byte[] text = new byte[Integer.reverseBytes(in.readInt())];
            in.readFully(text);
            texts[i] = new String(text, UTF_8);
        }
    }

    /** Whether every cell of this buffer equals the other's. */
    boolean matches(CellBuffer other) {
        int size = capacity * step;
        return spec.isText()
                ? Arrays.equals(texts, other.texts)
                : Arrays.equals(bytes(), 0, size, other.bytes(), 0, size);
    }

    /** The same memory, as a box whose shape includes any element dimension. */
    Cells asBox(int[] shape) {
        int[] strides = Cells.packedStrides(shape, spec.width());
        return spec.isText() ? Cells.of(texts, strides) : Cells.of(Bytes.wrap(bytes()), strides);
    }

    @Override
    public void close() {
        bytes.close();
    }
}
