package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.model.TruncatedFileException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

import static java.util.Objects.requireNonNull;

/** The fields of one image of a file. Values are read when they are asked for. Thread-safe. */
final class TiffDirectory {

    static final int CLASSIC = 42;
    static final int BIG = 43;

    /** Stands for the offset that the header gives. */
    private static final long FIRST = 0;

    private static final int FLOAT = 11;
    private static final int DOUBLE = 12;

    /** The bytes of a value, by its type's code; 0 if there is no such type. */
    private static final int[] WIDTHS = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};

    private final InputFile file;
    private final boolean bigEndian;
    private final boolean bigTiff;
    private final long nextOffset;
    private final Map<Integer, Entry> entries = new HashMap<>();

    private record Entry(int type, long count, long offset) {}

    /** Reads the directory of the file's first image. */
    TiffDirectory(InputFile file) throws IOException {
        this(file, FIRST);
    }

    private TiffDirectory(InputFile file, long start) throws IOException {
        this.file = file;
        this.bigEndian = file.at(0).u8() == 'M';
        FileCursor header = at(2);
        this.bigTiff = header.u16() == BIG;
        int width = bigTiff ? Long.BYTES : Integer.BYTES;
        long offset = start == FIRST ? header.at(bigTiff ? 4 : 0).unsigned(width) : start;
        if (offset == 0) {
            throw new TruncatedFileException(file.path(), "it has no image yet");
        }
        FileCursor directory = at(offset);
        long count = directory.unsigned(bigTiff ? Long.BYTES : Short.BYTES);
        if (count < 0 || count > 0xffff) {
            throw file.damaged("its image has " + count + " fields");
        }
        for (int i = 0; i < count; i++) {
            int tag = directory.u16();
            int type = directory.u16();
            long values = directory.unsigned(width);
            FileCursor value = directory.take(width);
            if (type < WIDTHS.length && WIDTHS[type] > 0 && values > 0) {
                boolean inline = Limits.product(values, WIDTHS[type]) <= width;
                entries.putIfAbsent(
                        tag,
                        new Entry(type, values, inline ? value.position() : value.unsigned(width)));
            }
        }
        // Some writers end the file without the offset of the next directory.
        this.nextOffset = directory.remaining() < width ? 0 : directory.unsigned(width);
    }

    /** The directory of the next image, overview or mask; null if this is the last. */
    @Nullable TiffDirectory next() throws IOException {
        return nextOffset == 0 ? null : new TiffDirectory(file, nextOffset);
    }

    InputFile file() {
        return file;
    }

    boolean isBigEndian() {
        return bigEndian;
    }

    boolean isBigTiff() {
        return bigTiff;
    }

    /** The number of values; 0 if the field is absent. */
    long count(TiffTag tag) {
        Entry entry = entries.get(tag.code);
        return entry == null ? 0 : entry.count();
    }

    long integer(TiffTag tag, long absent) throws IOException {
        return count(tag) == 0 ? absent : integerAt(tag, 0);
    }

    /** A value that must be there, and be a positive int. */
    int positive(TiffTag tag) throws IOException {
        long value = integerAt(tag, 0);
        if (value <= 0 || value > Integer.MAX_VALUE) {
            throw file.damaged("its " + tag + " is " + value);
        }
        return (int) value;
    }

    long integerAt(TiffTag tag, long index) throws IOException {
        Entry entry = entries.get(tag.code);
        if (entry == null || index >= entry.count()) {
            throw file.damaged("its " + tag + " is missing or too short");
        }
        return values(entry).at(index * WIDTHS[entry.type()]).unsigned(WIDTHS[entry.type()]);
    }

    double doubleAt(TiffTag tag, long index) throws IOException {
        long bits = integerAt(tag, index);
        return switch (requireNonNull(entries.get(tag.code)).type()) {
            case DOUBLE -> Double.longBitsToDouble(bits);
            case FLOAT -> Float.intBitsToFloat((int) bits);
            default -> throw file.damaged("its " + tag + " holds no floats");
        };
    }

    /** Empty if the field is absent. */
    byte[] bytes(TiffTag tag) throws IOException {
        Entry entry = entries.get(tag.code);
        return entry == null ? new byte[0] : values(entry).bytes(entry.count());
    }

    /** Empty if the field is absent. */
    String text(TiffTag tag) throws IOException {
        Entry entry = entries.get(tag.code);
        return entry == null ? "" : values(entry).text(entry.count());
    }

    private FileCursor values(Entry entry) throws IOException {
        return at(entry.offset()).take(Limits.product(entry.count(), WIDTHS[entry.type()]));
    }

    private FileCursor at(long offset) throws IOException {
        return file.at(offset).withOrder(bigEndian);
    }
}
