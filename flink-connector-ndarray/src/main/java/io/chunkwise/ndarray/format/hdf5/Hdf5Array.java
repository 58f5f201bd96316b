package io.chunkwise.ndarray.format.hdf5;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.Codec;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.FileCursor;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** What HDF5 calls a dataset. One that cannot be read still has its shape and attributes. */
@Internal
public final class Hdf5Array {

    private static final int COMPACT = 0;
    private static final int CONTIGUOUS = 1;
    private static final int CHUNKED = 2;
    private static final int NEWEST_LAYOUT = 5;
    private static final int HAS_FILL_VALUE = 0x20;

    private final Hdf5File file;
    private final Hdf5Object object;
    private final Dataspace space;
    private final Attributes attributes;
    private ElementType type = ElementType.OPAQUE;
    private boolean hasFillValue;
    private ChunkGrid chunks;

    public Hdf5Array(Hdf5File file, Hdf5Object object, String name) throws IOException {
        this.file = file;
        this.object = object;
        this.space = Dataspace.read(file, object.required(Hdf5Object.DATASPACE));
        this.attributes = object.attributes();
        try {
            if (space.isNull()) {
                throw new UnsupportedFeatureException("a null dataspace");
            }
            Encoding encoding = Datatypes.read(file, object.required(Hdf5Object.DATATYPE));
            type = encoding.type();
            chunks = layout(encoding);
        } catch (UnsupportedFeatureException e) {
            chunks =
                    ChunkGrid.refused(
                            space.shape().length,
                            file.input().path()
                                    + ": '"
                                    + name
                                    + "' has "
                                    + e.getMessage()
                                    + ", which is not supported");
        }
    }

    public long[] shape() {
        return space.shape().clone();
    }

    /** Whether the dimension is unlimited. */
    public boolean canGrow(int axis) {
        return space.limits()[axis] == Hdf5File.UNDEFINED && !(chunks instanceof ContiguousChunks);
    }

    public Attributes attributes() {
        return attributes;
    }

    public ElementType type() {
        return type;
    }

    /** Whether the writer chose what unwritten cells hold. They are zero otherwise. */
    public boolean hasFillValue() {
        return hasFillValue;
    }

    public ChunkGrid chunks() {
        return chunks;
    }

    private ChunkGrid layout(Encoding encoding) throws IOException {
        if (object.has(Hdf5Object.EXTERNAL_FILES)) {
            throw new UnsupportedFeatureException("external storage");
        }
        FileCursor message = object.required(Hdf5Object.LAYOUT);
        int version = message.u8();
        if (version > NEWEST_LAYOUT) {
            throw new UnsupportedFeatureException("a layout of version " + version);
        }
        if (version < 3) {
            return oldLayout(encoding, message);
        }
        return switch (message.u8()) {
            case COMPACT -> compact(encoding, message.take(message.u16()));
            case CONTIGUOUS -> {
                long address = file.address(message);
                file.require(
                        address == Hdf5File.UNDEFINED || file.length(message) >= bytes(encoding),
                        "an array is larger than its storage");
                yield contiguous(encoding, address);
            }
            case CHUNKED ->
                    version == 3
                            ? treeLayout(encoding, message.u8(), message)
                            : newLayout(encoding, message);
            default -> throw new UnsupportedFeatureException("a virtual layout");
        };
    }

    private ChunkGrid oldLayout(Encoding encoding, FileCursor message) throws IOException {
        int lengths = message.u8();
        int layout = message.u8();
        message.skip(5);
        if (layout == COMPACT) {
            message.skip((long) Integer.BYTES * lengths);
            return compact(encoding, message.take(message.u32()));
        }
        return layout == CONTIGUOUS
                ? contiguous(encoding, file.address(message))
                : treeLayout(encoding, lengths, message);
    }

