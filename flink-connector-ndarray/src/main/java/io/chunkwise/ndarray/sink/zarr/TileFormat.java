package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.codec.ByteSwap;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Cells;

import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataOutputSerializer;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/**
 * Writes and reads the files of one variable's tile. Shapes here are in the order of the variable's
 * own dimensions, and the dimension of an ARRAY column's elements is last.
 */
final class TileFormat {

    private static final int LIKELY_BYTES = 1 << 20;
    private static final long ABSENT = -1;

    private final ArraySpec spec;
    private final ArrayCoding coding;
    private final Chunking chunking;
    private final int[] fileShape;
    private final int[] chunkShape;

    /**
     * The strides of a tile's {@link CellBuffer}, whose cells are in the order of the table's
     * dimensions.
     */
    private final int[] tileStrides;

    TileFormat(ArraySpec spec, Chunking chunking) {
        this.spec = spec;
        this.coding = spec.coding();
        this.chunking = chunking;
        this.fileShape = ArrayDocuments.fileShape(spec, chunking);
        this.chunkShape = ArrayDocuments.chunkShape(spec, chunking);
        int[] strides =
                Cells.packedStrides(
                        chunking.tile().stream().mapToInt(Integer::intValue).toArray(),
                        spec.elements() * spec.width());
        this.tileStrides =
                ArrayDocuments.inOwnOrder(
                        spec, IntStream.of(strides).boxed().toList(), spec.width());
    }

    /** How many files a cell's elements are spread over. */
    int files() {
        return spec.length() == 0 ? 1 : (spec.length() - 1) / coding.elementsPerFile() + 1;
    }

    /** The keys of the files of the tile at a position in the table's grid of tiles. */
    List<String> keys(long[] position) {
        List<String> keys = new ArrayList<>();
        for (int file = 0; file < files(); file++) {
            StringJoiner key = new StringJoiner(coding.keySeparator(), spec.name() + "/", "");
            if (!coding.keyPrefix().isEmpty()) {
                key.add(coding.keyPrefix());
            }
            coding.axes().forEach(axis -> key.add(Long.toString(position[axis])));
            if (spec.length() > 0) {
                key.add(Integer.toString(file));
            } else if (coding.axes().isEmpty() && coding.keyPrefix().isEmpty()) {
                key.add("0");
            }
            keys.add(key.toString());
        }
        return keys;
    }

    /** Writes one of a tile's files. */
    void write(CellBuffer tile, int file, OutputStream out) throws IOException {
        if (chunking.isSharded()) {
            writeShard(tile, file, out);
        } else if (coding.hasCOrder()
                && Arrays.equals(tileStrides, Cells.packedStrides(chunkShape, spec.width()))
                && files() == 1) {
            writeChunk(tile, out);
        } else {
            try (CellBuffer chunk = newChunk()) {
                cut(tile, origin(file), chunk);
                writeChunk(chunk, out);
            }
        }
    }

    /** Reads one of a tile's files into it. Returns false if there is no such file. */
    boolean read(Storage storage, Path path, int file, CellBuffer tile) throws IOException {
        Bytes stored = storage.readWhole(path, LIKELY_BYTES, Bytes.MAX_LENGTH);
        if (stored == null) {
            return false;
        }
        try (Cells cells =
                ZarrStore.fileDecoder(ArrayDocuments.ofOneFile(spec, chunking)).decode(stored)) {
            int[] origin = origin(file);
            cells.copyTo(
                    new int[origin.length],
                    tile.asBox(tileStrides),
                    origin,
                    clipped(origin, fileShape),
                    spec.width());
            return true;
        } catch (IOException e) {
            throw new IOException(
                    path + ": the chunk is truncated or corrupt: " + e.getMessage(), e);
        }
    }

