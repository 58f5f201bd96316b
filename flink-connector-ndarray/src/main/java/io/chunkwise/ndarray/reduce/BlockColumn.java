package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.row.ColumnReader;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.table.types.logical.LogicalTypeFamily;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

import static java.util.Objects.requireNonNull;

/** A column of the current block: decoded a run at a time, or as stored where kernels allow. */
final class BlockColumn {

    final boolean floating;

    /** Null unless a kernel can work on the stored bytes. */
    final @Nullable StoredNumbers stored;

    private final ColumnReader reader;
    private final int regionIndex;
    private final int[] gridAxes;
    private final int width;
    private final long[] strides;
    private @Nullable Region region;
    private @Nullable Values repeated;

    BlockColumn(Grid grid, Column column, List<Placement> placements) {
        this.floating = column.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC);
        this.stored = StoredNumbers.of(column);
        this.reader = new ColumnReader(column, grid.dimensions(), grid.dataset().path());
        this.regionIndex = column.placement(grid.dimensions()).map(placements::indexOf).orElse(-1);
        this.gridAxes = column.dimensions().stream().mapToInt(grid.dimensions()::indexOf).toArray();
        this.width = regionIndex < 0 ? 0 : placements.get(regionIndex).variable().type().width();
        this.strides = new long[grid.dimensions().size()];
    }

    void view(@Nullable Block block) {
        region = block == null || regionIndex < 0 ? null : block.regions().get(regionIndex);
        if (region == null) {
            reader.forget();
            return;
        }
        reader.view(region);
        for (int axis = 0; axis < gridAxes.length; axis++) {
            strides[gridAxes[axis]] = region.cells().stride(axis);
        }
    }

    /** Whether the run's stored cells follow each other in {@link #bytes}. */
    boolean isContiguous(Run run) {
        return run.axis >= 0 && strides[run.axis] == width;
    }

    byte[] bytes() {
        return requireNonNull(region).cells().bytes();
    }

    int position(Run run) {
        long position = requireNonNull(region).base();
        for (int axis : gridAxes) {
            position += run.index[axis] * strides[axis];
        }
        return (int) position;
    }

    /** The bytes from one of the run's layers to the next. */
    int layerStride(Run run) {
        return run.layers == 1 ? 0 : (int) strides[run.layerAxis];
    }

    /** A value for each of the run's cells. Only nulls and numbers are filled in. */
    Values decode(Run run) throws IOException {
        Values values = reader.values();
        if (reader.read(run.index, run.axis, run.length) == run.length) {
            return values;
        }
        if (repeated == null) {
            repeated = new Values(ColumnReader.RUN);
        }
        Arrays.fill(repeated.nulls, 0, run.length, values.nulls[0]);
        Arrays.fill(repeated.longs, 0, run.length, values.longs[0]);
        Arrays.fill(repeated.doubles, 0, run.length, values.doubles[0]);
        return repeated;
    }
}
