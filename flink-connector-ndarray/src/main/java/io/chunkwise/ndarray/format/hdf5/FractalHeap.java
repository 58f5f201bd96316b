package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.FileCursor;

import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * The heap of a group with many links or an object with many attributes. Its address space is a
 * table of blocks whose rows double in size; a block above the largest direct size holds another
 * such table instead of objects.
 */
final class FractalHeap {

    private static final int MANAGED = 0;
    private static final int HUGE = 1;
    private static final int TINY = 2;
    private static final int CHECKSUMMED_BLOCKS = 0x02;

    private final Hdf5File file;
    private final boolean checksummed;
    private final long hugeTree;
    private final int width;
    private final long firstBlockBytes;
    private final long largestDirectBytes;
    private final int offsetWidth;
    private final int lengthWidth;
    private final long root;
    private final boolean rootIsDirect;
    private final Set<Long> verified = new HashSet<>();

    FractalHeap(Hdf5File file, long address) throws IOException {
        this.file = file;
        FileCursor header = file.structure(address, "FRHP").at(3);
        if (header.u16() != 0) {
            throw new IOException(
                    file.input().path() + ": HDF5 groups with compressed links are not supported");
        }
        checksummed = (header.u8() & CHECKSUMMED_BLOCKS) != 0;
        long largestObject = header.u32();
        header.skip(file.lengthWidth());
        hugeTree = file.address(header);
        header.skip(9L * file.lengthWidth() + file.addressWidth());
        width = header.u16();
        firstBlockBytes = file.length(header);
        largestDirectBytes = file.length(header);
        offsetWidth = (header.u16() + 7) / Byte.SIZE;
        header.skip(2);
        root = file.address(header);
        rootIsDirect = header.u16() == 0;
        file.verifyUpTo(address, header);
        lengthWidth =
                Math.min(
                        (Hdf5File.log2(largestDirectBytes) + 7) / Byte.SIZE,
                        Hdf5File.widthOf(largestObject));
        file.require(
                Integer.bitCount(width) == 1
                        && Long.bitCount(firstBlockBytes) == 1
                        && firstBlockBytes <= largestDirectBytes
                        && largestDirectBytes <= Integer.MAX_VALUE
                        && offsetWidth <= Long.BYTES,
                "a fractal heap is invalid");
    }

    FileCursor object(FileCursor id) throws IOException {
        int first = id.u8();
        return switch (first >> 4) {
            case MANAGED -> managed(id.unsigned(offsetWidth), id.unsigned(lengthWidth));
            case HUGE -> huge(id);
            case TINY -> id.take((first & 0x0f) + 1);
            default -> throw file.input().damaged("a heap id is invalid");
        };
    }

    private FileCursor managed(long heapOffset, long length) throws IOException {
        file.require(heapOffset >= 0, "a heap id is invalid");
        long block = root;
        long blockBytes = rootIsDirect ? firstBlockBytes : Long.MAX_VALUE;
        long offset = heapOffset;
        while (blockBytes > largestDirectBytes) {
            int row = Hdf5File.log2(offset / (firstBlockBytes * width)) + 1;
            long rowBlockBytes = firstBlockBytes << Math.max(0, row - 1);
            file.require(rowBlockBytes < blockBytes, "a fractal heap is invalid");
            offset -= row == 0 ? 0 : rowBlockBytes * width;
            long entry = (long) row * width + offset / rowBlockBytes;
            block =
                    file.address(
                            file.structure(block, "FHIB")
                                    .at(
                                            1
                                                    + file.addressWidth()
                                                    + offsetWidth
                                                    + entry * file.addressWidth()));
            blockBytes = rowBlockBytes;
            offset %= rowBlockBytes;
        }
        FileCursor content = file.at(block).take(blockBytes);
        if (verified.add(block)) {
            verify(content);
        }
        return content.at(offset).take(length);
    }

    /** A direct block's checksum is in its header, and covers the block with that field zeroed. */
    private void verify(FileCursor block) throws IOException {
        block.at(0).expect("FHDB");
        if (checksummed) {
            int at = 5 + file.addressWidth() + offsetWidth;
            int stated = (int) block.at(at).u32();
            file.allowance().spend(block.remaining());
            byte[] bytes = block.at(0).bytes(block.remaining());
            Arrays.fill(bytes, at, at + Hdf5File.CHECKSUM_BYTES, (byte) 0);
            file.require(
                    Lookup3.hash(bytes) == stated, "the checksum of a heap block does not match");
        }
    }

    /**
     * Finds a huge object. Its id holds its address and length, or if the id is too short for them,
     * a key into the B-tree of huge objects.
     */
    private FileCursor huge(FileCursor id) throws IOException {
        int placeBytes = file.addressWidth() + file.lengthWidth();
        FileCursor place = id;
        if (id.remaining() < placeBytes) {
            long key = id.unsigned((int) Math.min(id.remaining(), Long.BYTES));
            place =
                    new BTree2(file, hugeTree)
                            .find(entry -> Long.compare(key, file.length(entry.at(placeBytes))));
        }
        if (place == null) {
            throw file.input().damaged("a large object is missing from its heap");
        }
        return file.at(file.address(place)).take(file.length(place));
    }
}
