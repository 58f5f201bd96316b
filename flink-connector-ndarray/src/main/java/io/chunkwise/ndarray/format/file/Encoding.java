package io.chunkwise.ndarray.format.file;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.ByteSwap;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

/** How cells are laid out in uncompressed bytes, in C order. Thread-safe. */
@Internal
public interface Encoding {

    ElementType type();

    /** The bytes that a cell takes in the file. */
    int storedWidth();

    /**
     * Decodes the bytes, which may end before the shape does. They are never changed, and the
     * caller must not close them.
     */
    Cells decode(Bytes plain, int[] shape) throws IOException;

    /** Numbers, or strings that are padded with NULs. */
    record Fixed(ElementType type, boolean bigEndian) implements Encoding {

        @Override
        public int storedWidth() {
            return type.width();
        }

        @Override
        public Cells decode(Bytes plain, int[] shape) {
            int[] strides = Cells.packedStrides(shape, type.width());
            if (!bigEndian || type.width() == 1 || !type.isNumber()) {
                return Cells.of(plain, strides);
            }
            try (plain) {
                return Cells.of(new ByteSwap(type.width()).decode(plain, Codec.UNKNOWN), strides);
            }
        }
    }
}
