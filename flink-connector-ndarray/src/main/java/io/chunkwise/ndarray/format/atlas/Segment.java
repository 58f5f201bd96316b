package io.chunkwise.ndarray.format.atlas;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.codec.Compression;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.file.MetadataAllowance;
import io.chunkwise.ndarray.model.Limits;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.lang.ref.SoftReference;
import java.util.Arrays;

/** One variable of every dataset: compressed blocks of chunks, and their index. Thread-safe. */
final class Segment {

    private static final int FOOTER_VERSION = 6;
    private static final int TRAILER_BYTES = 12;
    private static final int ROOT_BYTES = 56;
    private static final int BLOCK_BYTES = 56;
    private static final int ARRAY_BYTES = 256;
    private static final int CACHED_BLOCKS = 2;

    private final InputFile file;
    private final String name;
    private final Catalogue.Extent extent;
    private final Rkyv index;
    private final Rkyv.Items blocks;
    private final Rkyv.Items strings;
    private final Rkyv.Items arrays;

    /** For each dataset, its place among the arrays, or -1. */
    private final int[] places;

    /**
     * Recently decoded blocks. A block serves many datasets and outlives the read of any one, so it
     * is outside the byte budget and held by a soft reference.
     */
    private SoftReference<LruCache<Integer, Bytes>> decoded = new SoftReference<>(null);

    Segment(InputFile file, String name, Catalogue.Extent extent, Catalogue catalogue)
            throws IOException {
        this.file = file;
        this.name = name;
        this.extent = extent;
        FileCursor whole = file.at(extent.offset()).take(extent.length());
        FileCursor trailer = whole.at(extent.length() - TRAILER_BYTES);
        long indexBytes = trailer.u64();
        trailer.expect("ARRF");
        index =
                new Rkyv(
                        file,
                        whole.at(extent.length() - TRAILER_BYTES - indexBytes).take(indexBytes));
        FileCursor root = index.root(ROOT_BYTES);
        long version = root.at(0).u32();
        if (version != FOOTER_VERSION) {
            throw new IOException(
                    file.path()
                            + ": the segment '"
                            + name
                            + "' has version "
                            + version
                            + ", and only version 6 is supported");
        }
        blocks = index.list(root.at(8), BLOCK_BYTES);
        strings = index.list(root.at(24), Rkyv.TEXT_BYTES);
        arrays = index.list(root.at(40), ARRAY_BYTES);
        places = new int[catalogue.size()];
        Arrays.fill(places, -1);
        for (int place = 0; place < arrays.count(); place++) {
            int ordinal = catalogue.ordinal(index.text(arrays.get(place)));
            if (ordinal >= 0) {
                places[ordinal] = place;
            }
        }
    }

    InputFile file() {
        return file;
    }

    Rkyv index() {
        return index;
    }

    @Nullable ArrayRecord array(int dataset, MetadataAllowance allowance) throws IOException {
        return places[dataset] < 0
                ? null
                : new ArrayRecord(this, arrays.get(places[dataset]), allowance);
    }

    String pooledText(long id) throws IOException {
        require(id < strings.count(), "a string is not in the pool");
        return index.text(strings.get((int) id));
    }

    /** A stretch of a decoded block, which the caller closes. */
    Bytes read(long id, long offset, long length) throws IOException {
        require(id < blocks.count(), "a chunk is in no block");
        FileCursor block = blocks.get((int) id).at(8);
        long start = block.u64();
        long storedBytes = block.u64();
        long plainBytes = block.u64();
        require(
                start >= 0 && storedBytes >= 0 && storedBytes <= extent.length() - start,
                "a block lies outside it");
        boolean raw = block.at(0).u8() == 0;
        require(
                offset + length <= (raw ? storedBytes : plainBytes),
                "a chunk lies outside its block");
        if (raw) {
            return file.read(extent.offset() + start + offset, length);
        }
        require(plainBytes <= Limits.MAX_CHUNK_BYTES, "a block is larger than the limit of 1 GiB");
        String codec = index.text(block.at(8));
        Bytes plain =
                cache().get(
                                (int) id,
                                () ->
                                        decompress(
                                                codec,
                                                extent.offset() + start,
                                                storedBytes,
                                                (int) plainBytes));
        // A copy, so that a small chunk does not keep its whole block alive.
        Bytes chunk = Bytes.allocate((int) length);
        plain.buffer().get((int) offset, chunk.array(), 0, (int) length);
        return chunk;
    }

    private synchronized LruCache<Integer, Bytes> cache() {
        LruCache<Integer, Bytes> cache = decoded.get();
        if (cache == null) {
            cache = new LruCache<>(CACHED_BLOCKS);
            decoded = new SoftReference<>(cache);
        }
        return cache;
    }

    private Bytes decompress(String codec, long offset, long storedBytes, int plainBytes)
            throws IOException {
        Codec compression =
                switch (codec) {
                    case "zstd" -> Compression.ZSTD;
                    case "lz4" -> Compression.LZ4;
                    default ->
                            throw new IOException(
                                    file.path()
                                            + ": the codec '"
                                            + codec
                                            + "' of '"
                                            + name
                                            + "' is not supported");
                };
        Bytes stored = file.read(offset, storedBytes);
        try (stored) {
            return compression.decode(stored, plainBytes);
        } catch (IOException e) {
            throw damaged("a block cannot be decoded: " + e.getMessage());
        }
    }

    void require(boolean condition, String problem) throws IOException {
        if (!condition) {
            throw damaged(problem);
        }
    }

    IOException damaged(String problem) {
        return file.damaged("in the segment '" + name + "', " + problem);
    }
}
