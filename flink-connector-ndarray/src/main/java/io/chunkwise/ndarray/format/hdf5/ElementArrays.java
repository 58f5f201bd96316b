package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.ndarray.format.file.FileCursor;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.stream.IntStream;

/**
 * Looks up an element of a fixed or an extensible array. Either allocates its blocks, and the pages
 * of large blocks, only when they are written, so a lookup may find nothing.
 */
final class ElementArrays {

    private static final int WIDEST_SHIFT = 31;

    private final Hdf5File file;
    private final int elementBytes;

    /** A block's signature, version, client and the address of its array's header. */
    private final int prefixBytes;

    private ElementArrays(Hdf5File file, int elementBytes) {
        this.file = file;
        this.elementBytes = elementBytes;
        this.prefixBytes = 6 + file.addressWidth();
    }

    static @Nullable FileCursor fixed(Hdf5File file, long address, long index) throws IOException {
        FileCursor header = file.structure(address, "FAHD").at(2);
        ElementArrays array = new ElementArrays(file, header.u8());
        int pageBits = header.u8();
        long count = file.length(header);
        long block = file.address(header);
        file.verifyUpTo(address, header);
        file.require(
                index >= 0 && index < count && pageBits <= WIDEST_SHIFT,
                "a fixed array is invalid");
        return block == Hdf5File.UNDEFINED
                ? null
                : array.inFixedBlock(block, count, 1L << pageBits, index);
    }

    private @Nullable FileCursor inFixedBlock(long block, long count, long pageLength, long index)
            throws IOException {
        file.at(block).expect("FADB");
        if (count <= pageLength) {
            return element(block, prefixBytes, count, index);
        }
        long bitmapBytes = ((count - 1) / pageLength) / Byte.SIZE + 1;
        file.verify(block, prefixBytes + bitmapBytes);
        return isSet(file.at(block + prefixBytes), index / pageLength)
                ? inPages(
                        block + prefixBytes + bitmapBytes + Hdf5File.CHECKSUM_BYTES,
                        count,
                        pageLength,
                        index)
                : null;
    }

    /**
     * The first elements are in the index block. The others are in data blocks, in groups that by
     * turns double the blocks' length and their number. The index block points to the data blocks
     * of the first groups, and to a secondary block for each later one.
     */
    static @Nullable FileCursor extensible(Hdf5File file, long address, long index)
            throws IOException {
        FileCursor header = file.structure(address, "EAHD").at(2);
        ElementArrays array = new ElementArrays(file, header.u8());
        Geometry geometry =
                new Geometry(header.u8(), header.u8(), header.u8(), header.u8(), header.u8());
        header.skip(6L * file.lengthWidth());
        long block = file.address(header);
        file.verifyUpTo(address, header);
        file.require(
                index >= 0 && geometry.isValid() && Hdf5File.log2(index) < geometry.indexBits(),
                "an extensible array is invalid");
        return block == Hdf5File.UNDEFINED ? null : array.inIndexBlock(block, geometry, index);
    }

    /**
     * @param inline the elements in the index block itself
     * @param shortestBlock the elements in a data block of the first group
     * @param fewestPointers the data blocks of the first group that has a secondary block
     */
    private record Geometry(
            int indexBits, int inline, int shortestBlock, int fewestPointers, int pageBits) {

        boolean isValid() {
            return indexBits < Long.SIZE - 1
                    && Integer.bitCount(shortestBlock) == 1
                    && Integer.bitCount(fewestPointers) == 1
                    && pageBits <= WIDEST_SHIFT;
        }

        int groups() {
            return 1 + indexBits - Hdf5File.log2(shortestBlock);
        }

        int directGroups() {
            return 2 * Hdf5File.log2(fewestPointers);
        }

        static long blocksIn(int group) {
            return 1L << (group / 2);
        }

        long blockLength(int group) {
            return (long) shortestBlock << ((group + 1) / 2);
        }

        int offsetWidth() {
            return (indexBits + 7) / Byte.SIZE;
        }
    }

    private @Nullable FileCursor inIndexBlock(long block, Geometry geometry, long index)
            throws IOException {
        FileCursor content = file.structure(block, "EAIB").at(prefixBytes - 4);
        FileCursor inline = content.take((long) geometry.inline() * elementBytes);
        FileCursor direct =
                content.take(2L * (geometry.fewestPointers() - 1) * file.addressWidth());
        FileCursor secondary =
                content.take(
                        (long) (geometry.groups() - geometry.directGroups()) * file.addressWidth());
        file.verifyUpTo(block, content);
        if (index < geometry.inline()) {
            return inline.at(index * elementBytes).take(elementBytes);
        }
        int group = Hdf5File.log2((index - geometry.inline()) / geometry.shortestBlock() + 1);
        long inGroup = index - geometry.inline() - ((1L << group) - 1) * geometry.shortestBlock();
        long length = geometry.blockLength(group);
        if (group >= geometry.directGroups()) {
            long address = pointer(secondary, group - geometry.directGroups());
            return address == Hdf5File.UNDEFINED
                    ? null
                    : inSecondaryBlock(address, geometry, group, inGroup);
        }
        long before = IntStream.range(0, group).mapToLong(Geometry::blocksIn).sum();
        return inDataBlock(
                pointer(direct, before + inGroup / length), geometry, length, inGroup % length);
    }

    private @Nullable FileCursor inSecondaryBlock(
            long block, Geometry geometry, int group, long index) throws IOException {
        long length = geometry.blockLength(group);
        long pages = length > 1L << geometry.pageBits() ? length >> geometry.pageBits() : 0;
        long bitmapBytes = Geometry.blocksIn(group) * ((pages + 7) / Byte.SIZE);
        long pointerBytes = Geometry.blocksIn(group) * file.addressWidth();
        FileCursor content =
                file.structure(block, "EASB").at(prefixBytes - 4 + geometry.offsetWidth());
        file.verify(block, prefixBytes + geometry.offsetWidth() + bitmapBytes + pointerBytes);
        if (pages > 0 && !isSet(content, index >> geometry.pageBits())) {
            return null;
        }
        return inDataBlock(
                pointer(content.at(bitmapBytes), index / length), geometry, length, index % length);
    }

    private @Nullable FileCursor inDataBlock(long block, Geometry geometry, long length, long index)
            throws IOException {
        if (block == Hdf5File.UNDEFINED) {
            return null;
        }
        file.at(block).expect("EADB");
        int start = prefixBytes + geometry.offsetWidth();
        long pageLength = 1L << geometry.pageBits();
        return length <= pageLength
                ? element(block, start, length, index)
                : inPages(block + start + Hdf5File.CHECKSUM_BYTES, length, pageLength, index);
    }

    private FileCursor inPages(long firstPage, long count, long pageLength, long index)
            throws IOException {
        long page = index / pageLength;
        return element(
                firstPage + page * (pageLength * elementBytes + Hdf5File.CHECKSUM_BYTES),
                0,
                Math.min(pageLength, count - page * pageLength),
                index % pageLength);
    }

    /** One of the elements that end a block or a page. */
    private FileCursor element(long block, int start, long count, long index) throws IOException {
        file.verify(block, start + count * elementBytes);
        return file.at(block).at(start + index * elementBytes).take(elementBytes);
    }

    private long pointer(FileCursor pointers, long index) throws IOException {
        return file.address(pointers.at(index * file.addressWidth()));
    }

    private static boolean isSet(FileCursor bitmap, long bit) throws IOException {
        return (bitmap.at(bit / Byte.SIZE).u8() & (0x80 >> (bit % Byte.SIZE))) != 0;
    }
}
