package io.chunkwise.ndarray.batch;

import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.row.ColumnReader;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * A dataset's column, decoded for the cells of the current batch. A column of an aligned dataset is
 * NULL for cells without a match. Cells are decoded by the <i>run</i>, which is a stretch of
 * consecutive cells along the batch's fastest axis.
 */
final class StoredColumn extends BatchColumn {
    private final BatchCursor cursor;
    private final ColumnReader reader;
    private final @Nullable FloatDecoder floatDecoder;
    private final @Nullable FloatCounter floatCounter;
    private final @Nullable FloatSums floatSums;
    private final int regionIndex;

    /**
     * For each of the column's dimensions, its axis in the dataset's grid. {@link #maps} has the
     * same order.
     */
    private final int[] gridAxes;

    private final IndexMap[] maps;

    /** The axes of the batch along which the column varies, in order. */
    private final int[] scanAxes;

    // The first cell of the run that is being decoded: in the dataset's grid, and in the batch.
    private final long[] start;
    private final int[] places;

    /** The runs along the fastest axis: for each its end, and its step in the dataset. */
    private int[] runs = new int[2];

    private @Nullable Region region;

    /** Whether the last batch that was decoded had a NULL. The next then mostly has one too. */
    private boolean hadNulls;

    /**
     * @param gridMaps one for each of the grid's dimensions
     * @param regionIndex which of a block's regions holds the column, or -1
     */
    StoredColumn(
            Grid grid,
            Column column,
            List<IndexMap> gridMaps,
            int regionIndex,
            BatchCursor cursor) {
        super(cursor.axes(scanAxes(grid, column, gridMaps)), column.type());
        this.cursor = cursor;
        this.reader = new ColumnReader(column, grid.dimensions(), grid.dataset().path());
        this.floatDecoder = FloatDecoder.of(column);
        boolean float32 = floatDecoder != null && floatDecoder.width == Float.BYTES;
        double fill = floatDecoder == null ? Double.NaN : floatDecoder.fill;
        this.floatCounter = float32 ? new FloatCounter(fill) : null;
        this.floatSums = float32 && Double.isNaN(fill) ? new FloatSums() : null;
        this.regionIndex = regionIndex;
        this.gridAxes = column.dimensions().stream().mapToInt(grid.dimensions()::indexOf).toArray();
        this.maps = IntStream.of(gridAxes).mapToObj(gridMaps::get).toArray(IndexMap[]::new);
        this.scanAxes = scanAxes(grid, column, gridMaps).toArray();
        this.start = new long[grid.dimensions().size()];
        this.places = new int[IntStream.of(scanAxes).max().orElse(-1) + 1];
    }

    private static IntStream scanAxes(Grid grid, Column column, List<IndexMap> gridMaps) {
        return column.dimensions().stream()
                .mapToInt(
                        dimension -> gridMaps.get(grid.dimensions().indexOf(dimension)).scanAxis())
                .filter(axis -> axis >= 0)
                .distinct()
                .sorted();
    }

    /** Makes the column read from this block. Null releases the previous block. */
    void view(@Nullable Block block) {
        region = block == null || regionIndex < 0 ? null : block.regions().get(regionIndex);
        if (region == null) {
            reader.forget();
        } else {
            reader.view(region);
        }
    }

    @Override
    public OptionalInt countBetween(double least, double most) {
        int position = floatCounter == null ? -1 : startOfOneRun(Float.BYTES);
        return floatCounter == null || position < 0
                ? OptionalInt.empty()
                : OptionalInt.of(
                        floatCounter.count(storedBytes(), position, axes().size(), least, most));
    }

    @Override
    public @Nullable Vector runSums(int runLength) {
        int position = floatSums == null || hadNulls ? -1 : startOfOneRun(Float.BYTES);
        return floatSums == null || position < 0
                ? null
                : floatSums.ofRuns(storedBytes(), position, axes().size() / runLength, runLength);
    }

    private byte[] storedBytes() {
        return requireNonNull(region).cells().bytes();
    }

    /** Where the batch starts in the region's bytes, or -1 unless its cells are adjacent there. */
    private int startOfOneRun(int width) {
        Region stored = requireNonNull(region);
        long position = stored.base();
        int adjacentStride = width;
        int laterAxis = Integer.MAX_VALUE;
        for (int dimension = maps.length - 1; dimension >= 0; dimension--) {
            int axis = maps[dimension].scanAxis();
            if (axis < 0 || axis >= laterAxis || maps[dimension].indexes() != null) {
                return -1;
            }
            int length = cursor.length(axis);
            long first = cursor.index(axis, 0);
            int stride = stored.cells().stride(dimension);
            if (length > 1
                    && (stride != adjacentStride
                            || cursor.index(axis, length - 1) != first + length - 1)) {
                return -1;
            }
            position += first * stride;
            adjacentStride *= length;
            laterAxis = axis;
        }
        return (int) position;
    }

