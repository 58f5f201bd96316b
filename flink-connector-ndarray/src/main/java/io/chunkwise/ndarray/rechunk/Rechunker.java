package io.chunkwise.ndarray.rechunk;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Limits;

import org.apache.flink.annotation.Internal;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Makes the tiles of one of the {@link TileGroups} from a source's cells. Groups share nothing, so
 * any number of workers can take them in any order. Thread-safe if the source is.
 */
@Internal
public final class Rechunker {

    private final CellSource source;
    private final List<CellKind> kinds;
    private final TileGroups groups;
    private final SpillFolder scratch;

    /** Receives a tile that is valid only during the call. */
    @FunctionalInterface
    public interface TileConsumer {
        /**
         * @param position in the grid of tiles
         * @param variables whole tiles in C order, which are blank beyond the grid's edge
         * @param blank whether the source gave none of the cells
         */
        void accept(long[] position, List<Cells> variables, boolean blank) throws IOException;
    }

    public Rechunker(
            CellSource source, List<CellKind> kinds, TileGroups groups, SpillFolder scratch) {
        this.source = source;
        this.kinds = kinds;
        this.groups = groups;
        this.scratch = scratch;
    }

    /**
     * The bytes of tiles that each worker may hold.
     *
     * @param budget the bytes for all workers together
     * @param inThisJvm how many of the workers may share this JVM's heap
     */
    public static long workerBytes(long budget, int workers, int inThisJvm) {
        return Math.max(1, Math.min(budget / workers, HeapShare.RECHUNKING.bytes() / inThisJvm));
    }

    /**
     * @param budget the calling worker's own budget
     */
    public void write(long group, ByteBudget budget, TileConsumer consumer)
            throws IOException, InterruptedException {
        Box positions = groups.tiles(group);
        int[] tileShape = groups.tileShape();
        if (groups.spills()) {
            try (SpilledTiles tiles =
                    new SpilledTiles(
                            positions, tileShape, kinds, new ExternalSort(budget, scratch))) {
                source.read(groups.cells(group), tiles::add);
                tiles.handOver(consumer);
            }
            return;
        }
        long bytes =
                Limits.product(
                        positions.size(),
                        Limits.product(IntStream.of(tileShape).asLongStream().toArray()),
                        kinds.stream().mapToLong(kind -> kind.type().heapBytes()).sum());
        ByteBudget.Lease lease = budget.reserve(bytes);
        try (lease;
                OpenTiles tiles = new OpenTiles(positions, tileShape, kinds)) {
            source.read(groups.cells(group), tiles::add);
            tiles.handOver(consumer);
        }
    }
}
