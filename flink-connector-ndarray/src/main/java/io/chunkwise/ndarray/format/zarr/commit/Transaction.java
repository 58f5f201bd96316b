package io.chunkwise.ndarray.format.zarr.commit;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Builds one commit and records it. Until then nothing in the store changes; after that the commit
 * counts, and this writer or the next carries it out.
 */
@Internal
public final class Transaction {

    /** How many writers of earlier commits can still be recognised in a replay. */
    private static final int REMEMBERED_WRITERS = 1024;

    private static final int REMEMBERED_SPANS = 64;

    private final StoreFiles files;
    private final String job;
    private final Commit previous;
    private final Staging staging;
    private final Map<String, Long> writers = new LinkedHashMap<>();
    private final Map<String, String> additions = new LinkedHashMap<>();
    private final Map<String, String> replacements = new LinkedHashMap<>();
    private final Map<String, String> documents = new LinkedHashMap<>();
    private final List<Commit.Span> claimed = new ArrayList<>();
    private final List<Commit.Span> abandoned;

    private Transaction(StoreFiles files, String job, Commit previous, String label) {
        this.files = files;
        this.job = job;
        this.previous = previous;
        this.staging = new Staging(files, label);
        this.abandoned = new ArrayList<>(previous.abandoned());
    }

    /**
     * Finishes any interrupted commit, and begins the next. Another job's commit may still be under
     * way, so it is watched first.
     *
     * @param job names the caller, across its restarts
     * @param label that of the transaction's own {@link #staging}
     * @param writers those whose batches are being committed, perhaps from an earlier job
     */
    public static Transaction begin(StoreFiles files, String job, String label, Set<String> writers)
            throws IOException, InterruptedException {
        CommitLog log = new CommitLog(files);
        CommitLog.Head head = log.head();
        Commit last = log.read(head.number());
        if (last == null) {
            throw new ConcurrentWriterException(files.root());
        }
        Transaction next = new Transaction(files, job, last, label);
        if (head.pending()) {
            boolean own =
                    last.knows(job)
                            ? last.isBy(job)
                            : !Collections.disjoint(writers, last.writers().keySet());
            if (!own) {
                CommitSteps.requireStalled(files, last);
            }
            CommitSteps.carryOut(files, last);
            if (own || last.claimed().isEmpty()) {
                log.markDone(last.number());
            } else {
                // Until the next commit says so, only the lack of the marker tells of the failure.
                next.abandoned.addAll(last.claimed());
            }
        }
        return next;
    }

    public StoreFiles files() {
        return files;
    }

    /** The rows that are in the store although their jobs failed, and that no job has claimed. */
    public List<Commit.Span> abandoned() {
        return List.copyOf(abandoned);
    }

    /** Notes the rows of a job that has no checkpoints: new ones, or some that were abandoned. */
    public void claim(Commit.Span rows) {
        abandoned.remove(rows);
        claimed.add(rows);
    }

    public Commit previous() {
        return previous;
    }

    public Staging staging() {
        return staging;
    }

    /** Notes a writer's batch, so that a replay of it is recognised. */
    public void include(String writer, long sequence) {
        writers.merge(writer, sequence, Math::max);
    }

    /** Places a chunk that lies beyond what the store's metadata describes. */
    public void add(String key, String staged) {
        requireFirst(additions.put(key, staged), key);
    }

    /** Places a last chunk that has grown. */
    public void replace(String key, String staged) {
        requireFirst(replacements.put(key, staged), key);
    }

    /** Places a metadata file after all chunks, and after the files given before it. */
    public void putDocument(String key, byte[] content) throws IOException {
        requireFirst(documents.put(key, staging.add(out -> out.write(content))), key);
    }

    /**
     * @param overwrite whether every other file in the store is deleted
     * @param isSpent the labels of the staging folders to delete at the end, beside its own
     */
    public void commit(boolean overwrite, Predicate<String> isSpent)
            throws IOException, InterruptedException {
        long number = previous.number() + 1;
        writers.put(job, number);
        Set<String> spent = new TreeSet<>(Set.of(staging.folder()));
        Staging.folders(files).stream()
                .filter(folder -> isSpent.test(Staging.label(folder)))
                .forEach(spent::add);
        Commit commit =
                new Commit(
                        number,
                        overwrite ? number : previous.lastOverwrite(),
                        recentWriters(),
                        additions,
                        replacements,
                        documents,
                        List.copyOf(spent),
                        claimed,
                        abandoned.subList(
                                overwrite
                                        ? abandoned.size()
                                        : Math.max(0, abandoned.size() - REMEMBERED_SPANS),
                                abandoned.size()));
        // An intent that cannot be carried out would block the store for good.
        files.forEach(
                commit.keys(),
                key -> {
                    String staged = Staging.key(requireNonNull(commit.staged(key)));
                    if (!files.exists(staged)) {
                        throw Staging.gone(files.path(staged));
                    }
                });
        CommitLog log = new CommitLog(files);
        log.record(commit, staging);
        CommitSteps.carryOut(files, commit);
        log.markDone(number);
    }

    private Map<String, Long> recentWriters() {
        Map<String, Long> recent = new LinkedHashMap<>();
        previous.writers().entrySet().stream()
                .skip(
                        Math.max(
                                0,
                                previous.writers().size()
                                        - Math.max(REMEMBERED_WRITERS, 2 * writers.size())))
                .filter(writer -> !writers.containsKey(writer.getKey()))
                .forEach(writer -> recent.put(writer.getKey(), writer.getValue()));
        recent.putAll(writers);
        return recent;
    }

    private void requireFirst(@Nullable String earlier, String key) {
        checkState(earlier == null, "%s: two writers made '%s'.", files.root(), key);
    }
}
