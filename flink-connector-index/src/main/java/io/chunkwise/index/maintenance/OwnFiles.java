package io.chunkwise.index.maintenance;

import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.Snapshot;

import org.lance.FragmentMetadata;
import org.lance.Transaction;
import org.lance.operation.Operation;
import org.lance.operation.Rewrite;
import org.lance.operation.Update;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The data files that our sink or our compaction wrote, as the dataset's history shows. Both make
 * sure that Lance can read their lists back. One thread uses it at a time.
 */
final class OwnFiles {

    /** The most versions that one call of {@link #catchUp} opens. */
    private static final int MOST_VERSIONS = 1024;

    private final Set<String> names = new HashSet<>();
    private long seenVersion;

    /** Takes note of the versions since the last call. */
    void catchUp(Snapshot latest) throws IOException {
        long first = Math.max(seenVersion, latest.version() - MOST_VERSIONS) + 1;
        for (long version = latest.version(); version >= first; version--) {
            try (Snapshot snapshot = latest.location().find(version)) {
                if (snapshot == null) {
                    break;
                }
                writtenByUs(snapshot).forEach(fragment -> names.add(Snapshot.firstFile(fragment)));
            }
        }
        seenVersion = latest.version();
        names.retainAll(
                latest.fragments().values().stream()
                        .map(Snapshot::firstFile)
                        .collect(Collectors.toSet()));
    }

    boolean includeAllFilesOf(FragmentMetadata fragment) {
        return fragment.getFiles().stream().allMatch(file -> names.contains(file.getPath()));
    }

    private static List<FragmentMetadata> writtenByUs(Snapshot snapshot) throws IOException {
        try (Transaction transaction = snapshot.transaction()) {
            if (transaction == null || !Commits.isOurs(transaction)) {
                return List.of();
            }
            Operation operation = transaction.operation();
            if (operation instanceof Rewrite rewrite) {
                return rewrite.groups().get(0).newFragments();
            }
            return operation instanceof Update update ? update.newFragments() : List.of();
        }
    }
}
