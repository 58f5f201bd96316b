package io.chunkwise.ndarray.format.zarr.write;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.core.fs.Path;
import org.apache.flink.core.memory.DataOutputSerializer;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.CRC32C;

/** The bytes of one variable's files. They are the same in both versions of Zarr. */
final class TileFormat {

    private static final int LIKELY_BYTES = 1 << 20;
    private static final long ABSENT = -1;

    private final ArrayLayout layout;
    private final ArraySpec spec;
    private final int[] tileShape;
    private final int tileCells;

    TileFormat(ArraySpec spec, Chunking chunking) {
        List<Dimension> oneTile =
                chunking.tile().stream().map(length -> new Dimension("", length)).toList();
        this.layout = new ArrayLayout(spec, oneTile, chunking);
        this.spec = spec;
        this.tileShape = layout.withElements(chunking.tile());
        this.tileCells = Math.toIntExact(chunking.tileCells());
    }

    /** Writes a whole tile. */
    void write(CellBuffer tile, OutputStream out) throws IOException {
        try (ZstdCompressCtx zstd =
                new ZstdCompressCtx().setLevel(ArrayLayout.ZSTD_LEVEL).setChecksum(true)) {
            if (layout.chunking().isSharded()) {
                writeShard(tile, zstd, out);
            } else {
                writeChunk(tile, tileCells, zstd, out);
            }
        }
    }

    /** A tile's cells, or null if there is no such file. */
    @Nullable CellBuffer read(Storage storage, Path file) throws IOException {
        Bytes stored = storage.readWhole(file, LIKELY_BYTES, Bytes.MAX_LENGTH);
        if (stored == null) {
            return null;
        }
        try (Cells cells = ZarrStore.fileDecoder(layout.version3()).decode(stored)) {
            CellBuffer tile = new CellBuffer(spec, tileCells);
            int[] origin = new int[tileShape.length];
            cells.copyTo(origin, tile.asBox(tileShape), origin, tileShape, spec.width());
            return tile;
        } catch (IOException e) {
            throw new IOException(
                    file + ": the chunk is truncated or corrupt: " + e.getMessage(), e);
        }
    }

    private void writeShard(CellBuffer tile, ZstdCompressCtx zstd, OutputStream out)
            throws IOException {
        int[] shape = layout.withElements(layout.chunking().chunk());
        int cells = layout.chunking().chunk().stream().reduce(1, Math::multiplyExact);
        int chunks = tileCells / cells;
        ByteBuffer index =
                ByteBuffer.allocate(2 * Long.BYTES * chunks + Integer.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN);
        long offset = 0;
        try (CellBuffer chunk = new CellBuffer(spec, cells);
                CellBuffer empty = CellBuffer.filled(spec, cells)) {
            for (int ordinal = 0; ordinal < chunks; ordinal++) {
                int[] origin = new int[shape.length];
                int rest = ordinal;
                for (int axis = shape.length - 1; axis >= 0; axis--) {
                    int along = tileShape[axis] / shape[axis];
                    origin[axis] = rest % along * shape[axis];
                    rest /= along;
                }
                tile.asBox(tileShape)
                        .copyTo(
                                origin,
                                chunk.asBox(shape),
                                new int[shape.length],
                                shape,
                                spec.width());
                if (chunk.matches(empty)) {
                    index.putLong(ABSENT).putLong(ABSENT);
                } else {
                    long length = writeChunk(chunk, cells, zstd, out);
                    index.putLong(offset).putLong(length);
                    offset += length;
                }
            }
        }
        CRC32C checksum = new CRC32C();
        checksum.update(index.array(), 0, index.position());
        out.write(index.putInt((int) checksum.getValue()).array());
    }

    /** Returns the bytes that it took. */
    private long writeChunk(CellBuffer chunk, int cells, ZstdCompressCtx zstd, OutputStream out)
            throws IOException {
        byte[] plain = chunk.bytes();
        int length = cells * spec.elements() * spec.width();
        if (spec.isText()) {
            DataOutputSerializer strings = new DataOutputSerializer(1 << 16);
            strings.writeInt(Integer.reverseBytes(cells * spec.elements()));
            chunk.write(0, cells, strings);
            plain = strings.getSharedBuffer();
            length = strings.length();
        }
        try (Bytes packed = Bytes.allocate(Math.toIntExact(Zstd.compressBound(length)))) {
            int packedLength =
                    zstd.compressByteArray(packed.array(), 0, packed.length(), plain, 0, length);
            out.write(packed.array(), 0, packedLength);
            return packedLength;
        }
    }
}
