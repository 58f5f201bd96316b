package io.chunkwise.ndarray.source.reader;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.WholeGroups;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/**
 * What becomes of one dataset's blocks. Most methods run on a prefetch thread, and {@link #consume}
 * on the task thread.
 */
@Internal
@FunctionalInterface
public interface BlockConsumer extends AutoCloseable {
    /**
     * Takes some of the block's cells after the first {@code done}, and returns how many it took.
     * Returns 0 only at the end of the block.
     */
    int consume(Block block, long done, int most, SourceOutput<RowData> output) throws IOException;

    /** Called on the task thread after the last block of a stack; see {@link WholeGroups}. */
    default void endStack() {}

    /** The cells of a box that this consumer needs, or empty if it needs none. */
    default Optional<Box> narrow(Box box) throws IOException {
        return Optional.of(box);
    }

    /**
     * Adds to a box's piece whatever else this consumer needs, such as the cells of a joined
     * dataset.
     */
    default Piece<Block> complete(Piece<Block> piece, Box box) throws IOException {
        return piece;
    }

    /**
     * Called after the last {@link #narrow} and {@link #complete}. Loaded blocks may still be
     * consumed afterwards.
     */
    @Override
    default void close() {}

    /** Makes a consumer for each dataset, on a prefetch thread. */
    @FunctionalInterface
    interface Factory {
        /**
         * @param guarded the storage for the plan's dataset, which fails a read if that dataset has
         *     changed
         * @param storage the reader's plain storage, for any other dataset
         */
        BlockConsumer open(ScanPlan plan, Storage guarded, Storage storage, LongAdder chunksRead)
                throws IOException;
    }
}
