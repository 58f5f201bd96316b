package io.chunkwise.ndarray.source.split;

import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.Tiling;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The blocks of one dataset from {@code first} up to but without {@code end}.
 *
 * @param rowsDone the rows of the first block that have been emitted
 */
@Internal
public record Blocks(Tiling tiling, long first, long end, long rowsDone) {

    /** All of a plan's blocks. */
    public static Blocks of(ScanPlan plan) {
        return new Blocks(plan.tiling(), 0, plan.blockCount(), 0);
    }

    public long count() {
        return end - first;
    }

    public Blocks from(long block, long rows) {
        return new Blocks(tiling, block, end, rows);
    }

    public Blocks until(long block) {
        return new Blocks(tiling, first, block, rowsDone);
    }

    void write(DataOutputView out) throws IOException {
        out.writeInt(tiling.axes().size());
        for (Tiling.Axis axis : tiling.axes()) {
            out.writeLong(axis.start());
            out.writeLong(axis.end());
            out.writeInt(axis.blockLength());
        }
        out.writeInt(tiling.fingerprint());
        out.writeLong(first);
        out.writeLong(end);
        out.writeLong(rowsDone);
    }

    static Blocks read(DataInputView in) throws IOException {
        List<Tiling.Axis> axes = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            axes.add(new Tiling.Axis(in.readLong(), in.readLong(), in.readInt()));
        }
        return new Blocks(
                new Tiling(axes, in.readInt()), in.readLong(), in.readLong(), in.readLong());
    }
}
