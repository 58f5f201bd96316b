package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * All that was decided about a sink when its job was planned.
 *
 * @param path the folder of the group that it writes
 * @param groupLevels how many folders of that path the option {@code group} gave
 * @param store how a new store would hold the table, until the sink is {@link #fitted}
 * @param lastCommitAtPlanning the store's last commit when the sink was fitted
 */
@Internal
public record SinkSpec(
        Path path,
        int groupLevels,
        RowType rowType,
        StoreSpec store,
        UserChoices requested,
        boolean overwrite,
        SinkSizing sizing,
        EnclosingGroups enclosing,
        long lastCommitAtPlanning)
        implements Serializable {

    /** What a default chunk of the widest variable holds at most, before compression. */
    public static final long CHUNK_BYTES = 4 << 20;

    private static final Pattern OTHER_FORMAT =
            Pattern.compile("(?is).*\\.(nc4?|cdf|h5|hdf5|tiff?|gri?b2?|png|parquet|arrow|csv)");

    /**
     * The settings that the user chose, which an existing store must therefore have.
     *
     * @param version whether the user chose the version of Zarr
     * @param fills the columns with a fill value of their own
     * @param chunkLengths by dimension, if the user chose some and not all
     * @param descending the keys whose coordinates fall, in a new store
     * @param metadata what a new store takes over from the query's tables
     */
    public record UserChoices(
            boolean version,
            Set<String> fills,
            @Nullable Chunking chunking,
            Map<String, Integer> chunkLengths,
            Set<String> descending,
            SourceMetadata metadata)
            implements Serializable {}

    /**
     * What is at the path.
     *
     * @param layout the layout of the cells that are kept and added to, or null if there are none
     */
    public record Target(StoreMetadata metadata, @Nullable StoreLayout layout) {

        /** The length of the first dimension, or 0 if no cells are kept. */
        public long length() {
            return layout == null ? 0 : layout.extent().length();
        }
    }

    /** A sink as it is declared. */
    public SinkSpec(
            Path path,
            int groupLevels,
            RowType rowType,
            StoreSpec store,
            UserChoices requested,
            boolean overwrite,
            SinkSizing sizing) {
        this(
                path,
                groupLevels,
                rowType,
                store,
                requested,
                overwrite,
                sizing,
                EnclosingGroups.NONE,
                0);
    }

    /** What errors and logs call the sink. */
    public String name() {
        return "The Zarr sink for " + path;
    }

    public ZarrLog log() throws IOException {
        return new GroupLog(path, enclosing, store.version(), rowType.getFieldNames());
    }

    /**
     * This sink with the types and codecs of the store that it adds to, if there is one.
     *
     * @throws IOException if it cannot write at its path
     */
    public SinkSpec fitted() throws IOException {
        requireZarrName();
        EnclosingGroups around = EnclosingGroups.find(path, groupLevels);
        StoreMetadata metadata = readMetadata();
        StoreLayout layout = StoreFit.of(this, metadata);
        StoreSpec fitted = layout == null ? store : layout.spec();
        if (around.version() != 0 && around.version() != fitted.version()) {
            boolean sharded = requested.chunking() != null && requested.chunking().isSharded();
            if (layout == null && !requested.version() && !sharded) {
                fitted = store.inVersion(around.version());
            } else if (groupLevels > 0 || EnclosingGroups.versionAt(path) == around.version()) {
                throw new IOException(
                        path
                                + ": a group of a Zarr "
                                + around.version()
                                + " store cannot be written as Zarr "
                                + fitted.version());
            } else {
                around = EnclosingGroups.NONE;
            }
        }
        if (layout == null) {
            fitted =
                    requested.metadata().addTo(fitted, rowType, requested.fills()).shuffledIfGrid();
        }
        return new SinkSpec(
                path,
                groupLevels,
                rowType,
                fitted,
                requested,
                overwrite,
                sizing,
                around,
                metadata.commitNumber());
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
        // The sink picked an empty store's chunks before it saw a row, so it picks them again.
        boolean placeholder =
                layout.extent().length() == 0
                        && metadata.commitNumber() > 0
                        && store.arrays().stream()
                                .allMatch(
                                        array ->
                                                array.isStandard(store.version())
                                                        || array.equals(
                                                                array.inVersion(store.version())
                                                                        .shuffled()));
        return new Target(metadata, placeholder ? null : layout);
    }

    /** The layout of a store that has no cells yet. */
    public StoreLayout newLayout(Extent extent) {
        return new StoreLayout(path, store, extent, Map.of());
    }

    /** All variables as one set with this chunking. */
    public TileSet tiles(Chunking chunking) {
        return new TileSet(path, store.variables(), chunking);
    }

    public CellEncoder[] encoders(List<ArraySpec> arrays) {
        return arrays.stream()
                .map(array -> new CellEncoder(path, array, rowType))
                .toArray(CellEncoder[]::new);
    }

    /**
     * The most cells that a default chunk may have, if one chunk of every variable must fit in the
     * given bytes together.
     */
    public long mostChunkCells(long bytes) {
        long widest =
                store.variables().stream().mapToLong(ArraySpec::cellBytes).max().orElseThrow();
        return Math.max(1, Math.min(CHUNK_BYTES / widest, bytes / store.cellBytes()));
    }

    /**
     * Refuses a path with another format's extension, such as {@code .nc}, unless a Zarr store is
     * there already.
     */
    private void requireZarrName() throws IOException {
        Path root = path;
        for (int level = 0; level < groupLevels; level++) {
            root = root.getParent();
        }
        if (OTHER_FORMAT.matcher(root.getName()).matches()
                && EnclosingGroups.versionAt(root) == 0) {
            throw new IOException(
                    root
                            + ": the sink writes Zarr, and this is the name of another format. End the path in .zarr, or write the file with ./chunkwise query --output");
        }
    }

    private StoreMetadata readMetadata() throws IOException {
        return StoreMetadata.read(
                StoreFiles.of(new Storage(), path),
                rowType.getFieldNames(),
                overwrite,
                groupLevels == 0);
    }
}