    @Override
    protected Vector compute(Vector into) {
        int position = floatDecoder == null ? -1 : startOfOneRun(floatDecoder.width);
        if (floatDecoder != null && position >= 0) {
            floatDecoder.decode(storedBytes(), position, floatDecoder.width, into, 0, into.size);
            hadNulls = into.flagged;
            return into;
        }
        int fastest = scanAxes.length - 1;
        while (fastest >= 0 && cursor.length(scanAxes[fastest]) == 1) {
            fastest--;
        }
        int axis = fastest < 0 ? -1 : scanAxes[fastest];
        int length = axis < 0 ? 1 : cursor.length(axis);
        int dimension = onlyDimensionAlong(axis);
        int runCount = findRuns(dimension, length);
        Arrays.fill(places, 0);
        try {
            for (int line = 0; line < into.size; line += length) {
                for (int run = 0, from = 0; run < runCount; from = runs[2 * run++]) {
                    if (axis >= 0) {
                        places[axis] = from;
                    }
                    decode(dimension, runs[2 * run + 1], into, line + from, runs[2 * run] - from);
                }
                for (int i = fastest - 1;
                        i >= 0 && ++places[scanAxes[i]] == cursor.length(scanAxes[i]);
                        i--) {
                    places[scanAxes[i]] = 0;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return into;
    }

    /** Which of the column's dimensions follows an axis; -1 unless exactly one does. */
    private int onlyDimensionAlong(int axis) {
        int found = -1;
        for (int i = 0; axis >= 0 && i < maps.length; i++) {
            if (maps[i].scanAxis() == axis) {
                if (found >= 0) {
                    return -1;
                }
                found = i;
            }
        }
        return found;
    }

    /** Cuts a line of the batch into runs that go through the dataset in steps of 1 or -1. */
    private int findRuns(int dimension, int length) {
        runs = runs.length < 2 * length ? new int[2 * length] : runs;
        int count = 0;
        for (int from = 0, end; from < length; from = end) {
            end = from + 1;
            int step = 1;
            if (dimension >= 0) {
                IndexMap map = maps[dimension];
                long first = map.at(cursor, from);
                step = end < length && map.at(cursor, end) == first - 1 ? -1 : 1;
                end =
                        map.indexes() == null && map.at(cursor, length - 1) - first == length - end
                                ? length
                                : end;
                while (first != IndexMap.NO_MATCH
                        && end < length
                        && map.at(cursor, end) != IndexMap.NO_MATCH
                        && map.at(cursor, end) == first + (long) step * (end - from)) {
                    end++;
                }
            }
            runs[2 * count] = end;
            runs[2 * count++ + 1] = step;
        }
        return count;
    }

    private void decode(int dimension, int step, Vector into, int at, int length)
            throws IOException {
        for (int i = 0; i < maps.length; i++) {
            start[gridAxes[i]] =
                    maps[i].at(cursor, maps[i].scanAxis() < 0 ? 0 : places[maps[i].scanAxis()]);
            if (start[gridAxes[i]] == IndexMap.NO_MATCH) {
                Arrays.fill(into.writableFlags(), at, at + length, Vector.NULL);
                return;
            }
        }
        if (floatDecoder != null) {
            Cells cells = requireNonNull(region).cells();
            long position = region.base();
            for (int i = 0; i < gridAxes.length; i++) {
                position += start[gridAxes[i]] * cells.stride(i);
            }
            floatDecoder.decode(
                    cells.bytes(),
                    (int) position,
                    dimension < 0 ? 0 : step * cells.stride(dimension),
                    into,
                    at,
                    length);
            return;
        }
        int axis = dimension < 0 ? -1 : gridAxes[dimension];
        if (step < 0) {
            start[axis] -= length - 1;
        }
        for (int done = 0; done < length; done += ColumnReader.RUN) {
            int count = Math.min(ColumnReader.RUN, length - done);
            boolean varies = reader.read(start, axis, count) == count;
            copy(
                    reader.values(),
                    varies ? 1 : 0,
                    into,
                    step < 0 ? at + length - 1 - done : at + done,
                    step,
                    count);
            if (axis >= 0) {
                start[axis] += count;
            }
        }
    }

    private static void copy(Values from, int fromStep, Vector into, int at, int step, int count) {
        switch (into.kind) {
            case LONGS -> {
                for (int i = 0; i < count; i++) {
                    into.longs[at + i * step] = from.longs[i * fromStep];
                }
            }
            case DOUBLES -> {
                for (int i = 0; i < count; i++) {
                    into.doubles[at + i * step] = from.doubles[i * fromStep];
                }
            }
            case OBJECTS -> {
                for (int i = 0; i < count; i++) {
                    into.objects[at + i * step] = from.objects[i * fromStep];
                }
            }
        }
        if (into.type.is(LogicalTypeRoot.BOOLEAN)) {
            // A stored boolean may be any byte.
            for (int i = 0; i < count; i++) {
                into.longs[at + i * step] = from.longs[i * fromStep] == 0 ? 0 : 1;
            }
        }
        for (int i = 0; i < count; i++) {
            if (from.nulls[i * fromStep]) {
                into.writableFlags()[at + i * step] = Vector.NULL;
            }
        }
    }
}