    private ChunkGrid compact(Encoding encoding, FileCursor data) throws IOException {
        file.require(data.remaining() >= bytes(encoding), "an array is larger than its storage");
        return new ContiguousChunks(file.input(), data.position(), space.shape(), encoding, 0);
    }

    private ChunkGrid contiguous(Encoding encoding, long address) throws IOException {
        if (address == Hdf5File.UNDEFINED) {
            return indexed(
                    encoding,
                    ContiguousChunks.cut(space.shape(), type),
                    position -> null,
                    /* rawEdges= */ false);
        }
        return new ContiguousChunks(
                file.input(), file.offset(address, bytes(encoding)), space.shape(), encoding, 0);
    }

    private ChunkGrid treeLayout(Encoding encoding, int lengths, FileCursor message)
            throws IOException {
        long address = file.address(message);
        int[] chunkShape = chunkShape(encoding, message, lengths, Integer.BYTES);
        return indexed(
                encoding,
                chunkShape,
                new ChunkIndexes(file, space, chunkShape, encoding).tree1(address),
                /* rawEdges= */ false);
    }

    private ChunkGrid newLayout(Encoding encoding, FileCursor message) throws IOException {
        int flags = message.u8();
        int[] chunkShape = chunkShape(encoding, message, message.u8(), message.u8());
        ChunkIndex index =
                new ChunkIndexes(file, space, chunkShape, encoding)
                        .read(message, (flags & 0x02) != 0);
        return indexed(encoding, chunkShape, index, (flags & 0x01) != 0);
    }

    /**
     * Reads the chunk shape. The message lists one more length than the array has dimensions, and
     * the last is the size of a cell.
     */
    private int[] chunkShape(Encoding encoding, FileCursor message, int lengths, int width)
            throws IOException {
        file.require(
                lengths == space.shape().length + 1 && width <= Long.BYTES,
                "a chunk's rank is not its array's");
        long[] shape = new long[lengths - 1];
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = message.unsigned(width);
            file.require(shape[axis] > 0, "a chunk has no cells");
        }
        file.require(
                message.unsigned(width) == encoding.storedWidth(),
                "a chunk's cells are not its array's");
        if (Limits.product(Limits.product(shape), type.heapBytes()) > Limits.MAX_CHUNK_BYTES) {
            throw new UnsupportedFeatureException("chunks larger than the limit of 1 GiB");
        }
        return ContiguousChunks.spanning(shape);
    }

    private ChunkGrid indexed(
            Encoding encoding, int[] chunkShape, ChunkIndex index, boolean rawEdges)
            throws IOException {
        List<Codec> filters = Filters.read(file, object.first(Hdf5Object.FILTERS), encoding);
        return new IndexedChunks(
                file,
                space.shape(),
                chunkShape,
                encoding,
                filters,
                rawEdges,
                index,
                fill(encoding));
    }

    private Cells fill(Encoding encoding) throws IOException {
        FileCursor value = object.first(Hdf5Object.FILL_VALUE);
        if (value == null) {
            value = object.first(Hdf5Object.OLD_FILL_VALUE);
        } else if (value.u8() < 3) {
            value = value.at(2).u8() != 0 ? value.at(3) : null;
        } else if ((value.u8() & HAS_FILL_VALUE) == 0) {
            value = null;
        }
        file.allowance().spend(encoding.storedWidth());
        byte[] cell = new byte[encoding.storedWidth()];
        if (value != null && value.u32() == cell.length) {
            hasFillValue = true;
            cell = value.bytes(cell.length);
        }
        int rank = space.shape().length;
        try (Cells decoded = encoding.decode(Bytes.wrap(cell), new int[0])) {
            return type.equals(ElementType.TEXT)
                    ? Cells.repeating(decoded.texts()[0], rank)
                    : Cells.repeating(Arrays.copyOf(decoded.bytes(), type.width()), rank);
        }
    }

    private long bytes(Encoding encoding) {
        return Limits.product(space.cells(), encoding.storedWidth());
    }
}
