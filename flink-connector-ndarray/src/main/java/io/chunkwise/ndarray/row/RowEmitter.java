package io.chunkwise.ndarray.row;

import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** Emits the cells of block after block as rows. Used by one thread. */
@Internal
public final class RowEmitter {

    /** Rows with arrays go out fewer at a time, so that a call's bytes stay small. */
    private static final int ELEMENTS_PER_CALL = 16 << 10;

    private final ColumnReader[] columns;
    private final int[] regionOfColumn;
    private final CellRow row;
    private final int rowsPerCall;

    private @Nullable Block currentBlock;

    /**
     * @param placements the placement of each of a block's regions, in the same order
     */
    public RowEmitter(Grid grid, List<Column> produced, List<Placement> placements) {
        this.columns =
                produced.stream()
                        .map(
                                column ->
                                        new ColumnReader(
                                                column, grid.dimensions(), grid.dataset().path()))
                        .toArray(ColumnReader[]::new);
        this.regionOfColumn =
                produced.stream()
                        .mapToInt(
                                column ->
                                        column.placement(grid.dimensions())
                                                .map(placements::indexOf)
                                                .orElse(-1))
                        .toArray();
        this.row = new CellRow(columns);
        long elements =
                produced.stream().filter(Column::isArray).mapToLong(Column::arrayLength).sum();
        this.rowsPerCall = (int) Math.max(1, ELEMENTS_PER_CALL / Math.max(1, elements));
    }

    /**
     * Emits up to {@code most} of the block's rows after the first {@code done}. Returns how many
     * it emitted, which is 0 at the block's end.
     */
    public int emit(Block block, long done, int most, SourceOutput<RowData> output)
            throws IOException {
        Box box = block.box();
        int wanted = (int) Math.min(Math.min(most, rowsPerCall), box.size() - done);
        view(wanted == 0 ? null : block);
        // Dimensions after this one have a single index, so its cells are consecutive rows.
        int axis = box.rank() - 1;
        while (axis >= 0 && box.axis(axis).size() == 1) {
            axis--;
        }
        int emitted = 0;
        while (emitted < wanted) {
            long ordinal = done + emitted;
            long ahead = axis < 0 ? 1 : box.axis(axis).runFrom(ordinal % box.axis(axis).size());
            int length = (int) Math.min(ahead, Math.min(wanted, ColumnReader.RUN));
            if (emitted + length > wanted) {
                // Leave the whole run to the next call, so that a column that repeats in every run
                // is not decoded again.
                break;
            }
            long[] start = box.get(ordinal);
            for (ColumnReader column : columns) {
                column.read(start, axis, length);
            }
            emitRun(length, output);
            emitted += length;
        }
        return emitted;
    }

    private void emitRun(int length, SourceOutput<RowData> output) {
        for (int i = 0; i < length; i++) {
            row.moveTo(i);
            output.collect(row);
        }
    }

    @SuppressWarnings("ReferenceEquality") // Whether this very memory is viewed already.
    private void view(@Nullable Block block) {
        if (block == currentBlock) {
            return;
        }
        currentBlock = block;
        for (int i = 0; i < columns.length; i++) {
            if (block == null) {
                columns[i].forget();
            } else if (regionOfColumn[i] >= 0) {
                columns[i].view(block.regions().get(regionOfColumn[i]));
            }
        }
    }
}
