package io.chunkwise.ndarray.sink.commit;

import io.chunkwise.ndarray.format.zarr.write.Chunking;
import io.chunkwise.ndarray.format.zarr.write.Extent;
import io.chunkwise.ndarray.format.zarr.write.StoreSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.io.SimpleVersionedSerializer;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Files that a writer has staged. It is the sink's only checkpointed state. */
@Internal
public sealed interface StagedBatch {

    SimpleVersionedSerializer<StagedBatch> SERIALIZER = new StagedBatchSerializer();

    Origin origin();

    /**
     * @param writer a second batch of this name and sequence number is taken for a replay
     * @param sequence rises with each of the writer's batches, so that a replay is recognised
     * @param baseCommit the store's last commit when the writer began
     */
    record Origin(String writer, long sequence, long baseCommit) {

        private static final Pattern LABEL =
                Pattern.compile("(?<writer>(?<subtask>.*_).*)\\.(?<sequence>[0-9]{1,18})");

        /**
         * Names a writer. With checkpoints, each attempt writes other rows and needs a name of its
         * own. Without them a restart writes all rows again, so it keeps the name, in case the
         * commit has already been made.
         */
        public static String writerName(String run, int subtask, boolean checkpointed) {
            return run
                    + "-"
                    + subtask
                    + "_"
                    + (checkpointed
                            ? HexFormat.of().toHexDigits(new SecureRandom().nextLong())
                            : "");
        }

        boolean isOf(String run) {
            return writer.startsWith(run + "-");
        }

        boolean isCheckpointed() {
            return !writer.endsWith("_");
        }

        /** That of the batch's staging folder. */
        public String label() {
            return writer + "." + sequence;
        }

        /**
         * Whether nothing under a label can be committed after this batch.
         *
         * @param committed the writers of earlier commits, which are this one's predecessors if
         *     they were the same subtask
         */
        boolean supersedes(String label, Set<String> committed) {
            Matcher parts = LABEL.matcher(label);
            if (!parts.matches()) {
                return false;
            }
            String other = parts.group("writer");
            return other.equals(writer)
                    ? Long.parseLong(parts.group("sequence")) <= sequence
                    : writer.startsWith(parts.group("subtask")) && committed.contains(other);
        }
    }

    /**
     * Rows to append. They get their places only in the commit.
     *
     * @param encoding {@link StoreSpec#encoding} of the table that wrote them
     * @param ordered whether they come from the sink's only writer, and so keep their order
     */
    record Rows(
            Origin origin, String encoding, Chunking chunking, boolean ordered, List<Piece> pieces)
            implements StagedBatch {}

    /**
     * Consecutive rows.
     *
     * @param files if the rows fill a tile, its Zarr files; else one file of cells. Only a batch
     *     leads to that file, so the batch's version is also the file's.
     */
    record Piece(int rows, List<String> files) {}

    /**
     * Finished files of a grid. The maps lead from a key in the store to a staged file.
     *
     * @param start the length of the first dimension that the writers found
     * @param extent that of the grid once all batches are committed
     */
    record Tiles(
            Origin origin,
            long start,
            Extent extent,
            long rows,
            long bytes,
            Map<String, String> additions,
            Map<String, String> replacements)
            implements StagedBatch {}
}
