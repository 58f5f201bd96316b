package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.row.RowEmitter;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;

/** Evaluates a formula on one dataset, once for each cell of a box's shadow on some dimensions. */
final class BoundFormula {

    private final Function<RowData, @Nullable Object> function;
    private final RowEmitter rows;
    private final BitSet axes = new BitSet();

    BoundFormula(
            Formula formula,
            Function<RowData, @Nullable Object> function,
            Grid grid,
            List<Placement> placements) {
        List<Column> columns = formula.columns().stream().map(grid::column).toList();
        this.function = function;
        this.rows = new RowEmitter(grid, columns, placements);
        columns.forEach(
                column ->
                        column.dimensions()
                                .forEach(
                                        dimension ->
                                                axes.set(grid.dimensions().indexOf(dimension))));
    }

    /** The dimensions along which its value may vary. */
    BitSet axes() {
        return axes;
    }

    /** The strides of what {@link #evaluate} returns: 0 along the other dimensions. */
    static int[] strides(Box box, BitSet along) {
        int[] strides = new int[box.rank()];
        int stride = 1;
        for (int axis = box.rank() - 1; axis >= 0; axis--) {
            if (along.get(axis)) {
                strides[axis] = stride;
                stride *= (int) box.axis(axis).size();
            }
        }
        return strides;
    }

    /**
     * @param along its own axes, and perhaps more
     */
    List<@Nullable Object> evaluate(Block block, BitSet along) throws IOException {
        Box box = block.box();
        Box shadow =
                box.map(
                        axis ->
                                along.get(axis)
                                        ? box.axis(axis)
                                        : IndexRanges.of(
                                                box.axis(axis).first(),
                                                box.axis(axis).first() + 1));
        Block cells = new Block(shadow, block.regions());
        Results results = new Results();
        while (rows.emit(cells, results.values.size(), Integer.MAX_VALUE, results) > 0) {
            // The last call, which emits nothing, lets go of the block.
        }
        return results.values;
    }

    private final class Results implements SourceOutput<RowData> {
        final List<@Nullable Object> values = new ArrayList<>();

        @Override
        public void collect(RowData row) {
            values.add(function.apply(row));
        }

        @Override
        public void collect(RowData row, long timestamp) {
            collect(row);
        }

        @Override
        public void emitWatermark(Watermark watermark) {}

        @Override
        public void markIdle() {}

        @Override
        public void markActive() {}
    }
}
