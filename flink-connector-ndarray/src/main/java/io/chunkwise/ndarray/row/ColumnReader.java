package io.chunkwise.ndarray.row;

import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * Decodes one column from block after block, a run at a time. A run here is a series of consecutive
 * cells along one dimension. Used by one thread.
 */
@Internal
public final class ColumnReader {

    /** The most cells in a run. */
    public static final int RUN = 1024;

    /** The attribute by which a variable says that an array of only missing elements is NULL. */
    public static final String NULL_ARRAYS = "chunkwise_null_arrays";

    final Values values = new Values(RUN);

    /** And-ed with a row's index in the run: 0 makes every row see the first value. */
    int indexMask;

    private final Column column;
    private final Path dataset;
    private final Conversion conversion;
    private final boolean nullArrays;
    private final int[] gridAxes;

    /** How far the position moves with each of the grid's dimensions. */
    private final long[] strides;

    private @Nullable Cells cells;
    private @Nullable Values elements;
    private long base;
    private long decodedPosition;
    private long decodedStride;
    private int decodedCount;

    public ColumnReader(Column column, List<Dimension> grid, Path dataset) {
        this.column = column;
        this.dataset = dataset;
        this.conversion = new Conversion(column);
        this.nullArrays =
                column.type().isNullable()
                        && column.origin() instanceof Origin.Stored stored
                        && Boolean.TRUE.equals(
                                stored.field().variable().attributes().get(NULL_ARRAYS));
        this.gridAxes = column.dimensions().stream().mapToInt(grid::indexOf).toArray();
        this.strides = new long[grid.size()];
        if (column.origin() instanceof Origin.Index) {
            strides[gridAxes[0]] = 1;
        }
    }

    /** The values of the last run read. */
    public Values values() {
        return values;
    }

    /** Reads a stored column from this region from now on. */
    public void view(Region region) {
        Cells viewed = region.cells();
        for (int axis = 0; axis < gridAxes.length; axis++) {
            strides[gridAxes[axis]] = viewed.stride(axis);
        }
        cells = viewed;
        base = region.base();
        decodedCount = 0;
    }

    /** Lets go of the region, whose bytes are about to be credited back to the byte budget. */
    public void forget() {
        cells = null;
    }

    /**
     * Decodes the cells from a start along one dimension. A column that does not vary along it is
     * decoded once, and cells that the last run already decoded are not decoded again.
     *
     * @param axis -1 if the run is one cell
     * @return how many values there are: 1 if they are all the same
     */
    public int read(long[] start, int axis, int length) throws IOException {
        long position = base;
        for (int gridAxis : gridAxes) {
            position += start[gridAxis] * strides[gridAxis];
        }
        long stride = axis < 0 ? 0 : strides[axis];
        int count = stride == 0 ? 1 : length;
        indexMask = stride == 0 ? 0 : -1;
        if (position != decodedPosition || stride != decodedStride || count > decodedCount) {
            try {
                if (column.isArray()) {
                    decodeArrays(position, stride, count);
                } else {
                    decode(position, stride, count, values);
                }
            } catch (UnfitValueException e) {
                throw new IOException(
                        dataset + ": column '" + column.name() + "': " + e.getMessage(), e);
            }
            decodedPosition = position;
            decodedStride = stride;
            decodedCount = count;
        }
        return count;
    }

    private void decode(long position, long stride, int count, Values into) {
        if (column.origin() instanceof Origin.Stored stored) {
            stored.field().read(requireNonNull(cells), (int) position, (int) stride, count, into);
            TimePart part = stored.part();
            for (int i = 0; part != null && i < count; i++) {
                into.longs[i] =
                        into.nulls[i] ? 0 : part.of(into.longs[i], stored.field().calendar());
                if (part == TimePart.SEASON) {
                    into.objects[i] = TimePart.seasonName(into.longs[i]);
                }
            }
        } else if (column.origin() instanceof Origin.Constant constant) {
            into.nulls[0] = constant.text() == null;
            into.objects[0] = constant.text();
            if (constant.kind() == ValueKind.INTEGER) {
                into.longs[0] = parseLong(requireNonNull(constant.text()));
            }
        } else {
            for (int i = 0; i < count; i++) {
                into.longs[i] = position + i * stride;
            }
        }
        conversion.apply(into, count);
    }

    private void decodeArrays(long position, long stride, int count) {
        int length = (int) column.arrayLength();
        if (elements == null) {
            elements = new Values(length);
        }
        int elementStride = requireNonNull(cells).stride(gridAxes.length);
        for (int i = 0; i < count; i++) {
            decode(position + i * stride, elementStride, length, elements);
            values.objects[i] = ArrayValues.of(elements, column.valueType());
            values.nulls[i] = nullArrays && allMissing(elements);
        }
    }

    private static long parseLong(String text) {
        try {
            return Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new UnfitValueException("'" + text + "' is not an integer");
        }
    }

    private static boolean allMissing(Values elements) {
        for (boolean missing : elements.nulls) {
            if (!missing) {
                return false;
            }
        }
        return true;
    }
}
