package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A stretch of one variable's cells in C order. Not thread-safe. */
@Internal
public final class CellBuffer implements AutoCloseable {

    private final ArraySpec spec;

    /** What a cell takes of {@link #bytes} or of {@link #texts}. */
    private final int step;

    private final Bytes bytes;
    private final String[] texts;
    private long textBytes;

    /** Allocates a buffer whose cells have arbitrary content. */
    public CellBuffer(ArraySpec spec, int capacity) {
        this(spec, Math.multiplyExact(capacity, spec.elements() * spec.width()), spec.isText());
    }

    private CellBuffer(ArraySpec spec, int size, boolean text) {
        this(spec, Bytes.allocate(text ? 0 : size), new String[text ? size : 0]);
    }

    private CellBuffer(ArraySpec spec, Bytes bytes, String[] texts) {
        this.spec = spec;
        this.step = spec.elements() * spec.width();
        this.bytes = bytes;
        this.texts = texts;
    }

    /** Takes over bytes that hold cells as {@link #write} writes them. */
    public static CellBuffer of(ArraySpec spec, int count, Bytes written) throws IOException {
        if (!spec.isText()) {
            return new CellBuffer(spec, written, new String[0]);
        }
        try (written) {
            CellBuffer cells = new CellBuffer(spec, count);
            cells.read(
                    count,
                    new DataInputDeserializer(written.array(), written.offset(), written.length()));
            return cells;
        }
    }

    /** A view of this many cells that lie side by side. Closing it does nothing. */
    static CellBuffer viewOf(ArraySpec spec, int count, Cells cells) {
        CellBuffer view =
                new CellBuffer(
                        spec,
                        Bytes.wrap(cells.bytes())
                                .borrow(
                                        cells.offset(),
                                        spec.isText() ? 0 : count * (int) spec.cellBytes()),
                        cells.texts());
        view.weighTexts(count);
        return view;
    }

    public ArraySpec spec() {
        return spec;
    }

    /** Little-endian elements, unless they are text. */
    public Bytes bytes() {
        return bytes;
    }

    /** The string at an index among the elements. */
    public String stringAt(int index) {
        return spec.isText()
                ? texts[index]
                : spec.type().stringAt(bytes.array(), bytes.offset() + index * spec.width());
    }

    public void putString(int index, String text) {
        if (spec.isText()) {
            texts[index] = text;
            textBytes += weight(text);
        } else {
            bytes.buffer().put(index * spec.width(), spec.type().encode(text));
        }
    }

    /** Sets cells to missing or, if none can be, to what an unwritten chunk holds. */
    public void fill(int from, int to) {
        fill(from, to, Objects.requireNonNullElse(spec.fill(), spec.coding().background()));
    }

    void fill(int from, int to, String value) {
        int start = bytes.offset() + from * step;
        int size = (to - from) * step;
        if (spec.isText()) {
            Arrays.fill(texts, start, start + size, value);
        } else if (size > 0) {
            byte[] array = bytes.array();
            System.arraycopy(spec.element(value), 0, array, start, spec.width());
            for (int done = spec.width(); done < size; done *= 2) {
                System.arraycopy(array, start, array, start + done, Math.min(done, size - done));
            }
        }
    }

    public void copyTo(int from, CellBuffer target, int to, int count) {
        if (spec.isText()) {
            for (int i = 0; i < count * step; i++) {
                target.putString(to * step + i, texts[from * step + i]);
            }
        } else {
            System.arraycopy(
                    bytes.array(),
                    bytes.offset() + from * step,
                    target.bytes.array(),
                    target.bytes.offset() + to * step,
                    count * step);
        }
    }

    /** Whether some cells equal those of another buffer. */
    public boolean matches(int from, CellBuffer other, int to, int count) {
        int start = bytes.offset() + from * step;
        int otherStart = other.bytes.offset() + to * step;
        int size = count * step;
        return spec.isText()
                ? Arrays.equals(
                        texts, start, start + size, other.texts, otherStart, otherStart + size)
                : Arrays.equals(
                        bytes.array(),
                        start,
                        start + size,
                        other.bytes.array(),
                        otherStart,
                        otherStart + size);
    }

    /** What the strings that were put here take, on the heap or in a chunk. */
    public long textBytes() {
        return textBytes;
    }

    /** Writes cells as they are; a string is UTF-8 behind its length. */
    public void write(int from, int count, DataOutputView out) throws IOException {
        if (!spec.isText()) {
            out.write(bytes.array(), bytes.offset() + from * step, count * step);
            return;
        }
        for (int i = from * step; i < (from + count) * step; i++) {
            byte[] text = texts[i].getBytes(UTF_8);
            // The length is little-endian, so that these bytes are also Zarr's vlen-utf8.
            out.writeInt(Integer.reverseBytes(text.length));
            out.write(text);
        }
    }

    /** Reads what {@link #write} wrote into the first cells. */
    void read(int count, DataInputView in) throws IOException {
        if (!spec.isText()) {
            in.readFully(bytes.array(), bytes.offset(), count * step);
            return;
        }
        for (int i = 0; i < count * step; i++) {
            byte[] text = new byte[Integer.reverseBytes(in.readInt())];
            in.readFully(text);
            putString(i, new String(text, UTF_8));
        }
    }

    /** The same memory under these strides. Closing it does nothing. */
    public Cells asBox(int[] strides) {
        return spec.isText()
                ? Cells.of(texts, strides)
                : Cells.of(bytes.borrow(0, bytes.length()), strides);
    }

    /** Counts the strings of the first cells anew, after they were put through {@link #asBox}. */
    void weighTexts(int count) {
        textBytes = Stream.of(texts).limit((long) count * step).mapToLong(CellBuffer::weight).sum();
    }

    @Override
    public void close() {
        bytes.close();
    }

    /**
     * An upper bound for both the bytes that a string takes in a chunk and those that its
     * characters take on the heap.
     */
    private static long weight(String text) {
        long encoded = text.length();
        boolean wide = false;
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            encoded += next < 0x80 ? 0 : next < 0x800 ? 1 : 2;
            wide |= next > 0xff;
        }
        return Integer.BYTES + Math.max(encoded, wide ? 2L * text.length() : 0);
    }
}
