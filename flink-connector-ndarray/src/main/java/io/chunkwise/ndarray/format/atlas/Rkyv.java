package io.chunkwise.ndarray.format.atlas;

import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.InputFile;

import java.io.IOException;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Reads a segment's index, which the Rust library rkyv wrote: records of fixed layout that point to
 * lists and texts by relative offsets.
 */
final class Rkyv {

    static final int TEXT_BYTES = 16;

    private final InputFile file;
    private final FileCursor index;

    /** The items of a list. */
    record Items(FileCursor start, int count, int itemBytes) {
        FileCursor get(int item) throws IOException {
            return start.at((long) item * itemBytes).take(itemBytes);
        }
    }

    Rkyv(InputFile file, FileCursor index) {
        this.file = file;
        this.index = index;
    }

    /** The root record, which rkyv puts at the end. */
    FileCursor root(int bytes) throws IOException {
        return index.at(index.remaining() - bytes);
    }

    Items list(FileCursor field, int itemBytes) throws IOException {
        FileCursor start = target(field, field.at(0).u64());
        return new Items(
                start, start.checkedCount(field.at(Long.BYTES).u64(), itemBytes), itemBytes);
    }

    /** Up to 16 bytes are held in the field itself, ended by 0xFF if there are fewer. */
    String text(FileCursor field) throws IOException {
        long first = field.at(0).u64();
        if ((first & 0xc0) == 0x80) {
            long length = (first & 0x3f) | ((first >>> 8) << 6);
            return new String(target(field, field.at(Long.BYTES).u64()).bytes(length), UTF_8);
        }
        byte[] inline = field.at(0).bytes(TEXT_BYTES);
        int length = 0;
        while (length < TEXT_BYTES && inline[length] != (byte) 0xff) {
            length++;
        }
        return new String(inline, 0, length, UTF_8);
    }

    private FileCursor target(FileCursor field, long distance) throws IOException {
        long position = field.position() - index.position() + distance;
        if (position < 0 || position > index.remaining()) {
            throw file.damaged("an offset leads out of a segment's index");
        }
        return index.at(position);
    }
}
