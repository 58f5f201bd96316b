package io.chunkwise.ndarray.scan;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.schema.Column;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Finds how early the rows of a plan can be, so that the watermark can wait for them. */
@Internal
public final class EventTimes {

    /** The earliest time of rows whose times are not known before the scan. */
    public static final long UNKNOWN = Long.MIN_VALUE;

    /** The watermark moves slab by slab, and each slab is a line in the checkpoint. */
    private static final int MOST_SLABS = 256;

    private EventTimes() {}

    /**
     * The part of a plan that covers one stretch of the time axis.
     *
     * @param earliest a lower bound on the times of the slab's rows, in epoch milliseconds
     */
    public record Slab(ScanPlan plan, long earliest) {}

    /** Cuts a plan along its time, between blocks. Slabs with no rows are left out. */
    public static List<Slab> cut(Storage storage, ScanPlan plan, @Nullable String timeColumn)
            throws IOException {
        Box selected = plan.selected().orElse(null);
        if (selected == null || selected.size() == 0) {
            return List.of();
        }
        Column time = timeColumn == null ? null : plan.grid().find(timeColumn);
        if (time == null
                || !time.type().is(LogicalTypeFamily.TIMESTAMP)
                || time.dimensions().size() > 1
                || Box.whole(time.dimensions()).size() > Selector.LONGEST_AXIS) {
            return List.of(new Slab(plan, UNKNOWN));
        }
        AxisReader reader = new AxisReader(storage, plan.grid(), time);
        if (time.dimensions().isEmpty()) {
            return List.of(new Slab(plan, earliest(reader, IndexRanges.of(0, 1))));
        }
        int axis = plan.grid().dimensions().indexOf(time.dimensions().get(0));
        IndexRanges steps = selected.axis(axis);
        long block = plan.numbering().axes().get(axis).blockLength();
        long length = ((steps.end() - steps.first()) / block / MOST_SLABS + 1) * block;
        List<Slab> slabs = new ArrayList<>();
        for (long start = steps.first() / block * block; start < steps.end(); start += length) {
            IndexRanges part = IndexRanges.of(start, start + length).intersect(steps);
            if (!part.isEmpty()) {
                slabs.add(
                        new Slab(
                                plan.restrictAxis(axis, part.first(), part.end()),
                                earliest(reader, part)));
            }
        }
        return slabs;
    }

    private static long earliest(AxisReader reader, IndexRanges steps) throws IOException {
        long[] earliest = {Long.MAX_VALUE};
        reader.forEach(
                steps,
                (index, values, at) -> {
                    if (!values.nulls[at]) {
                        earliest[0] =
                                Math.min(
                                        earliest[0],
                                        ((TimestampData) values.objects[at]).getMillisecond());
                    }
                });
        return earliest[0];
    }
}
