package io.chunkwise.ndarray.source.split;

import io.chunkwise.ndarray.scan.BlockNumbering;
import io.chunkwise.ndarray.scan.ScanPlan;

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
public record Blocks(BlockNumbering numbering, long first, long end, long rowsDone) {

    /** All of a plan's blocks. */
    public static Blocks of(ScanPlan plan) {
        return new Blocks(plan.numbering(), 0, plan.blockCount(), 0);
    }

    public long count() {
        return end - first;
    }

    public Blocks from(long block, long rows) {
        return new Blocks(numbering, block, end, rows);
    }

    public Blocks until(long block) {
        return new Blocks(numbering, first, block, rowsDone);
    }

    /**
     * The stacks of this many blocks that begin among these blocks. Wherever splits are cut, each
     * stack thus belongs to one split.
     */
    public Blocks stacks(long length) {
        return new Blocks(
                numbering,
                first + Math.floorMod(-first, length),
                end + Math.floorMod(-end, length),
                rowsDone);
    }

    void write(DataOutputView out) throws IOException {
        out.writeInt(numbering.axes().size());
        for (BlockNumbering.Axis axis : numbering.axes()) {
            out.writeLong(axis.start());
            out.writeLong(axis.end());
            out.writeInt(axis.blockLength());
        }
        out.writeInt(numbering.fingerprint());
        out.writeLong(first);
        out.writeLong(end);
        out.writeLong(rowsDone);
    }

    static Blocks read(DataInputView in) throws IOException {
        List<BlockNumbering.Axis> axes = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            axes.add(new BlockNumbering.Axis(in.readLong(), in.readLong(), in.readInt()));
        }
        return new Blocks(
                new BlockNumbering(axes, in.readInt()),
                in.readLong(),
                in.readLong(),
                in.readLong());
    }
}
