package io.chunkwise.ndarray.format.netcdf;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.format.file.ContiguousChunks;
import io.chunkwise.ndarray.format.file.Encoding;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ChunkGrid;
import io.chunkwise.ndarray.model.StoredChunk;

import java.io.IOException;

/**
 * A variable's share of small NetCDF-3 records. A chunk is a run of whole records, and all the
 * variables in those records share one read of it.
 */
final class RecordChunks implements ChunkGrid {

    /** In larger records, skipping the other variables is worth a request. */
    static final int LARGEST_RECORD = 64 << 10;

    private static final int RUN_BYTES = 1 << 20;

    private final InputFile file;
    private final long start;
    private final int recordBytes;
    private final int shareOffset;
    private final int shareBytes;
    private final long records;
    private final Encoding.Fixed encoding;
    private final int[] chunkShape;

    /**
     * @param start the offset of the first record
     * @param shareOffset the variable's offset within a record
     */
    RecordChunks(
            InputFile file,
            long start,
            int recordBytes,
            int shareOffset,
            long[] shape,
            Encoding.Fixed encoding) {
        this.file = file;
        this.start = start;
        this.recordBytes = recordBytes;
        this.shareOffset = shareOffset;
        this.records = shape[0];
        this.encoding = encoding;
        this.chunkShape = ContiguousChunks.spanning(shape);
        chunkShape[0] = Math.min(chunkShape[0], RUN_BYTES / recordBytes);
        this.shareBytes = Cells.packedStrides(chunkShape, encoding.storedWidth())[0];
    }

    @Override
    public int[] chunkShape() {
        return chunkShape.clone();
    }

    @Override
    public long extraBytes(long chunks) {
        return StoredChunk.Interleaved.extraBytes(chunks, (long) chunkShape[0] * recordBytes);
    }

    @Override
    public StoredChunk locate(long[] position) throws IOException {
        long first = position[0] * chunkShape[0];
        int count = (int) Math.min(chunkShape[0], records - first);
        long offset = start + first * recordBytes;
        // The last record may lack its padding.
        long length = Math.min((long) count * recordBytes, file.length() - offset);
        StoredChunk run =
                file.chunk(
                        offset, length, stored -> extract(Cells.of(stored, new int[] {1}), count));
        return run instanceof StoredChunk.Part part
                ? new StoredChunk.Interleaved(
                        new StoredChunk.Part(part.range(), RecordChunks::copyOfRecords),
                        all -> extract(all, count))
                : run;
    }

    private static Cells copyOfRecords(Bytes stored) {
        try (stored) {
            Bytes copy = Bytes.allocate(stored.length());
            stored.buffer().get(copy.array(), 0, stored.length());
            return Cells.of(copy, new int[] {1});
        }
    }

    private Cells extract(Cells all, int count) {
        Bytes shares = Bytes.allocate(count * shareBytes);
        for (int i = 0; i < count; i++) {
            System.arraycopy(
                    all.bytes(),
                    all.offset() + i * recordBytes + shareOffset,
                    shares.array(),
                    i * shareBytes,
                    shareBytes);
        }
        return encoding.decode(shares, chunkShape);
    }

    @Override
    public Cells fill() {
        throw new IllegalStateException("Every record is stored.");
    }
}
