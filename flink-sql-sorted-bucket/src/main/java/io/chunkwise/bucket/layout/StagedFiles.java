package io.chunkwise.bucket.layout;

import org.apache.flink.core.fs.FileStatus;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The files that wait for a commit, at one moment.
 *
 * @param written when each was written by the file system's clock, by its {@link
 *     TableFolder#hiddenName}
 */
record StagedFiles(Map<String, Long> written) {

    /** Nothing tells a failed job's files from those of a job that is to be restored, but age. */
    private static final Duration ABANDONED_AFTER = Duration.ofDays(7);

    static StagedFiles list(TableFolder folder) throws IOException {
        Map<String, Long> written = new TreeMap<>();
        for (FileStatus file : folder.list(folder.stagedFolder())) {
            written.put(file.getPath().getName(), file.getModificationTime());
        }
        return new StagedFiles(written);
    }

    List<DataFile> lacking(Commit commit) {
        return commit.files().stream()
                .filter(file -> !written.containsKey(TableFolder.hiddenName(file.name())))
                .toList();
    }

    /**
     * The files that are a week older than all of a commit's own. Measured from now, a job that is
     * restored late would take the files of its own next commit.
     */
    List<String> abandonedBefore(Commit commit) {
        long limit =
                commit.files().stream()
                                .mapToLong(
                                        file ->
                                                written.getOrDefault(
                                                        TableFolder.hiddenName(file.name()), 0L))
                                .min()
                                .orElse(0)
                        - ABANDONED_AFTER.toMillis();
        return written.entrySet().stream()
                .filter(file -> file.getValue() < limit)
                .map(Map.Entry::getKey)
                .toList();
    }
}
