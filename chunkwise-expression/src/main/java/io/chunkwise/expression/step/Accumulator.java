package io.chunkwise.expression.step;

import io.chunkwise.expression.vector.Vector;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;

/**
 * A running measure of one argument. This class counts the NULLs, and gives only the other values
 * to its subclass. A <i>run</i> is a stretch of consecutive cells; see {@link GroupRun}.
 */
abstract class Accumulator implements RunningMeasure {
    private final GroupRun validRun = new GroupRun();

    /**
     * The number of NULLs in each group. Most groups have none, so counting NULLs is cheaper than
     * counting values. The array is empty until the first NULL.
     */
    private long[] nulls = {};

    private int groupCapacity;

    private long[] validGroups = {};
    private @Nullable Vector validValues;

    /** Takes in a run of values, none of which is NULL. */
    abstract void addValues(Vector values, GroupRun run);

    /**
     * Writes the result of a group that has this many values to one cell of the measure's fields.
     */
    abstract void write(int group, long count, Vector[] fields, int cell);

    int bytesPerGroup() {
        return nulls.length == 0 ? 0 : Long.BYTES;
    }

    @Override
    public final long bytes(int capacity) {
        return (long) bytesPerGroup() * capacity;
    }

    @Override
    public void grow(int capacity) {
        groupCapacity = capacity;
        nulls = nulls.length == 0 ? nulls : Arrays.copyOf(nulls, capacity);
    }

    @Override
    public final void add(Vector[] arguments, GroupRun run) {
        Vector values = arguments[0];
        if (!values.flagged) {
            addValues(values, run);
            return;
        }
        nulls = nulls.length == 0 ? new long[groupCapacity] : nulls;
        Vector valid =
                (validValues == null ? new Vector(values.type) : validValues).reset(run.length);
        validValues = valid;
        validGroups = validGroups.length < run.length ? new long[run.length] : validGroups;
        int count = 0;
        for (int i = 0; i < run.length; i++) {
            int cell = run.firstCell + i;
            if (values.flags[cell] != 0) {
                nulls[run.group(i)]++;
                continue;
            }
            if (values.kind == Vector.Kind.DOUBLES) {
                valid.doubles[count] = values.doubles[cell];
            } else if (values.kind == Vector.Kind.LONGS) {
                valid.longs[count] = values.longs[cell];
            } else {
                valid.objects[count] = values.objects[cell];
            }
            validGroups[count++] = run.group(i);
        }
        if (count > 0) {
            addValues(
                    valid,
                    validRun.set(
                            run.spread == GroupRun.Spread.ONE ? run.spread : GroupRun.Spread.LISTED,
                            validGroups,
                            0,
                            0,
                            count));
        }
    }

    @Override
    public final void read(int firstGroup, long[] cells, Vector[] fields) {
        for (int i = 0; i < fields[0].size; i++) {
            int group = firstGroup + i;
            write(group, cells[group] - (nulls.length == 0 ? 0 : nulls[group]), fields, i);
        }
    }
}
