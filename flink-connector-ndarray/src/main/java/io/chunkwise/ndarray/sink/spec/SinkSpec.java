package io.chunkwise.ndarray.sink.spec;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.ndarray.format.zarr.commit.ConcurrentWriterException;
import io.chunkwise.ndarray.format.zarr.commit.StoreFiles;
import io.chunkwise.ndarray.format.zarr.write.ArraySpec;
import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.StoreLayout;
import io.chunkwise.ndarray.format.zarr.write.StoreMetadata;
import io.chunkwise.ndarray.format.zarr.write.StoreSpec;
import io.chunkwise.ndarray.format.zarr.write.TileSet;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.JobID;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * All that was decided about a sink when its job was planned.
 *
 * @param id tells this sink from any other, also in the same job
 * @param store how a new store would hold the table, until the sink is {@link #fitted}
 */
@Internal
public record SinkSpec(
        UUID id,
        Path path,
        RowType rowType,
        StoreSpec store,
        Asked asked,
        boolean overwrite,
        SinkSizing sizing)
        implements Serializable {

    /** What a default chunk of the widest variable holds at most, before compression. */
    public static final long CHUNK_BYTES = 4 << 20;

    /**
     * What the user chose, and an existing store must therefore have.
     *
     * @param fills the columns with a fill value of their own
     */
    public record Asked(boolean version, Set<String> fills, @Nullable Chunking chunking)
            implements Serializable {}

    /**
     * What is at the path.
     *
     * @param layout that of the cells to be kept and added to, or null if there are none
     */
    public record Target(StoreMetadata metadata, @Nullable StoreLayout layout) {

        /** That of the first dimension. */
        public long length() {
            return layout == null ? 0 : layout.extent().length();
        }
    }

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
     * This sink with the types and codecs of the store that it adds to, if there is one.
     *
     * @throws IOException if it cannot write at its path
     */
    public SinkSpec fitted() throws IOException {
        StoreLayout layout = StoreFit.of(this, readMetadata());
        return layout == null
                ? this
                : new SinkSpec(id, path, rowType, layout.spec(), asked, overwrite, sizing);
    }

    /**
     * Reads what is at the path.
     *
     * @throws IOException if this sink cannot write there
     */
    public Target inspect() throws IOException {
        StoreMetadata metadata = readMetadata();
        StoreLayout layout = StoreFit.of(this, metadata);
        if (layout == null) {
            return new Target(metadata, null);
        }
        if (!layout.spec().equals(store)) {
            throw new ConcurrentWriterException(path);
        }
        // Chunks that the sink chose for no rows fit none.
        boolean placeholder =
                layout.extent().length() == 0
                        && metadata.commitNumber() > 0
                        && store.arrays().stream()
                                .allMatch(array -> array.isStandard(store.version()));
        return new Target(metadata, placeholder ? null : layout);
    }

    /** The layout of a store that has no cells yet. */
    public StoreLayout newLayout(Extent extent) {
        return new StoreLayout(path, store, extent, Map.of());
    }

    /** All variables, cut alike. */
    public TileSet tiles(Chunking chunking) {
        return new TileSet(path, store.variables(), chunking);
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

    private StoreMetadata readMetadata() throws IOException {
        return StoreMetadata.read(files(), rowType.getFieldNames(), overwrite);
    }
}
