package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.source.split.Blocks;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.function.Function;

/** A loaded block, and how many of its rows have gone out. */
final class BlockRows implements RecordBatch<RowData, ScanSplit> {

    private final Block block;
    private final BlockConsumer consumer;
    private final Blocks start;
    private final Function<Blocks, ScanSplit> splitFrom;
    private final long otherBytes;
    private long done;

    /**
     * @param start the dataset's blocks from this one on
     * @param otherBytes the heap that this batch keeps alive beside the block
     */
    BlockRows(
            Block block,
            BlockConsumer consumer,
            Blocks start,
            Function<Blocks, ScanSplit> splitFrom,
            long otherBytes) {
        this.block = block;
        this.consumer = consumer;
        this.start = start;
        this.splitFrom = splitFrom;
        this.otherBytes = otherBytes;
        this.done = start.rowsDone();
    }

    @Override
    public int emit(SourceOutput<RowData> output, int most) throws IOException {
        int consumed = consumer.consume(block, done, most, output);
        done += consumed;
        return consumed;
    }

    @Override
    public ScanSplit remainder() {
        return splitFrom.apply(
                done < block.box().size()
                        ? start.from(start.first(), done)
                        : start.from(start.first() + 1, 0));
    }

    @Override
    public long heldBytes() {
        return block.heldBytes() + otherBytes;
    }

    @Override
    public void close() {
        block.close();
    }
}
