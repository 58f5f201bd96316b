package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One dataset's columns, as the parts of a reduction read them from block after block. */
final class BoundColumns {

    final Grid grid;
    final List<Placement> placements;

    private final Map<Formula, Function<RowData, @Nullable Object>> functions;
    private final ClassLoader loader;
    private final Map<String, BlockColumn> columns = new HashMap<>();
    private final BitSet formulaAxes = new BitSet();

    /**
     * @param functions those that the reader has instantiated so far
     */
    BoundColumns(
            Grid grid,
            List<Placement> placements,
            Map<Formula, Function<RowData, @Nullable Object>> functions,
            ClassLoader loader) {
        this.grid = grid;
        this.placements = placements;
        this.functions = functions;
        this.loader = loader;
    }

    /** Shared, so that a run is decoded once for a filter and a measure. */
    BlockColumn column(String name) {
        return columns.computeIfAbsent(
                name, absent -> new BlockColumn(grid, grid.column(name), placements));
    }

    BoundFormula formula(Formula formula) {
        BoundFormula bound =
                new BoundFormula(
                        formula,
                        functions.computeIfAbsent(formula, absent -> formula.instantiate(loader)),
                        grid,
                        placements);
        formulaAxes.or(bound.axes());
        return bound;
    }

    /** The dimensions along which some formula has a value for each index. */
    BitSet formulaAxes() {
        return formulaAxes;
    }

    /** Null lets go of the last block. */
    void view(@Nullable Block block) {
        columns.values().forEach(column -> column.view(block));
    }
}
