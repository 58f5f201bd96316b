package io.chunkwise.ndarray.source.enumerator;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.DefaultFill;
import io.chunkwise.ndarray.model.Variable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds where a writer may have paused in a variable that was created full of fill values. Writers
 * go in C order, so such a variable ends in fill values. A mask that covers the last cell looks the
 * same.
 */
final class UnwrittenCells {

    private UnwrittenCells() {}

    /**
     * Samples of the last chunk, and of the first that ends in a fill value, which a writer that
     * resumes will change first. There are none if the last cell has a value.
     *
     * @param cells a box without gaps, in the variable's own dimensions
     */
    static List<CellSample> in(Storage storage, Field field, Box cells) throws IOException {
        Variable variable = field.variable();
        if (cells.size() == 0 || !variable.type().isNumber() || !CellSample.isPossible(variable)) {
            return List.of();
        }
        long last = cells.tiles(variable.chunks().chunkShape()).size() - 1;
        if (!endsInFill(storage, field, chunk(variable, cells, last))) {
            return List.of();
        }
        long written = 0;
        for (long unwritten = last; written < unwritten; ) {
            long middle = written + (unwritten - written) / 2;
            if (endsInFill(storage, field, chunk(variable, cells, middle))) {
                unwritten = middle;
            } else {
                written = middle + 1;
            }
        }
        List<CellSample> samples = new ArrayList<>();
        samples.add(CellSample.of(storage, variable, chunk(variable, cells, written)));
        if (written < last) {
            samples.add(CellSample.of(storage, variable, chunk(variable, cells, last)));
        }
        return samples;
    }

    /** The part of the box that lies in one chunk. The box's chunks are numbered in C order. */
    static Box chunk(Variable variable, Box cells, long ordinal) {
        int[] shape = variable.chunks().chunkShape();
        return cells.within(cells.tiles(shape).get(ordinal), shape);
    }

    private static boolean endsInFill(Storage storage, Field field, Box chunk) throws IOException {
        long[] last = chunk.get(chunk.size() - 1);
        return CellSample.read(
                storage, field.variable(), chunk, region -> isFill(field, region, last));
    }

    private static boolean isFill(Field field, Region region, long[] index) {
        int position = CellSample.position(region, index);
        Variable variable = field.variable();
        for (Object missing : variable.missingValues()) {
            if (missing instanceof DefaultFill fill
                    && fill.value() == variable.type().longAt(region.cells().bytes(), position)) {
                return true;
            }
        }
        Values value = new Values(1);
        try {
            field.read(region.cells(), position, 0, 1, value);
            return value.nulls[0];
        } catch (UnfitValueException e) {
            // Whatever an unwritten cell holds need not be a valid time.
            return true;
        }
    }
}
