package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What a table records of one sink.
 *
 * @param sequence the sequence number of the sink's last commit, or 0
 * @param runs the last sequence number that each recent run committed, the oldest run first
 * @param endedJob the job that made the last commit, if that commit ended the job's input
 */
@Internal
public record SinkProgress(long sequence, Map<String, Long> runs, @Nullable String endedJob) {

    public static final SinkProgress NONE = new SinkProgress(0, Map.of(), null);

    /** How many runs are remembered. A checkpoint of an older run is refused as stale. */
    private static final int RUNS_KEPT = 16;

    /** Whether the commit's rows are in the table. */
    public boolean includes(Commit<?> commit) {
        return runs.getOrDefault(commit.run(), 0L) >= commit.sequence()
                || (commit.kind() == Commit.Kind.STARTS_OVER && commit.job().equals(endedJob));
    }

    public SinkProgress after(Commit<?> commit) {
        return after(commit.run(), commit.sequence(), commit.endedJob());
    }

    public SinkProgress after(String run, long newSequence, @Nullable String newEndedJob) {
        Map<String, Long> recent = new LinkedHashMap<>(runs);
        recent.remove(run);
        recent.put(run, newSequence);
        if (recent.size() > RUNS_KEPT) {
            recent.remove(recent.keySet().iterator().next());
        }
        return new SinkProgress(newSequence, recent, newEndedJob);
    }
}
