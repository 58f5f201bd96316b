package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.LruCache;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.format.file.MetadataAllowance;
import io.chunkwise.ndarray.model.TruncatedFileException;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * An HDF5 file's superblock, and the addressing that it fixes. Objects are read by the one thread
 * that opens the file; chunks and strings may be looked up by any thread.
 */
@Internal
public final class Hdf5File {

    /** The address of something that was never written. */
    static final long UNDEFINED = -1;

    static final int CHECKSUM_BYTES = 4;

    private static final byte[] SIGNATURE = {(byte) 0x89, 'H', 'D', 'F', '\r', '\n', 0x1a, '\n'};
    private static final int SMALLEST_USER_BLOCK = 512;
    private static final int LARGEST_USER_BLOCK = 32 << 10;
    private static final int OPEN_FOR_WRITING = 0x01;
    private static final int MOST_SOFT_LINKS = 16;

    private final InputFile input;
    private final long base;
    private final int addressWidth;
    private final int lengthWidth;
    private final long rootAddress;
    private final MetadataAllowance allowance;
    private final Map<Long, Hdf5Object> objects = new HashMap<>();
    private final LruCache<Long, Boolean> verified = new LruCache<>(1024);
    private final GlobalHeaps globalHeaps;
    private int softLinksLeft;

    private Hdf5File(InputFile input, int base) throws IOException {
        this.input = input;
        this.base = base;
        this.allowance = new MetadataAllowance(input);
        this.globalHeaps = new GlobalHeaps(this);
        FileCursor block = input.at(base + SIGNATURE.length);
        int version = block.u8();
        if (version > 3) {
            throw new IOException(
                    input.path() + ": HDF5 superblock version " + version + " is not supported");
        }
        block.skip(version < 2 ? 4 : 0);
        addressWidth = width(input, block.u8());
        lengthWidth = width(input, block.u8());
        int flags = block.u8();
        block.skip(version == 0 ? 8 : version == 1 ? 12 : 0);
        long statedBase = block.unsigned(addressWidth);
        block.skip(addressWidth);
        long end = block.unsigned(addressWidth);
        block.skip(version < 2 ? addressWidth + lengthWidth : 0);
        rootAddress = block.unsigned(addressWidth);
        if (version >= 2) {
            checkSum(input, base, block.position() - base);
        }
        input.requireRange(base, end - statedBase);
        if (version == 3 && (flags & OPEN_FOR_WRITING) != 0) {
            throw new TruncatedFileException(input.path(), "its writer has not closed it");
        }
    }

    public static boolean recognises(InputFile input) {
        return superblock(input) >= 0;
    }

    public static Hdf5File open(InputFile input) throws IOException {
        return new Hdf5File(input, superblock(input));
    }

    /**
     * The superblock's offset, or -1. A user block may come first, whose size is a power of two
     * from 512 bytes.
     */
    private static int superblock(InputFile input) {
        for (int offset = 0;
                offset <= LARGEST_USER_BLOCK;
                offset = Math.max(SMALLEST_USER_BLOCK, 2 * offset)) {
            if (input.startHas(offset, SIGNATURE)) {
                return offset;
            }
        }
        return -1;
    }

    private static int width(InputFile input, int bytes) throws IOException {
        if (bytes != 2 && bytes != 4 && bytes != 8) {
            throw input.damaged("its addresses or lengths have " + bytes + " bytes");
        }
        return bytes;
    }

    public InputFile input() {
        return input;
    }

    public Hdf5Object root() throws IOException {
        return object(rootAddress);
    }

    public Hdf5Object object(long address) throws IOException {
        Hdf5Object object = objects.get(address);
        if (object == null) {
            object = new Hdf5Object(this, address);
            objects.put(address, object);
        }
        return object;
    }

    /** The link's target; null if there is none in this file. */
    public @Nullable Hdf5Object follow(Hdf5Object group, Link link) throws IOException {
        softLinksLeft = MOST_SOFT_LINKS;
        return resolve(group, link);
    }

    private @Nullable Hdf5Object resolve(Hdf5Object group, @Nullable Link link) throws IOException {
        if (link instanceof Link.Hard hard) {
            return object(hard.address());
        }
        if (!(link instanceof Link.Soft soft) || softLinksLeft-- <= 0) {
            return null;
        }
        Hdf5Object object = soft.path().startsWith("/") ? root() : group;
        for (String name : soft.path().split("/", -1)) {
            allowance.spend(name.length());
            if (object != null && !name.isEmpty() && !name.equals(".")) {
                object = resolve(object, object.link(name));
            }
        }
        return object;
    }

    MetadataAllowance allowance() {
        return allowance;
    }

    GlobalHeaps globalHeaps() {
        return globalHeaps;
    }

    int addressWidth() {
        return addressWidth;
    }

    int lengthWidth() {
        return lengthWidth;
    }

    /** Reads an address, which may be {@link #UNDEFINED}. */
    long address(FileCursor from) throws IOException {
        return orUndefined(from.unsigned(addressWidth), addressWidth);
    }

    /** Reads a length that may be unlimited, which is then {@link #UNDEFINED}. */
    long limit(FileCursor from) throws IOException {
        return orUndefined(from.unsigned(lengthWidth), lengthWidth);
    }

    long length(FileCursor from) throws IOException {
        long length = from.unsigned(lengthWidth);
        require(length >= 0, "a length is negative");
        return length;
    }

    private long orUndefined(long value, int width) throws IOException {
        if (value == -1L >>> (Long.SIZE - Byte.SIZE * width)) {
            return UNDEFINED;
        }
        require(value >= 0, "an address or a length is negative");
        return value;
    }

    /**
     * Converts an address to an offset in the file. The superblock has shown that the file is
     * whole, so a range past its end is damage rather than truncation.
     */
    long offset(long address, long length) throws IOException {
        require(
                address >= 0 && length >= 0 && address <= input.length() - base - length,
                "an address lies outside the file");
        return base + address;
    }

    FileCursor at(long address) throws IOException {
        return input.at(offset(address, 0));
    }

    /** A cursor behind the signature of the structure at an address. */
    FileCursor structure(long address, String signature) throws IOException {
        FileCursor cursor = at(address);
        cursor.expect(signature);
        return cursor;
    }

    /** Checks the checksum that follows these bytes, unless that was done lately. */
    void verify(long address, long length) throws IOException {
        long offset = offset(address, length);
        verified.get(offset, () -> checkSum(input, offset, length));
    }

    /**
     * Checks the checksum at the cursor, which covers the bytes from the address up to the cursor.
     */
    void verifyUpTo(long address, FileCursor end) throws IOException {
        checkSum(input, base + address, end.position() - base - address);
    }

    private static boolean checkSum(InputFile input, long offset, long length) throws IOException {
        FileCursor cursor = input.at(offset);
        if (Lookup3.hash(cursor.bytes(length)) != (int) cursor.u32()) {
            throw input.damaged(
                    "the checksum of the metadata at byte " + offset + " does not match");
        }
        return true;
    }

    void require(boolean condition, String problem) throws IOException {
        if (!condition) {
            throw input.damaged(problem);
        }
    }

    static int log2(long value) {
        return Long.SIZE - 1 - Long.numberOfLeadingZeros(value);
    }

    /** The bytes in which HDF5 stores numbers up to this one. */
    static int widthOf(long largest) {
        return Math.max(0, log2(largest)) / Byte.SIZE + 1;
    }

    static long aligned(long length) {
        return (length + 7) & -8;
    }
}
