package io.chunkwise.ndarray.sink.commit;

/** Files that a writer has staged. It is the sink's only checkpointed state. */
@Internal
public sealed interface StagedBatch {

    SimpleVersionedSerializer<StagedBatch> SERIALIZER = new StagedBatchSerializer();

    Origin origin();

    /**
     * @param writer the same for a subtask across its job's restarts
     * @param sequence rises with each of the writer's batches, so that a replay is recognised
     * @param baseCommit the store's last commit when the writer began
     */
    record Origin(String writer, long sequence, long baseCommit) {

        /** That of the batch's staging folder. */
        public String label() {
            return writer + "." + sequence;
        }

        /** Whether a label is this batch's or that of an earlier attempt of its writer. */
        boolean supersedes(String label) {
            String rest = label.startsWith(writer + ".") ? label.substring(writer.length() + 1) : "";
            return rest.matches("[0-9]{1,18}") && Long.parseLong(rest) <= sequence;
        }
    }

    /**
     * Rows to append. They get their places only in the commit.
     *
     * @param encoding {@link StoreSpec#encoding} of the table that wrote them
     * @param ordered whether they come from the sink's only writer, and so keep their order
     */
    record Rows(Origin origin, String encoding, Chunking chunking, boolean ordered, List<Piece> pieces) implements StagedBatch {

        long count() {
            return pieces.stream().mapToLong(Piece::rows).sum();
        }
    }

    /**
     * Consecutive rows.
     *
     * @param files if the rows fill a tile, a Zarr file for each variable; else one file of cells
     */
    record Piece(int rows, List<String> files) {}

    /**
     * Finished files of a grid. The maps lead from a key in the store to a staged file.
     *
     * @param extent that of the grid once all batches are committed
     */
    record Tiles(Origin origin, Extent extent, long rows, long bytes, Map<String, String> additions, Map<String, String> replacements) implements StagedBatch {}
}
