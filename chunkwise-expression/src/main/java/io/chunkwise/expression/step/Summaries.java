package io.chunkwise.expression.step;

import io.chunkwise.expression.plan.Summary;
import io.chunkwise.expression.vector.Vector;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * A {@link Summary} for each group that has a cell in which no argument is NULL. A <i>run</i> is a
 * stretch of consecutive cells.
 */
final class Summaries implements RunningMeasure {
    private final Summary.Kind kind;
    private @Nullable Summary[] summaries = {};
    private long heldBytes;

    Summaries(Summary.Kind kind) {
        this.kind = kind;
    }

    @Override
    public void grow(int capacity) {
        summaries = Arrays.copyOf(summaries, capacity);
    }

    @Override
    public long bytes(int capacity) {
        return (long) Long.BYTES * capacity + heldBytes;
    }

    @Override
    public void add(Vector[] arguments, GroupRun run) {
        for (int i = 0; i < run.length; i++) {
            int cell = run.firstCell + i;
            if (hasNull(arguments, cell)) {
                continue;
            }
            Summary summary = summaries[run.group(i)];
            long before = summary == null ? 0 : summary.bytes();
            if (summary == null) {
                summary = kind.start();
                summaries[run.group(i)] = summary;
            }
            summary.add(arguments, cell);
            heldBytes += summary.bytes() - before;
        }
    }

    private static boolean hasNull(Vector[] arguments, int cell) {
        for (Vector argument : arguments) {
            if (argument.flagsAt(cell) != 0) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void read(int firstGroup, long[] cells, Vector[] fields) {
        for (int i = 0; i < fields[0].size; i++) {
            Summary summary = summaries[firstGroup + i];
            if (summary != null) {
                summary.write(fields, i);
                continue;
            }
            for (Vector field : fields) {
                field.set(i, null);
            }
        }
    }
}