    private void writeShard(CellBuffer tile, int file, OutputStream out) throws IOException {
        int chunks = count(fileShape) / count(chunkShape);
        ByteBuffer index =
                ByteBuffer.allocate(2 * Long.BYTES * chunks).order(ByteOrder.LITTLE_ENDIAN);
        ArrayCoding.ShardIndex place = coding.shardIndex();
        // The index is known only after the chunks are encoded. If it comes first in the file, the
        // chunks wait in this buffer.
        ByteArrayOutputStream bufferedChunks = new ByteArrayOutputStream();
        long offset =
                place.first() ? index.capacity() + (place.checksummed() ? Integer.BYTES : 0) : 0;
        try (CellBuffer chunk = newChunk();
                CellBuffer unwritten = newChunk()) {
            for (int ordinal = 0; ordinal < chunks; ordinal++) {
                int[] origin = origin(file);
                for (int axis = origin.length - 1, rest = ordinal; axis >= 0; axis--) {
                    int along = fileShape[axis] / chunkShape[axis];
                    origin[axis] += rest % along * chunkShape[axis];
                    rest /= along;
                }
                cut(tile, origin, chunk);
                if (chunk.matches(0, unwritten, 0, count(chunkShape))) {
                    index.putLong(ABSENT).putLong(ABSENT);
                } else {
                    long length = writeChunk(chunk, place.first() ? bufferedChunks : out);
                    index.putLong(offset).putLong(length);
                    offset += length;
                }
            }
        }
        writeEncoded(
                Bytes.wrap(index.array()),
                place.checksummed() ? List.of(ByteStep.CHECKSUM) : List.of(),
                out);
        bufferedChunks.writeTo(out);
    }

    /** A chunk full of the background value. Each element is a cell of its own. */
    private CellBuffer newChunk() {
        CellBuffer chunk = new CellBuffer(spec.ofElements(), count(chunkShape));
        chunk.fill(0, count(chunkShape), coding.background());
        return chunk;
    }

    /** Copies a chunk out of a tile, into the order in which it is stored. */
    private void cut(CellBuffer tile, int[] origin, CellBuffer chunk) {
        int[] strides = new int[chunkShape.length];
        for (int i = strides.length - 1, stride = spec.width(); i >= 0; i--) {
            strides[coding.order().get(i)] = stride;
            stride *= chunkShape[coding.order().get(i)];
        }
        int[] shape = clipped(origin, chunkShape);
        if (!Arrays.equals(shape, chunkShape)) {
            chunk.fill(0, count(chunkShape), coding.background());
        }
        if (count(shape) > 0) {
            tile.asBox(tileStrides)
                    .copyTo(
                            origin,
                            chunk.asBox(strides),
                            new int[shape.length],
                            shape,
                            spec.width());
        }
    }

    /** Encodes and writes a chunk, and returns the number of bytes written. */
    private long writeChunk(CellBuffer chunk, OutputStream out) throws IOException {
        int elements = count(chunkShape);
        if (spec.isText()) {
            int cells = elements / chunk.spec().elements();
            chunk.weighTexts(cells);
            DataOutputSerializer strings =
                    new DataOutputSerializer(Math.toIntExact(Integer.BYTES + chunk.textBytes()));
            strings.writeInt(Integer.reverseBytes(elements));
            chunk.write(0, cells, strings);
            return writeEncoded(
                    Bytes.wrap(strings.getSharedBuffer()).borrow(0, strings.length()),
                    coding.steps(),
                    out);
        }
        Bytes plain = chunk.bytes().borrow(0, elements * spec.width());
        if (coding.bigEndian()) {
            // Swapping is its own inverse.
            int word = spec.holdsStrings() ? Integer.BYTES : spec.width();
            plain = new ByteSwap(word).decode(plain, plain.length());
        }
        return writeEncoded(plain, coding.steps(), out);
    }

    /** Applies the steps, writes the result and returns its length. Closes {@code plain}. */
    private static long writeEncoded(Bytes plain, List<ByteStep> steps, OutputStream out)
            throws IOException {
        Bytes bytes = plain;
        for (ByteStep step : steps) {
            try (Bytes input = bytes) {
                bytes = step.encode(input);
            }
        }
        try (Bytes encoded = bytes) {
            out.write(encoded.array(), encoded.offset(), encoded.length());
            return encoded.length();
        }
    }

    /** Where one of its files starts in the tile. */
    private int[] origin(int file) {
        int[] origin = new int[fileShape.length];
        if (spec.length() > 0) {
            origin[origin.length - 1] = file * coding.elementsPerFile();
        }
        return origin;
    }

    /**
     * The part of a shape that lies inside the tile. A file or a chunk may reach past a cell's last
     * element.
     */
    private int[] clipped(int[] origin, int[] shape) {
        int[] inside = shape.clone();
        if (spec.length() > 0) {
            int last = shape.length - 1;
            inside[last] = Math.max(0, Math.min(shape[last], spec.length() - origin[last]));
        }
        return inside;
    }

    private static int count(int[] shape) {
        return IntStream.of(shape).reduce(1, Math::multiplyExact);
    }
}
