package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.hdf5.ChunkIndex.Entry;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;

/**
 * The six ways in which HDF5 indexes an array's chunks. An index is read only when a chunk is
 * looked up.
 */
final class ChunkIndexes {

    private static final int SINGLE = 1;
    private static final int IMPLICIT = 2;
    private static final int FIXED_ARRAY = 3;
    private static final int EXTENSIBLE_ARRAY = 4;
    private static final int TREE2 = 5;

    private final Hdf5File file;
    private final Dataspace space;
    private final int[] chunkShape;
    private final int plainBytes;

    ChunkIndexes(Hdf5File file, Dataspace space, int[] chunkShape, Encoding encoding) {
        this.file = file;
        this.space = space;
        this.chunkShape = chunkShape;
        this.plainBytes = IndexedChunks.plainBytes(chunkShape, encoding);
    }

    /** The index that the rest of a layout message of version 4 describes. */
    ChunkIndex read(FileCursor message, boolean singleIsFiltered) throws IOException {
        int kind = message.u8();
        if (kind == SINGLE) {
            long length = singleIsFiltered ? file.length(message) : plainBytes;
            long skipped = singleIsFiltered ? message.u32() : 0;
            Entry only = new Entry(file.address(message), length, skipped);
            return position -> ordinal(position) == 0 ? only : null;
        }
        // The index's own header repeats these parameters.
        message.skip(
                switch (kind) {
                    case IMPLICIT -> 0;
                    case FIXED_ARRAY -> 1;
                    case EXTENSIBLE_ARRAY -> 5;
                    case TREE2 -> 6;
                    default ->
                            throw new UnsupportedFeatureException("a chunk index of type " + kind);
                });
        long address = file.address(message);
        if (address == Hdf5File.UNDEFINED) {
            return position -> null;
        }
        return switch (kind) {
            case IMPLICIT ->
                    position -> new Entry(address + ordinal(position) * plainBytes, plainBytes, 0);
            case FIXED_ARRAY ->
                    position -> entry(ElementArrays.fixed(file, address, ordinal(position)));
            case EXTENSIBLE_ARRAY ->
                    position -> entry(ElementArrays.extensible(file, address, ordinal(position)));
            default -> position -> findInTree2(address, position);
        };
    }

    /** A version 1 B-tree, whose keys are each a length, a filter mask and a chunk's first cell. */
    ChunkIndex tree1(long root) {
        return position -> root == Hdf5File.UNDEFINED ? null : findInTree1(root, position);
    }

    private @Nullable Entry findInTree1(long root, long[] position) throws IOException {
        long[] origin = new long[position.length];
        Arrays.setAll(origin, axis -> position[axis] * chunkShape[axis]);
        long keyBytes = Long.BYTES * (origin.length + 2L);
        long entryBytes = keyBytes + file.addressWidth();
        long address = root;
        for (int parentLevel = Integer.MAX_VALUE; ; ) {
            FileCursor node = file.structure(address, "TREE");
            boolean ofChunks = node.u8() == 1;
            int level = node.u8();
            file.require(ofChunks && level < parentLevel, "a tree of chunks is invalid");
            int high = node.u16();
            node.skip(2L * file.addressWidth());
            int low = 0;
            while (low < high) {
                int middle = (low + high) >>> 1;
                if (compare(origin, node.at(middle * entryBytes + Long.BYTES)) < 0) {
                    high = middle;
                } else {
                    low = middle + 1;
                }
            }
            if (low == 0) {
                return null;
            }
            FileCursor key = node.at((low - 1) * entryBytes);
            address = file.address(key.at(keyBytes));
            if (level == 0) {
                Entry entry = new Entry(address, key.u32(), key.u32());
                return compare(origin, key) == 0 ? entry : null;
            }
            parentLevel = level;
        }
    }

    private @Nullable Entry findInTree2(long address, long[] position) throws IOException {
        BTree2 tree = new BTree2(file, address);
        int entryBytes = tree.recordBytes() - Long.BYTES * position.length;
        FileCursor found = tree.find(candidate -> compare(position, candidate.at(entryBytes)));
        return found == null ? null : entry(found.take(entryBytes));
    }

    /**
     * Reads one element of an index. It is an address, followed by a length and a filter mask if
     * the array has filters. The length takes whatever bytes the other two leave.
     */
    private @Nullable Entry entry(@Nullable FileCursor element) throws IOException {
        if (element == null) {
            return null;
        }
        long address = file.address(element);
        if (element.remaining() == 0) {
            return new Entry(address, plainBytes, 0);
        }
        long lengthWidth = element.remaining() - Integer.BYTES;
        file.require(lengthWidth > 0 && lengthWidth <= Long.BYTES, "a chunk index is invalid");
        return new Entry(address, element.unsigned((int) lengthWidth), element.u32());
    }

    /**
     * The chunk's number in the largest grid of chunks that the array may grow to. An unlimited
     * axis varies slowest.
     */
    private long ordinal(long[] position) {
        long ordinal = 0;
        long count = 1;
        long unlimited = 0;
        for (int axis = 0; axis < position.length; axis++) {
            long limit = space.limits()[axis];
            if (limit == Hdf5File.UNDEFINED) {
                unlimited = position[axis];
            } else {
                long chunks = (limit - 1) / chunkShape[axis] + 1;
                ordinal = ordinal * chunks + position[axis];
                count *= chunks;
            }
        }
        return unlimited * count + ordinal;
    }

    private static int compare(long[] sought, FileCursor key) throws IOException {
        for (long index : sought) {
            int order = Long.compareUnsigned(index, key.u64());
            if (order != 0) {
                return order;
            }
        }
        return 0;
    }
}
