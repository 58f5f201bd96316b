package io.chunkwise.index.sink;

import io.chunkwise.core.commit.Commit;
import io.chunkwise.core.commit.SinkProgress;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.util.function.ThrowingConsumer;

import org.lance.Dataset;
import org.lance.Transaction;
import org.lance.Version;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;

/**
 * Finds a sink's progress in a dataset. Each transaction of the sink records the progress, but a
 * cleanup deletes transactions. So the progress is read from the {@link CommitMarker}, and from the
 * versions that are newer than the marker.
 */
final class CommitHistory {

    private static final String SINK = "chunkwise.sink";
    private static final String RUN = "chunkwise.run";
    private static final String SEQUENCE = "chunkwise.sequence";
    private static final String ENDED_JOB = "chunkwise.ended-job";

    private final Snapshot latest;
    private SinkProgress progress;

    /** The newest version that was cleaned up before it could be read, or 0. */
    private long lastUnread;

    private CommitHistory(Snapshot latest, SinkProgress progress) {
        this.latest = latest;
        this.progress = progress;
    }

    /**
     * @param before a version from before the sink's first commit, where the search starts if the
     *     sink has no marker
     */
    static CommitHistory of(Snapshot latest, String sink, long before) throws IOException {
        CommitMarker marker = CommitMarker.read(CommitMarker.locate(latest.location(), sink));
        CommitHistory history =
                new CommitHistory(latest, marker == null ? SinkProgress.NONE : marker.progress());
        history.visitAfter(
                marker == null ? before : marker.version(),
                snapshot -> history.addTransaction(snapshot, sink));
        return history;
    }

    /**
     * The history for a commit that was restored from release 0.1.0. That release recognised a
     * commit by its files, and moved the marker to the data folder when the input ended.
     */
    static CommitHistory ofUnsequenced(Snapshot latest, Commit<StagedFile> commit, long staged)
            throws IOException {
        CommitHistory history = new CommitHistory(latest, SinkProgress.NONE);
        for (LanceLocation file :
                List.of(
                        CommitMarker.locate(latest.location(), commit.sink()),
                        StagedFile.locate(
                                latest.location(),
                                "chunkwise-commits-" + commit.sink() + ".lance"))) {
            CommitMarker marker = CommitMarker.read(file);
            if (marker != null && !history.progress.includes(commit)) {
                history.progress = marker.progress();
            }
        }
        if (!history.progress.includes(commit)) {
            history.visitAfter(staged, snapshot -> history.addIfFilesArePresent(snapshot, commit));
        }
        return history;
    }

    /** What a commit's transaction must record. */
    static Map<String, String> properties(Commit<?> commit) {
        Map<String, String> properties = new HashMap<>();
        properties.put(SINK, commit.sink());
        properties.put(RUN, commit.run());
        properties.put(SEQUENCE, Long.toString(commit.sequence()));
        properties.compute(ENDED_JOB, (key, absent) -> commit.endedJob());
        return properties;
    }

    SinkProgress progress() {
        return progress;
    }

    /**
     * Fails if it cannot tell whether the commit was made. That happens when a committer may have
     * died before it wrote the marker, and versions newer than {@code after} have been cleaned up.
     */
    void requireCertain(Commit<StagedFile> commit, long after) throws IOException {
        if (lastUnread <= after || progress.includes(commit)) {
            return;
        }
        addIfFilesArePresent(latest, commit);
        if (!progress.includes(commit)) {
            throw new IOException(
                    String.format(
                            Locale.ROOT,
                            "Cannot tell whether commit %d was made to %s: versions after %d have been cleaned up. Making it could repeat its rows, and skipping it could lose them.",
                            commit.sequence(),
                            latest.location(),
                            after));
        }
    }

    private void addTransaction(Snapshot snapshot, String sink) throws IOException {
        try (Transaction transaction = snapshot.transaction()) {
            Map<String, String> recorded =
                    transaction == null
                            ? Map.of()
                            : transaction.transactionProperties().orElse(Map.of());
            if (sink.equals(recorded.get(SINK))) {
                progress =
                        progress.after(
                                requireNonNull(recorded.get(RUN)),
                                Long.parseLong(requireNonNull(recorded.get(SEQUENCE))),
                                recorded.get(ENDED_JOB));
            }
        }
    }

    private void addIfFilesArePresent(Snapshot snapshot, Commit<StagedFile> commit)
            throws IOException {
        Set<String> names =
                commit.results().stream().map(StagedFile::name).collect(Collectors.toSet());
        if (snapshot.fragments().values().stream()
                .anyMatch(fragment -> names.contains(Snapshot.firstFile(fragment)))) {
            progress = progress.after(commit);
        }
    }

    /** Visits, in order, the versions after {@code first} that have not been cleaned up. */
    private void visitAfter(long first, ThrowingConsumer<Snapshot, IOException> visitor)
            throws IOException {
        // Listing the versions reads every manifest, so it is put off until a version fails to
        // open.
        Set<Long> left = null;
        for (long version = first + 1; version < latest.version(); version++) {
            if (left != null && !left.contains(version)) {
                lastUnread = version;
                continue;
            }
            try (Snapshot snapshot = latest.location().at(version)) {
                visitor.accept(snapshot);
            } catch (IOException e) {
                left =
                        latest.call("list the versions of", Dataset::listVersions).stream()
                                .map(Version::getId)
                                .collect(Collectors.toSet());
                if (left.contains(version)) {
                    throw e;
                }
                lastUnread = version;
            }
        }
        if (first < latest.version()) {
            visitor.accept(latest);
        }
    }
}
