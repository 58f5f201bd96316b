package io.chunkwise.ndarray.format.zarr.commit;

import io.chunkwise.core.commit.Intent;
import io.chunkwise.core.commit.IntentLog;
import io.chunkwise.core.commit.SinkProgress;
import io.chunkwise.core.commit.StoreFiles;

import org.apache.flink.annotation.Internal;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.JsonNode;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The commit log of a Zarr group, in its folder {@code .chunkwise}. */
@Internal
public class ZarrLog extends IntentLog<ZarrLog.Details> {

    public static final String WORK_FOLDER = ".chunkwise";

    /**
     * The number of commits that the log keeps. A listing that overlaps a few commits must still
     * find one of them.
     */
    private static final int KEPT = 4;

    /**
     * What a store's newest intent says of its history.
     *
     * @param lastOverwrite the number of the last commit that replaced the whole store, or 0
     * @param lastChange the number of the last commit that changed any cells, or 0
     * @param unconfirmed the appends whose jobs may have failed, the oldest first
     */
    public record Details(long lastOverwrite, long lastChange, List<Append> unconfirmed) {}

    /**
     * The rows that one job appended in a single commit. They are recorded so that a job which
     * failed and is run again does not append them twice.
     *
     * @param commit the number of that commit. The job has succeeded once the commit is marked as
     *     done.
     */
    public record Append(String sink, long commit, long start, long count) {}

    public ZarrLog(StoreFiles files) {
        super(files, new Layout<>(WORK_FOLDER, "%d", KEPT, new Details(0, 0, List.of())));
    }

    @Override
    protected final int firstReleaseVersion() {
        return 2;
    }

    @Override
    protected Intent<Details> readFirstReleaseRecord(long number, JsonNode record)
            throws IOException {
        JsonNode commit = record.required("commit");
        Map<String, SinkProgress> writers = new LinkedHashMap<>();
        for (Map.Entry<String, JsonNode> writer : commit.required("writers").properties()) {
            String name = writer.getKey();
            writers.put(name, SinkProgress.NONE.after(name, writer.getValue().asLong(), name));
        }
        List<Append> unconfirmed = new ArrayList<>();
        for (String list : List.of("abandoned", "claimed")) {
            for (JsonNode rows : commit.required(list)) {
                unconfirmed.add(
                        new Append(
                                "",
                                list.equals("claimed") ? number : 0,
                                rows.required("start").asLong(),
                                rows.required("count").asLong()));
            }
        }
        List<String> spent = new ArrayList<>();
        commit.required("spent").forEach(folder -> spent.add(folder.asText()));
        // Release 0.1.0 did not check that an addition's key was free, so additions are treated as
        // replacements.
        Map<String, String> chunks = moves(commit.required("additions"));
        chunks.putAll(moves(commit.required("replacements")));
        return new Intent<>(
                number,
                "",
                writers,
                List.of(),
                List.of(),
                Map.of(),
                chunks,
                moves(commit.required("documents")),
                spent,
                new Details(commit.required("lastOverwrite").asLong(), number, unconfirmed));
    }

    private Map<String, String> moves(JsonNode names) {
        Map<String, String> moves = new LinkedHashMap<>();
        names.properties()
                .forEach(move -> moves.put(move.getKey(), staged(move.getValue().asText())));
        return moves;
    }
}
