package io.chunkwise.ndarray.format.file;

import io.chunkwise.core.io.ByteRange;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.model.ChunkDecoder;
import io.chunkwise.ndarray.model.StoredChunk;
import io.chunkwise.ndarray.model.TruncatedFileException;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;

/**
 * A binary file whose metadata is read through a cache of pages. A small file is read once, chunks
 * and all. Thread-safe, and holds nothing open.
 */
@Internal
public final class InputFile {

    private static final int SMALL_FILE_BYTES = 256 << 10;
    private static final int PAGE_BYTES = 64 << 10;
    private static final int CACHED_PAGES = 32;

    private final Storage storage;
    private final Path path;
    private final long length;
    private final byte[] head;
    private final LruCache<Long, byte[]> pages;

    private InputFile(Storage storage, Path path, long length, byte[] head, int cachedPages) {
        this.storage = storage;
        this.path = path;
        this.length = length;
        this.head = head;
        this.pages = new LruCache<>(cachedPages);
    }

    /** Reads the file's start. */
    public static InputFile open(Storage storage, Path path, long length) throws IOException {
        int headLength = length <= SMALL_FILE_BYTES ? (int) length : PAGE_BYTES;
        return new InputFile(
                storage,
                path,
                length,
                load(storage, new ByteRange(path, 0, headLength)),
                CACHED_PAGES);
    }

    /** The same file with a larger page cache, for a format that alternates between many places. */
    public InputFile withCachedPages(int count) {
        return new InputFile(storage, path, length, head, Math.max(CACHED_PAGES, count));
    }

    public Storage storage() {
        return storage;
    }

    public Path path() {
        return path;
    }

    public long length() {
        return length;
    }

    /** Whether these bytes are at this offset within the file's first page. */
    public boolean startHas(int offset, byte[] magic) {
        return offset + magic.length <= Math.min(head.length, PAGE_BYTES)
                && Arrays.equals(head, offset, offset + magic.length, magic, 0, magic.length);
    }

    /** A little-endian cursor from the offset to the file's end. */
    public FileCursor at(long offset) throws IOException {
        requireRange(offset, 0);
        return new FileCursor(this, offset, length, /* bigEndian= */ false);
    }

    /** A range's bytes, which the caller closes. */
    public Bytes read(long offset, long count) throws IOException {
        ByteRange range = range(offset, count);
        return range.end() <= head.length ? borrowFromHead(range) : storage.read(range);
    }

    /** The chunk that is stored in a range. */
    public StoredChunk chunk(long offset, long count, ChunkDecoder decoder) throws IOException {
        ByteRange range = range(offset, count);
        return range.end() <= head.length
                ? new StoredChunk.InMemory(path, borrowFromHead(range), decoder)
                : new StoredChunk.Part(range, decoder);
    }

    public ByteRange range(long offset, long count) throws IOException {
        requireRange(offset, count);
        if (count > Bytes.MAX_LENGTH) {
            throw new IOException(
                    path + ": " + count + " bytes in one piece are more than can be read");
        }
        return new ByteRange(path, offset, (int) count);
    }

    public void requireRange(long offset, long count) throws IOException {
        if (offset < 0 || count < 0 || offset + count < 0) {
            throw damaged("an offset or a length is out of range");
        }
        if (offset + count > length) {
            throw new TruncatedFileException(
                    path, "it has " + length + " bytes, but needs at least " + (offset + count));
        }
    }

    public IOException damaged(String problem) {
        return new IOException(path + ": the file is damaged: " + problem);
    }

    /** Where the page that holds this byte starts. */
    long pageStart(long offset) {
        return offset < head.length ? 0 : offset - offset % PAGE_BYTES;
    }

    byte[] page(long start) throws IOException {
        if (start == 0) {
            return head;
        }
        ByteRange range = new ByteRange(path, start, (int) Math.min(PAGE_BYTES, length - start));
        return pages.get(start, () -> load(storage, range));
    }

    private Bytes borrowFromHead(ByteRange range) {
        return Bytes.wrap(head).borrow((int) range.offset(), range.length());
    }

    private static byte[] load(Storage storage, ByteRange range) throws IOException {
        try (Bytes bytes = storage.read(range)) {
            return Arrays.copyOf(bytes.array(), range.length());
        } catch (EOFException e) {
            TruncatedFileException shrunk =
                    new TruncatedFileException(range.file(), "it ends before byte " + range.end());
            shrunk.initCause(e);
            throw shrunk;
        }
    }
}
