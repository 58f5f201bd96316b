package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.WriteResult;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputView;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Files that a writer has staged, in one folder of the staging area. */
@Internal
public sealed interface StagedBatch extends WriteResult {

    SimpleVersionedSerializer<StagedBatch> SERIALIZER = new StagedBatchSerializer();

    /** The names of its files in the staging area. */
    Stream<String> stagedFiles();

    @Override
    default int fileCount() {
        return (int) stagedFiles().count();
    }

    /**
     * Reads a writer's batch from a checkpoint of release 0.1.0, which committed each by itself.
     */
    static Commit<StagedBatch> readUnsequenced(DataInputView in) throws IOException {
        String writer = in.readUTF();
        long number = in.readLong();
        // The store's last commit when the writer began.
        in.skipBytesToRead(Long.BYTES);
        return Commit.unsequenced(
                writer, writer, number, false, List.of(new StagedBatchSerializer().read(1, in)));
    }

    /**
     * Rows to append. They get their places only in the commit.
     *
     * @param encoding {@link StoreSpec#encoding} of the table that wrote them
     * @param ordered whether they come from the sink's only writer, and so keep their order
     */
    record Rows(String encoding, Chunking chunking, boolean ordered, List<RowRange> rowRanges)
            implements StagedBatch {

        @Override
        public long rows() {
            return rowRanges.stream().mapToLong(RowRange::rows).sum();
        }

        @Override
        public Stream<String> stagedFiles() {
            return rowRanges.stream().flatMap(rowRange -> rowRange.files().stream());
        }
    }

    /**
     * Consecutive rows.
     *
     * @param files if the rows fill a tile, its Zarr files; else one file of cells. That file has
     *     no format version of its own, because it is only reached through a serialized batch,
     *     which has one.
     */
    record RowRange(int rows, List<String> files) {}

    /**
     * Finished files of a grid.
     *
     * @param start the length of the first dimension that the writers found
     * @param extent the grid's extent once all batches are committed
     * @param files the staged file for each key in the store
     */
    record Tiles(long start, Extent extent, long rows, long bytes, Map<String, String> files)
            implements StagedBatch {

        /** Starts the name of a grid's staging folders. */
        public static final String LABEL = "grid";

        @Override
        public Stream<String> stagedFiles() {
            return files.values().stream();
        }
    }
}
