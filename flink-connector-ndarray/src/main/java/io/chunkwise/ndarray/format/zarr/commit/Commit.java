package io.chunkwise.ndarray.format.zarr.commit;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The record of intent: all that one commit will do. Once it is in the log the commit counts, and
 * anyone can finish it. Its maps lead from a key in the store to a staged file.
 *
 * @param number one more than that of the commit before; 0 stands for no commit
 * @param lastOverwrite the number of the last commit that replaced the whole store, or 0
 * @param writers the last sequence number committed for each recent writer, the oldest first; and
 *     for each recent job, the number of its last commit
 * @param additions chunks that the earlier metadata does not reach
 * @param replacements last chunks, which keep the cells that they had
 * @param documents metadata in the order in which it is placed, so the root's is last
 * @param spent staging folders to delete at the end
 * @param claimed the rows of a job that would append them twice, if it failed now and ran again
 * @param abandoned the rows that earlier commits claimed and whose jobs did fail, the oldest first
 */
@Internal
public record Commit(
        long number,
        long lastOverwrite,
        Map<String, Long> writers,
        Map<String, String> additions,
        Map<String, String> replacements,
        Map<String, String> documents,
        List<String> spent,
        List<Span> claimed,
        List<Span> abandoned) {

    static final Commit NONE =
            new Commit(
                    0, 0, Map.of(), Map.of(), Map.of(), Map.of(), List.of(), List.of(), List.of());

    /** Consecutive rows of the store. */
    public record Span(long start, long count) {

        public long end() {
            return start + count;
        }
    }

    /** Whether a job made this commit or a recent one. */
    public boolean knows(String job) {
        return writers.containsKey(job);
    }

    /** Whether a job made this commit. */
    public boolean isBy(String job) {
        return writers.getOrDefault(job, -1L) == number;
    }

    /** Whether a writer's batch is part of this commit or of an earlier one. */
    public boolean includes(String writer, long sequence) {
        return writers.getOrDefault(writer, Long.MIN_VALUE) >= sequence;
    }

    boolean overwrites() {
        return lastOverwrite == number;
    }

    /** The staged file that becomes a key, or null if this commit writes no such key. */
    @Nullable String staged(String key) {
        return additions.getOrDefault(key, replacements.getOrDefault(key, documents.get(key)));
    }

    Set<String> keys() {
        Set<String> keys = new HashSet<>(additions.keySet());
        keys.addAll(replacements.keySet());
        keys.addAll(documents.keySet());
        return keys;
    }
}
