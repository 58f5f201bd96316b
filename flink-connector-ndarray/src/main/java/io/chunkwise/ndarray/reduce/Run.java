package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.row.ColumnReader;

/** A cursor over a box's cells, a run of neighbours along its fastest dimension at a time. */
final class Run {

    static final int MOST_LAYERS = 4;

    /** The grid's indexes of the run's first cell. */
    final long[] index;

    /** The same, counted within the box. */
    final int[] ordinal;

    /** Along which the run goes; -1 if the box is one cell. */
    final int axis;

    /** Along which neighbouring runs are taken together; -1 to take each alone. */
    final int layerAxis;

    int length;
    int layers = 1;

    private final Box box;

    Run(Box box) {
        this(box, -1);
    }

    Run(Box box, int layerAxis) {
        this.box = box;
        this.layerAxis = layerAxis;
        this.index = box.get(0);
        this.ordinal = new int[box.rank()];
        int fastest = box.rank() - 1;
        while (fastest >= 0 && box.axis(fastest).size() == 1) {
            fastest--;
        }
        this.axis = fastest;
        measure();
    }

    /** Moves on, unless this run was the last. */
    boolean advance() {
        int step = length;
        for (int moving = axis; moving >= 0; moving--) {
            IndexRanges indexes = box.axis(moving);
            ordinal[moving] += moving == layerAxis ? layers : step;
            boolean inside = ordinal[moving] < indexes.size();
            if (!inside) {
                ordinal[moving] = 0;
            }
            index[moving] = indexes.get(ordinal[moving]);
            if (inside) {
                measure();
                return true;
            }
            step = 1;
        }
        return false;
    }

    /** The place of the run's first cell in an array with these strides. */
    int offset(int[] strides) {
        int offset = 0;
        for (int i = 0; i < strides.length; i++) {
            offset += ordinal[i] * strides[i];
        }
        return offset;
    }

    boolean varies(int[] strides) {
        return axis >= 0 && strides[axis] != 0;
    }

    private void measure() {
        if (layerAxis >= 0) {
            layers = (int) Math.min(MOST_LAYERS, box.axis(layerAxis).runFrom(ordinal[layerAxis]));
        }
        length =
                axis < 0
                        ? 1
                        : (int) Math.min(ColumnReader.RUN, box.axis(axis).runFrom(ordinal[axis]));
    }
}
