package io.chunkwise.ndarray.sink.spec;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.write.ArraySpec;
import io.chunkwise.ndarray.format.zarr.write.CellBuffer;
import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.StoreMetadata;
import io.chunkwise.ndarray.format.zarr.write.StoreSpec;
import io.chunkwise.ndarray.format.zarr.write.Tile;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * All that was decided about a sink when it was built.
 *
 * @param id tells this sink from any other, also in the same job
 * @param chunking the one asked for, or null to choose
 */
@Internal
public record SinkSpec(
        UUID id,
        Path path,
        RowType rowType,
        StoreSpec store,
        @Nullable Chunking chunking,
        boolean overwrite,
        SinkSizing sizing)
        implements Serializable {

    /** What a default chunk of the widest variable holds at most, before compression. */
    public static final long CHUNK_BYTES = 4 << 20;

    /** What errors and logs call the sink. */
    public String name() {
        return "The Zarr sink for " + path;
    }

    /** Names this sink in one job. It stays the same across that job's restarts. */
    public String run(JobID job) {
        return HexFormat.of()
                .toHexDigits(
                        UUID.nameUUIDFromBytes((job + "/" + id).getBytes(UTF_8))
                                .getMostSignificantBits());
    }

    public StoreFiles files() throws IOException {
        return StoreFiles.of(new Storage(), path);
    }

    /**
     * Reads what is at the path.
     *
     * @throws IOException if this sink cannot write there
     */
    public StoreMetadata inspect() throws IOException {
        StoreMetadata metadata = StoreMetadata.read(files(), store, overwrite);
        Extent extent = metadata.extent();
        if (extent != null && chunking != null && !extent.chunking().equals(chunking)) {
            throw new IOException(
                    path
                            + ": the store has "
                            + extent.chunking()
                            + ", but the table asks for "
                            + chunking
                            + ". INSERT OVERWRITE replaces it.");
        }
        return metadata;
    }

    public CellEncoder[] encoders(List<ArraySpec> arrays) {
        return arrays.stream()
                .map(array -> new CellEncoder(path, array, rowType))
                .toArray(CellEncoder[]::new);
    }

    /**
     * The most cells that a default chunk has, if one chunk of every variable must fit in the
     * bytes.
     */
    public long mostChunkCells(long bytes) {
        long widest =
                store.variables().stream().mapToLong(ArraySpec::cellBytes).max().orElseThrow();
        return Math.max(1, Math.min(CHUNK_BYTES / widest, bytes / store.cellBytes()));
    }

    /** The heap that one tile of every variable takes. Refuses tiles that this JVM cannot hold. */
    public long tileBytes(Chunking tiles) throws IOException {
        long bytes = Limits.product(tiles.tileCells(), store.cellBytes());
        long heap = Runtime.getRuntime().maxMemory();
        if (bytes > heap / 3) {
            throw new IOException(
                    path
                            + ": "
                            + tiles
                            + " take "
                            + (bytes >> 20)
                            + " MiB for all columns, which is more than a third of the heap of "
                            + (heap >> 20)
                            + " MiB. Make them smaller.");
        }
        return bytes;
    }

    /** Refuses strings that would make a chunk too large for the source to read. */
    public void requireReadable(Tile tile, int cells, Chunking tiles) throws IOException {
        long chunks = tiles.tileCells() / Chunking.unsharded(tiles.chunk()).tileCells();
        for (CellBuffer buffer : tile.buffers()) {
            if (buffer.spec().isText()
                    && buffer.heapBytes(0, cells) / chunks > Limits.MAX_UNSIZED_BYTES) {
                throw new IOException(
                        path
                                + ": the strings of '"
                                + buffer.spec().name()
                                + "' are too long for "
                                + tiles
                                + ": a chunk would take more than an eighth of the heap. Write a store with a smaller 'sink.chunks'.");
            }
        }
    }
}
