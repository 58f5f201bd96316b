package io.chunkwise.index.lookup;

import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.btree.Key;

import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongConsumer;

import static org.apache.flink.util.Preconditions.checkState;

/**
 * Local copies of the pages that a {@link PageCache} has no room for. Lance decodes a whole page to
 * find one key. A copy is cut into buckets by the keys' hashes, so that a key costs one small read
 * however large the index is.
 */
final class ScratchPages implements Closeable {

    private static final int BUCKETS = 64;

    /** The heap bytes of each copy's directory, which says where its buckets start. */
    private static final int DIRECTORY_BYTES = (BUCKETS + 1) * Integer.BYTES + 100;

    /** The copies may take one part in this many of the disk's free space. */
    private static final int DISK_SHARES = 4;

    /** An entry is its key's length, the key and the row id. */
    private static final int ENTRY_OVERHEAD = Integer.BYTES + Long.BYTES;

    /**
     * @param buckets where each bucket starts, and the last ends, counted from the page's start
     */
    @SuppressWarnings("ArrayRecordComponent") // Copies are never compared.
    private record Copy(long start, int[] buckets) {}

    private record ScratchFile(FileChannel file, Map<Integer, Copy> copies) {}

    private final SpillFolder folder;
    private final long mostCopies;
    private final Map<String, ScratchFile> scratchFiles = new HashMap<>();
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private long freeBytes = -1;
    private long copies;

    /**
     * @param heapBytes limits the directories of the copies
     */
    ScratchPages(SpillFolder folder, long heapBytes) {
        this.folder = folder;
        this.mostCopies = heapBytes / DIRECTORY_BYTES;
    }

    /** Copies a page, if there is room. */
    void add(PageCache.PageId id, Page page) throws IOException {
        if (freeBytes < 0) {
            freeBytes = Files.getFileStore(folder.newFile().getParent()).getUsableSpace();
            freeBytes /= DISK_SHARES;
        }
        if (copies >= mostCopies || page.bytes() >= Math.min(freeBytes, Integer.MAX_VALUE / 4)) {
            return;
        }
        int[] buckets = arrange(page);
        ScratchFile scratch = scratchFiles.get(id.file());
        if (scratch == null) {
            // On Linux the file loses its name at once, so a killed process leaves nothing.
            FileChannel file =
                    FileChannel.open(
                            folder.newFile(),
                            StandardOpenOption.CREATE_NEW,
                            StandardOpenOption.READ,
                            StandardOpenOption.WRITE,
                            StandardOpenOption.DELETE_ON_CLOSE);
            scratch = new ScratchFile(file, new HashMap<>());
            scratchFiles.put(id.file(), scratch);
        }
        long start = scratch.file().position();
        FileUtils.writeCompletely(scratch.file(), buffer.position(0));
        scratch.copies().put(id.position(), new Copy(start, buckets));
        freeBytes = Math.max(0, freeBytes - buckets[BUCKETS]);
        copies++;
    }

    /** Returns false if there is no copy of the page. */
    boolean find(PageCache.PageId id, Key key, LongConsumer rowIds) throws IOException {
        ScratchFile scratch = scratchFiles.get(id.file());
        Copy copy = scratch == null ? null : scratch.copies().get(id.position());
        if (scratch == null || copy == null) {
            return false;
        }
        int from = copy.buckets()[bucketOf(key)];
        resize(copy.buckets()[bucketOf(key) + 1] - from);
        while (buffer.hasRemaining()) {
            int read = scratch.file().read(buffer, copy.start() + from + buffer.position());
            checkState(read >= 0, "A scratch file of index pages was cut short.");
        }
        for (int at = 0; at < buffer.limit(); ) {
            int keyEnd = at + Integer.BYTES + buffer.getInt(at);
            if (key.matches(buffer.array(), at + Integer.BYTES, keyEnd)) {
                rowIds.accept(buffer.getLong(keyEnd));
            }
            at = keyEnd + Long.BYTES;
        }
        return true;
    }

    void forget(String file) throws IOException {
        ScratchFile scratch = scratchFiles.remove(file);
        if (scratch != null) {
            copies -= scratch.copies().size();
            freeBytes += scratch.file().size();
            scratch.file().close();
        }
    }

    @Override
    public void close() {
        scratchFiles.values().forEach(scratch -> IOUtils.closeQuietly(scratch.file()));
        scratchFiles.clear();
    }

    /** Fills the buffer with the page's entries, and returns where its buckets start. */
    private int[] arrange(Page page) {
        int[] buckets = new int[BUCKETS + 1];
        for (int row = 0; row < page.rows(); row++) {
            Key key = page.key(row);
            buckets[bucketOf(key) + 1] += ENTRY_OVERHEAD + key.length();
        }
        for (int bucket = 0; bucket < BUCKETS; bucket++) {
            buckets[bucket + 1] += buckets[bucket];
        }
        resize(buckets[BUCKETS]);
        int[] ends = buckets.clone();
        for (int row = 0; row < page.rows(); row++) {
            Key key = page.key(row);
            int bucket = bucketOf(key);
            key.writeTo(buffer.position(ends[bucket]).putInt(key.length()));
            ends[bucket] = buffer.putLong(page.rowId(row)).position();
        }
        return buckets;
    }

    private void resize(int bytes) {
        buffer = bytes > buffer.capacity() ? ByteBuffer.allocate(bytes) : buffer;
        buffer.clear().limit(bytes);
    }

    private static int bucketOf(Key key) {
        return Math.floorMod(key.hashCode(), BUCKETS);
    }
}
