package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The record of all that one commit does to a table's files. Once it is in the {@link IntentLog}
 * the commit counts, and anyone can carry it out. A key is a file's path relative to the table. The
 * maps of files lead from a target key to the key of the file that is moved there.
 *
 * @param number the commit's number in the table's log, counted from 1; 0 stands for no commit
 * @param owner the sink that recorded it
 * @param sinks the progress of each sink, the least recent first
 * @param withdrawn metadata that is deleted first, in this order, so that other tools see no table
 * @param removed the files that are deleted next
 * @param additions moves to keys that have no file yet
 * @param replacements moves that replace an existing file
 * @param documents metadata, which is placed last and in this order
 * @param spent the entries of the staging area that are deleted at the end
 * @param details what only the table's format knows
 */
@Internal
public record Intent<D>(
        long number,
        String owner,
        Map<String, SinkProgress> sinks,
        List<String> withdrawn,
        List<String> removed,
        Map<String, String> additions,
        Map<String, String> replacements,
        Map<String, String> documents,
        List<String> spent,
        D details) {

    public SinkProgress progress(String sink) {
        return sinks.getOrDefault(sink, SinkProgress.NONE);
    }

    /** The key of the file that is moved to a key, or null if this commit moves none there. */
    public @Nullable String source(String key) {
        return additions.getOrDefault(key, replacements.getOrDefault(key, documents.get(key)));
    }

    /** The keys whose files may be deleted while this intent is carried out. */
    Set<String> keysAtRisk() {
        return Stream.of(withdrawn, removed, replacements.keySet(), documents.keySet())
                .flatMap(Collection::stream)
                .collect(Collectors.toSet());
    }
}
