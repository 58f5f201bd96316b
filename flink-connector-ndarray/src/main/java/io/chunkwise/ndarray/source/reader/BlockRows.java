package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.source.RecordBatch;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.row.RowEmitter;
import io.chunkwise.ndarray.source.split.BlockSplit;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import java.io.IOException;

/** A loaded block, and how many of its rows have gone out. */
final class BlockRows implements RecordBatch<RowData, BlockSplit> {

    private final Block block;
    private final RowEmitter emitter;
    private final BlockSplit start;
    private long done;

    /**
     * @param start the split from this block on
     */
    BlockRows(Block block, RowEmitter emitter, BlockSplit start) {
        this.block = block;
        this.emitter = emitter;
        this.start = start;
        this.done = start.rowsDone();
    }

    @Override
    public int emit(SourceOutput<RowData> output, int most) throws IOException {
        int emitted = emitter.emit(block, done, most, output);
        done += emitted;
        return emitted;
    }

    @Override
    public BlockSplit remainder() {
        return done < block.box().size()
                ? start.from(start.firstBlock(), done)
                : start.from(start.firstBlock() + 1, 0);
    }

    @Override
    public long heldBytes() {
        return block.heldBytes();
    }

    @Override
    public void close() {
        block.close();
    }
}
