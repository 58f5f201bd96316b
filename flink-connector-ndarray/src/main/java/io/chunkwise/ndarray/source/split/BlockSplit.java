package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.source.StateSerializer;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.Tiling;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

import static java.util.Objects.requireNonNull;

/**
 * The blocks of one dataset from {@code firstBlock} up to but without {@code endBlock}.
 *
 * @param rowsDone the rows of the first block that have been emitted
 */
@Internal
public record BlockSplit(Path path, Tiling tiling, long firstBlock, long endBlock, long rowsDone)
        implements SourceSplit {

    public static final SimpleVersionedSerializer<BlockSplit> SERIALIZER =
            new StateSerializer<>("ndarray split", 1) {
                @Override
                protected void write(BlockSplit split, DataOutputView out) throws IOException {
                    Path.serializeToDataOutputView(split.path(), out);
                    out.writeInt(split.tiling().axes().size());
                    for (Tiling.Axis axis : split.tiling().axes()) {
                        out.writeLong(axis.start());
                        out.writeLong(axis.end());
                        out.writeInt(axis.blockLength());
                    }
                    out.writeInt(split.tiling().fingerprint());
                    out.writeLong(split.firstBlock());
                    out.writeLong(split.endBlock());
                    out.writeLong(split.rowsDone());
                }

                @Override
                protected BlockSplit read(int version, DataInputView in) throws IOException {
                    Path path = requireNonNull(Path.deserializeFromDataInputView(in));
                    List<Tiling.Axis> axes = new ArrayList<>();
                    for (int left = in.readInt(); left > 0; left--) {
                        axes.add(new Tiling.Axis(in.readLong(), in.readLong(), in.readInt()));
                    }
                    return new BlockSplit(
                            path,
                            new Tiling(axes, in.readInt()),
                            in.readLong(),
                            in.readLong(),
                            in.readLong());
                }
            };

    /** All of a plan's blocks. */
    public static BlockSplit of(ScanPlan plan) {
        return new BlockSplit(plan.grid().dataset().path(), plan.tiling(), 0, plan.blockCount(), 0);
    }

    /** Stays the same as the split is read. */
    @Override
    public String splitId() {
        return path + "#" + tiling.fingerprint() + "-" + endBlock;
    }

    public long blockCount() {
        return endBlock - firstBlock;
    }

    public BlockSplit from(long block, long rows) {
        return new BlockSplit(path, tiling, block, endBlock, rows);
    }

    public BlockSplit until(long block) {
        return new BlockSplit(path, tiling, firstBlock, block, rowsDone);
    }
}
