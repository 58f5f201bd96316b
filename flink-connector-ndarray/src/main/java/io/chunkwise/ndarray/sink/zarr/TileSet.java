package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.Staging;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.ndarray.format.zarr.commit.ZarrLog;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Variables that have the same dimensions and are cut alike, so that a {@link Tile} holds them all.
 * A tile is one file of each, or a few if a cell's elements are spread over several.
 *
 * @param store what errors call the store
 * @param chunking in the order of the table's dimensions, with 1 for a dimension that the variables
 *     lack
 */
@Internal
public record TileSet(Path store, List<ArraySpec> variables, Chunking chunking) {

    /** Whether the variables have one of the table's dimensions. */
    public boolean spans(int axis) {
        return variables.get(0).coding().axes().contains(axis);
    }

    /** Whether a tile that is not written reads as missing cells. */
    public boolean canOmitTiles() {
        return variables.stream()
                .allMatch(variable -> variable.coding().background().equals(variable.fill()));
    }

    public int cells() {
        return Math.toIntExact(chunking.tileCells());
    }

    /** The heap that a tile takes beside its strings. */
    public long tileBytes() {
        return Limits.product(
                chunking.tileCells(), variables.stream().mapToLong(ArraySpec::cellBytes).sum());
    }

    /** Refuses tiles that this JVM cannot hold. */
    public void requireHeap() throws IOException {
        long bytes = tileBytes();
        long heap = HeapShare.wholeHeap();
        if (bytes > HeapShare.LARGEST_TILE.limit(Limits.MAX_CHUNK_BYTES)) {
            throw new IOException(
                    store
                            + ": "
                            + chunking
                            + " take "
                            + (bytes >> 20)
                            + " MiB for all columns, which is more than 1 GiB or a third of the heap of "
                            + (heap >> 20)
                            + " MiB. Make them smaller.");
        }
    }

    /**
     * Refuses strings before they exhaust the heap, or make a chunk that the source would not read.
     * Call it whenever a tile has grown.
     */
    public void requireRoom(Tile tile) throws IOException {
        CellBuffer widest =
                Collections.max(tile.buffers(), Comparator.comparingLong(CellBuffer::textBytes));
        if (widest.textBytes() > Limits.MAX_UNSIZED_BYTES
                || tile.textBytes() > 2L * Limits.MAX_UNSIZED_BYTES) {
            throw new IOException(
                    store
                            + ": the strings of '"
                            + widest.spec().name()
                            + "' are too long for "
                            + chunking
                            + ": one file of them may take an eighth of the heap, and one of every column a quarter. Give the job more heap, or write a store with a smaller 'sink.chunks'.");
        }
    }

    /** Allocates a tile whose cells have arbitrary content. */
    public Tile allocate() throws IOException {
        requireHeap();
        return Tile.allocate(variables, cells());
    }

    /** The keys of the files of the tile at a position in the grid of tiles. */
    public List<String> keys(long... position) {
        return variables.stream()
                .flatMap(variable -> new TileFormat(variable, chunking).keys(position).stream())
                .toList();
    }

    /** Stages a tile's files, and returns their names in the order of {@link #keys}. */
    public List<String> stage(Tile tile, Staging staging) throws IOException {
        List<String> names = new ArrayList<>();
        for (CellBuffer buffer : tile.buffers()) {
            TileFormat format = new TileFormat(buffer.spec(), chunking);
            for (int i = 0; i < format.files(); i++) {
                int file = i;
                names.add(staging.add(out -> format.write(buffer, file, out)));
            }
        }
        return names;
    }

    /** A view of whole tiles of the variables, each in C order. */
    public Tile view(List<Cells> cells) {
        return new Tile(
                IntStream.range(0, variables.size())
                        .mapToObj(i -> CellBuffer.viewOf(variables.get(i), cells(), cells.get(i)))
                        .toList());
    }

    /** Stages the tile at a position, and returns the staged file for each key. */
    public Map<String, String> stage(long[] position, Tile tile, Staging staging)
            throws IOException {
        requireRoom(tile);
        Iterator<String> staged = stage(tile, staging).iterator();
        Map<String, String> files = new LinkedHashMap<>();
        keys(position).forEach(key -> files.put(key, staged.next()));
        return files;
    }

    /** The tile at a position in the store. */
    public Tile load(ZarrLog log, long... position) throws IOException {
        return load(log, keys(position), /* required= */ false);
    }

    /** A tile that {@link #stage} wrote. */
    public Tile loadStaged(ZarrLog log, List<String> names) throws IOException {
        return load(log, names.stream().map(log::staged).toList(), /* required= */ true);
    }

    private Tile load(ZarrLog log, List<String> keys, boolean required) throws IOException {
        Tile tile = allocate();
        Iterator<String> key = keys.iterator();
        for (CellBuffer buffer : tile.buffers()) {
            TileFormat format = new TileFormat(buffer.spec(), chunking);
            buffer.fill(0, cells(), buffer.spec().coding().background());
            for (int i = 0; i < format.files(); i++) {
                String name = key.next();
                StoreFiles files = log.store();
                if (!format.read(files.storage(), files.path(name), i, buffer)) {
                    if (required) {
                        throw Staging.gone(files.path(name));
                    }
                    String spare = log.spareOf(name);
                    if (spare != null
                            && !format.read(files.storage(), files.path(spare), i, buffer)) {
                        throw new ConcurrentWriterException(store);
                    }
                }
            }
            buffer.weighTexts(cells());
            requireRoom(tile);
        }
        return tile;
    }
}
