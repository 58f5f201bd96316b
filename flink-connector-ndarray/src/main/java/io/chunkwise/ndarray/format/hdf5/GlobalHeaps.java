package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/**
 * The heaps that hold values of variable length. This is also the encoding of variable-length
 * strings, whose stored cell is a length, a heap's address and an index in that heap. Thread-safe.
 */
final class GlobalHeaps implements Encoding {

    private static final int MOST_OBJECTS = 1 << 16;

    private final Hdf5File file;

    /** For each heap, the offset in the file of each object's length. */
    private final LruCache<Long, Map<Integer, Long>> heaps = new LruCache<>(8);

    GlobalHeaps(Hdf5File file) {
        this.file = file;
    }

    @Override
    public ElementType type() {
        return ElementType.TEXT;
    }

    @Override
    public int storedWidth() {
        return 2 * Integer.BYTES + file.addressWidth();
    }

    @Override
    public Cells decode(Bytes plain, int[] shape) throws IOException {
        try (plain) {
            ElementType addresses = new ElementType(ElementType.Kind.UINT, file.addressWidth());
            ByteBuffer cells = plain.buffer();
            String[] texts = new String[plain.length() / storedWidth()];
            long total = 0;
            for (int i = 0; i < texts.length; i++) {
                int at = i * storedWidth();
                long length = Integer.toUnsignedLong(cells.getInt(at));
                total += length;
                if (total > Limits.MAX_UNSIZED_BYTES) {
                    throw new IOException(
                            "its strings are larger than the limit of "
                                    + Limits.MAX_UNSIZED_BYTES
                                    + " bytes");
                }
                long heap = addresses.longAt(plain.array(), plain.offset() + at + Integer.BYTES);
                int index = cells.getInt(at + Integer.BYTES + file.addressWidth());
                texts[i] = length == 0 || heap == 0 ? "" : object(heap, index).text(length);
            }
            return Cells.of(texts, Cells.packedStrides(shape, 1));
        }
    }

    FileCursor object(long heap, int index) throws IOException {
        Long offset = heaps.get(heap, () -> objects(heap)).get(index);
        if (offset == null) {
            throw file.input().damaged("the heap at address " + heap + " has no object " + index);
        }
        FileCursor object = file.input().at(offset);
        return object.at(Long.BYTES).take(file.length(object));
    }

    private Map<Integer, Long> objects(long address) throws IOException {
        FileCursor heap = file.at(address).take(file.length(file.structure(address, "GCOL").at(4)));
        heap.skip(16);
        Map<Integer, Long> offsets = new HashMap<>();
        for (int i = 0; i < MOST_OBJECTS && heap.remaining() >= 16; i++) {
            FileCursor header = heap.take(16);
            int index = header.u16();
            if (index == 0) {
                break;
            }
            header.skip(6);
            offsets.put(index, header.position());
            heap.skip(Hdf5File.aligned(file.length(header)));
        }
        return offsets;
    }
}
