package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.ElementType.Kind;
import io.chunkwise.ndarray.model.Limits;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Turns datatype messages into encodings. */
final class Datatypes {

    private static final int INTEGER = 0;
    private static final int FLOAT = 1;
    private static final int STRING = 3;
    private static final int BIT_FIELD = 4;
    private static final int REFERENCE = 7;
    private static final int ENUM = 8;
    private static final int VARIABLE_LENGTH = 9;
    private static final List<String> CLASSES =
            List.of(
                    "integer",
                    "float",
                    "time",
                    "string",
                    "bit field",
                    "opaque",
                    "compound",
                    "reference",
                    "enum",
                    "variable-length",
                    "array",
                    "complex");

    private static final int BIG_ENDIAN = 0x01;
    private static final int SIGNED = 0x08;
    private static final int NORMALISATION = 0x30;
    private static final int IMPLIED_LEADING_ONE = 0x20;
    private static final int VAX_ORDER = 0x40;
    private static final int PADDED_WITH_NULS = 1;
    private static final int PADDED_WITH_SPACES = 2;

    /** The bits of IEEE 754's mantissa, by a float's bytes. */
    private static final Map<Long, Integer> MANTISSAS = Map.of(2L, 10, 4L, 23, 8L, 52);

    private Datatypes() {}

    static Encoding read(Hdf5File file, FileCursor message) throws IOException {
        int typeClass = message.u8() & 0x0f;
        if (typeClass == ENUM) {
            message.skip(7);
            typeClass = message.u8() & 0x0f;
        }
        int bits = (int) message.unsigned(3);
        long size = message.u32();
        file.require(size > 0, "a datatype has no size");
        if (typeClass == INTEGER || typeClass == BIT_FIELD || typeClass == FLOAT) {
            return number(typeClass, bits, size, message);
        }
        if (typeClass == STRING && size <= Limits.MAX_METADATA_BYTES) {
            ElementType type = new ElementType(Kind.CHARS, (int) size);
            int padding = bits & 0x0f;
            return size == 1 || padding == PADDED_WITH_NULS
                    ? new Encoding.Fixed(type, /* bigEndian= */ false)
                    : new LooseStrings(type, padding == PADDED_WITH_SPACES);
        }
        if (typeClass == VARIABLE_LENGTH && (bits & 0x0f) == 1) {
            return file.globalHeaps();
        }
        throw new UnsupportedFeatureException(
                "the "
                        + (typeClass < CLASSES.size() ? CLASSES.get(typeClass) : "unknown")
                        + " type");
    }

    /** Whether each cell is a list of objects, as in the attribute that lists an array's scales. */
    static boolean isListOfReferences(FileCursor message) throws IOException {
        return (message.at(0).u8() & 0x0f) == VARIABLE_LENGTH
                && (message.at(8).u8() & 0x0f) == REFERENCE
                && (message.at(9).u8() & 0x0f) == 0;
    }

    private static Encoding number(int typeClass, int bits, long size, FileCursor properties)
            throws IOException {
        int bitOffset = properties.u16();
        int precision = properties.u16();
        boolean bigEndian = (bits & BIG_ENDIAN) != 0;
        boolean whole = precision == size * Byte.SIZE;
        if (size <= Long.BYTES
                && Long.bitCount(size) == 1
                && precision > 0
                && bitOffset + precision <= size * Byte.SIZE) {
            if (typeClass != FLOAT) {
                Kind kind = typeClass == INTEGER && (bits & SIGNED) != 0 ? Kind.INT : Kind.UINT;
                ElementType type = new ElementType(kind, (int) size);
                return whole
                        ? new Encoding.Fixed(type, bigEndian)
                        : NarrowNumbers.integers(type, bigEndian, bitOffset, precision);
            }
            ElementType type = new ElementType(Kind.FLOAT, (int) size);
            NarrowNumbers.FloatLayout layout =
                    new NarrowNumbers.FloatLayout(
                            (bits >>> Byte.SIZE) & 0xff,
                            properties.u8(),
                            properties.u8(),
                            properties.u8(),
                            properties.u8(),
                            properties.u32());
            boolean ieeeRules = (bits & (VAX_ORDER | NORMALISATION)) == IMPLIED_LEADING_ONE;
            if (ieeeRules && whole && layout.mantissaBits() == MANTISSAS.getOrDefault(size, -1)) {
                return new Encoding.Fixed(type, bigEndian);
            }
            if (ieeeRules && size >= Float.BYTES) {
                return layout.numbers(type, bigEndian);
            }
        }
        throw new UnsupportedFeatureException(
                "a nonstandard " + CLASSES.get(typeClass) + " type of " + precision + " bits");
    }

    /** Strings that end in spaces, or in a NUL that anything may follow. */
    private record LooseStrings(ElementType type, boolean spaces) implements Encoding {

        @Override
        public int storedWidth() {
            return type.width();
        }

        @Override
        public Cells decode(Bytes plain, int[] shape) {
            byte[] cells = new byte[plain.length()];
            try (plain) {
                plain.buffer().get(cells);
            }
            for (int start = 0; start < cells.length; start += type.width()) {
                int limit = start + type.width();
                int end = spaces ? limit : start;
                while (spaces
                        ? end > start && cells[end - 1] == ' '
                        : end < limit && cells[end] != 0) {
                    end += spaces ? -1 : 1;
                }
                Arrays.fill(cells, end, limit, (byte) 0);
            }
            return Cells.of(Bytes.wrap(cells), Cells.packedStrides(shape, type.width()));
        }
    }
}
