package io.chunkwise.ndarray.format.file;

import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.io.IOException;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

/** Reads a stretch of a file in order. Leaving the stretch is an error that names the file. */
@Internal
public final class FileCursor {

    private static final byte[] NO_PAGE = {};

    private final InputFile file;
    private final long end;
    private final boolean bigEndian;
    private long position;
    private byte[] page = NO_PAGE;
    private long pageStart;

    FileCursor(InputFile file, long position, long end, boolean bigEndian) {
        this.file = file;
        this.position = position;
        this.end = end;
        this.bigEndian = bigEndian;
    }

    /** The offset in the file. */
    public long position() {
        return position;
    }

    public long remaining() {
        return end - position;
    }

    public FileCursor withOrder(boolean big) {
        return new FileCursor(file, position, end, big);
    }

    /** A new cursor that starts this many bytes further on. This cursor does not move. */
    public FileCursor at(long distance) throws IOException {
        require(distance);
        return new FileCursor(file, position + distance, end, bigEndian);
    }

    /** A new cursor over the next {@code count} bytes. This cursor moves past them. */
    public FileCursor take(long count) throws IOException {
        skip(count);
        return new FileCursor(file, position - count, position, bigEndian);
    }

    public void skip(long count) throws IOException {
        require(count);
        position += count;
    }

    public int u8() throws IOException {
        require(1);
        int at = inPage();
        position++;
        return page[at] & 0xff;
    }

    public int u16() throws IOException {
        return (int) unsigned(Short.BYTES);
    }

    public long u32() throws IOException {
        return unsigned(Integer.BYTES);
    }

    /** A value of 2^63 or more comes out negative. */
    public long u64() throws IOException {
        return unsigned(Long.BYTES);
    }

    /** An integer of up to 8 bytes. */
    public long unsigned(int width) throws IOException {
        long value = 0;
        for (int i = 0; i < width; i++) {
            value =
                    bigEndian
                            ? (value << Byte.SIZE) | u8()
                            : value | ((long) u8() << (Byte.SIZE * i));
        }
        return value;
    }

    public byte[] bytes(long count) throws IOException {
        require(count);
        if (count > Limits.MAX_METADATA_BYTES) {
            throw MetadataAllowance.exceeded(file);
        }
        byte[] bytes = new byte[(int) count];
        for (int done = 0; done < bytes.length; ) {
            int at = inPage();
            int step = Math.min(bytes.length - done, page.length - at);
            System.arraycopy(page, at, bytes, done, step);
            done += step;
            position += step;
        }
        return bytes;
    }

    /** UTF-8 in a field of this length, up to the first NUL. */
    public String text(long count) throws IOException {
        byte[] bytes = bytes(count);
        int length = 0;
        while (length < bytes.length && bytes[length] != 0) {
            length++;
        }
        return new String(bytes, 0, length, UTF_8);
    }

    /** Moves past a signature, and fails if it is not there. */
    public void expect(String signature) throws IOException {
        if (!new String(bytes(signature.length()), ISO_8859_1).equals(signature)) {
            throw file.damaged(
                    "there is no '" + signature + "' at byte " + (position - signature.length()));
        }
    }

    /**
     * Returns a count that was read from the file, after checking that the rest of the stretch can
     * hold that many items.
     */
    public int checkedCount(long count, int itemBytes) throws IOException {
        require(count < 0 ? -1 : Limits.product(count, itemBytes));
        if (count > Integer.MAX_VALUE) {
            throw MetadataAllowance.exceeded(file);
        }
        return (int) count;
    }

    private void require(long count) throws IOException {
        if (count < 0 || count > end - position) {
            file.requireRange(position, end == file.length() ? count : 0);
            throw file.damaged("the structure at byte " + position + " runs past its end");
        }
    }

    private int inPage() throws IOException {
        if (position - pageStart >= page.length) {
            long start = file.pageStart(position);
            page = file.page(start);
            pageStart = start;
        }
        return (int) (position - pageStart);
    }
}
