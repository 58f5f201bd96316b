package io.chunkwise.index.sink;

import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.Version;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Tells whether a commit has happened before. Lance would apply it twice.
 *
 * <p>The evidence is its files, or else its id in a transaction, in the latest version or in any
 * since it was staged. Where versions have been cleaned up, it is the {@link CommitMarker}.
 */
final class CommitLedger {

    static final String COMMIT_PROPERTY = "chunkwise.commit";

    private static final Logger LOG = LoggerFactory.getLogger(CommitLedger.class);

    enum Verdict {
        COMMITTED,
        NOT_COMMITTED,
        UNKNOWN
    }

    private CommitLedger() {}

    static Verdict find(LanceCommit commit, Snapshot latest) throws IOException {
        long between = latest.version() - commit.version() - 1;
        if (between == -1) {
            return Verdict.NOT_COMMITTED;
        }
        try {
            // Listing the versions would read every manifest, at every commit.
            if (between >= 0) {
                return shows(latest, commit)
                                || anyShows(
                                        latest.location(),
                                        LongStream.range(commit.version() + 1, latest.version()),
                                        commit)
                        ? Verdict.COMMITTED
                        : Verdict.NOT_COMMITTED;
            }
        } catch (IOException e) {
            LOG.debug("The history of {} has a gap.", latest.location(), e);
        }
        if (new CommitMarker(latest.location(), commit).holdsCommit()) {
            return Verdict.COMMITTED;
        }
        long[] left =
                latest.call("list the versions of", Dataset::listVersions).stream()
                        .mapToLong(Version::getId)
                        .filter(version -> version > commit.version() && version < latest.version())
                        .toArray();
        if (shows(latest, commit) || anyShows(latest.location(), LongStream.of(left), commit)) {
            return Verdict.COMMITTED;
        }
        return left.length == between ? Verdict.NOT_COMMITTED : Verdict.UNKNOWN;
    }

    private static boolean anyShows(LanceLocation location, LongStream versions, LanceCommit commit)
            throws IOException {
        for (long version : versions.toArray()) {
            try (Snapshot snapshot = location.at(version)) {
                if (shows(snapshot, commit)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static boolean shows(Snapshot snapshot, LanceCommit commit) throws IOException {
        if (!commit.isKnownByFiles()) {
            try (Transaction transaction = snapshot.transaction()) {
                return transaction != null
                        && commit.id()
                                .equals(
                                        transaction
                                                .transactionProperties()
                                                .orElse(Map.of())
                                                .get(COMMIT_PROPERTY));
            }
        }
        Set<String> names =
                commit.files().stream().map(StagedFile::name).collect(Collectors.toSet());
        return snapshot.fragments().values().stream()
                .flatMap(fragment -> fragment.getFiles().stream())
                .anyMatch(file -> names.contains(file.getPath()));
    }
}
