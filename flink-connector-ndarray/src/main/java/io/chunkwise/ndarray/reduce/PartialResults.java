package io.chunkwise.ndarray.reduce;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What one reader has reduced and not yet emitted, across blocks and datasets. Used by one thread.
 */
@Internal
public final class PartialResults implements AutoCloseable {

    private static final long FEWEST_GROUPS = 64;
    private static final long MOST_GROUPS = 1 << 18;

    private final Reduction reduction;
    private final ClassLoader loader;
    private final long allowance;
    private final ByteBudget.Lease lease;
    private final Map<Formula, Function<RowData, @Nullable Object>> functions = new HashMap<>();
    private final Map<List<Tile.Side>, Tile> tiles = new LinkedHashMap<>();
    private long bytes;

    /** Takes up to about half of the budget, and less where several readers share a small heap. */
    public PartialResults(Reduction reduction, ByteBudget budget, ClassLoader loader) {
        this.reduction = reduction;
        this.loader = loader;
        this.allowance = Math.min(budget.size() / 2, Runtime.getRuntime().maxMemory() / 32);
        this.lease = budget.reserve(0);
    }

    /** A reducer of one dataset's blocks into these results. It may be made on any thread. */
    public BlockReducer reducer(Grid grid, List<Placement> placements) {
        return new BlockReducer(this, () -> new BoundColumns(grid, placements, functions, loader));
    }

    public boolean isFull() {
        return bytes > allowance;
    }

    /** Emits every partial row, and starts afresh. */
    public void flush(SourceOutput<RowData> output) {
        GenericRowData row = new GenericRowData(reduction.partialType().getFieldCount());
        tiles.values().forEach(tile -> tile.emit(reduction.keys().size(), row, output));
        tiles.clear();
        bytes = 0;
        lease.resize(0);
    }

    @Override
    public void close() {
        lease.close();
    }

    Reduction reduction() {
        return reduction;
    }

    /** Bounds one tile, and the values of formulas that are held at once. */
    long mostGroups() {
        return Math.max(
                FEWEST_GROUPS,
                Math.min(MOST_GROUPS, allowance / 4 / Tile.bytesPerGroup(reduction)));
    }

    Tile tile(List<Tile.Side> sides) {
        return tiles.computeIfAbsent(
                sides,
                absent -> {
                    Tile tile = new Tile(sides, reduction);
                    bytes += tile.bytes(reduction);
                    lease.resize(bytes);
                    return tile;
                });
    }
}
