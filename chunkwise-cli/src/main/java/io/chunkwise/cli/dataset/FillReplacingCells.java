package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.Patch;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A variable's cells, in which a fill value that only the source's format defines, such as NetCDF's
 * default fill, is replaced by the variable's own missing value.
 */
final class FillReplacingCells implements CellSource {

    private final OutputVariable variable;
    private final ElementType type;
    private final long formatFill;
    private final long replacement;

    /**
     * @param formatFill the value to replace, as {@link ElementType#longAt} reads it
     */
    FillReplacingCells(OutputVariable variable, long formatFill) {
        this.variable = variable;
        this.type = variable.type();
        this.formatFill = formatFill;
        this.replacement = type.longAt(variable.cellKind().blank().bytes(), 0);
    }

    /** Whether any cell holds the format's fill value. This reads all the cells. */
    boolean occurs() throws IOException {
        AtomicBoolean found = new AtomicBoolean();
        variable.cells()
                .read(
                        Box.whole(variable.dimensions()),
                        patch -> found.compareAndSet(false, occursIn(patch)));
        return found.get();
    }

    @Override
    public long decodedLength(int axis, long start, long end) {
        return variable.cells().decodedLength(axis, start, end);
    }

    @Override
    public void read(Box box, Patch.Consumer consumer) throws IOException {
        variable.cells()
                .read(
                        box,
                        patch -> {
                            if (!occursIn(patch)) {
                                consumer.accept(patch);
                                return;
                            }
                            try (Cells copy = Cells.allocate(type, patch.shape())) {
                                patch.copyTo(0, copy, new int[patch.shape().length], type.width());
                                for (int at = 0, end = patch.cellCount() * type.width();
                                        at < end;
                                        at += type.width()) {
                                    if (type.longAt(copy.bytes(), at) == formatFill) {
                                        type.putLong(copy.bytes(), at, replacement);
                                    }
                                }
                                consumer.accept(
                                        new Patch(patch.origin(), patch.shape(), List.of(copy)));
                            }
                        });
    }

    private boolean occursIn(Patch patch) throws IOException {
        AtomicBoolean found = new AtomicBoolean();
        byte[] bytes = patch.variables().get(0).bytes();
        // The last byte of a number rules out nearly every cell, and is the quickest to get at.
        int last = type.width() - 1;
        byte lastByteOfFill = (byte) (formatFill >> (Byte.SIZE * last));
        patch.forEachLine(
                0,
                Integer.MAX_VALUE,
                (position, stride, count, ordinal) -> {
                    for (int i = 0, at = position; i < count; i++, at += stride) {
                        if (bytes[at + last] == lastByteOfFill
                                && type.longAt(bytes, at) == formatFill) {
                            found.set(true);
                            return;
                        }
                    }
                });
        return found.get();
    }
}
