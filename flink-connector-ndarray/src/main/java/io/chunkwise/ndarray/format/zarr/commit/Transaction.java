package io.chunkwise.ndarray.format.zarr.commit;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Builds one commit and carries it out: data first, metadata last. Until the intent is recorded
 * nothing in the store changes; after that every step can be repeated, by this writer or the next.
 */
@Internal
public final class Transaction {

    /** How many writers of earlier commits can still be recognised in a replay. */
    private static final int REMEMBERED_WRITERS = 1024;

    private static final Duration STALLED_AFTER = Duration.ofSeconds(3);

    private final StoreFiles files;
    private final Commit previous;
    private final Staging staging;
    private final Map<String, Long> writers = new LinkedHashMap<>();
    private final Map<String, String> additions = new LinkedHashMap<>();
    private final Map<String, String> replacements = new LinkedHashMap<>();
    private final Map<String, String> documents = new LinkedHashMap<>();

    private Transaction(StoreFiles files, Commit previous, String label) {
        this.files = files;
        this.previous = previous;
        this.staging = new Staging(files, label);
    }

    /**
     * Finishes any interrupted commit, and begins the next.
     *
     * @param label that of the transaction's own {@link #staging}
     * @param writers those whose batches are being committed
     */
    public static Transaction begin(StoreFiles files, String label, Set<String> writers)
            throws IOException, InterruptedException {
        return new Transaction(files, recover(files, writers), label);
    }

    /**
     * Finishes the last commit if it was interrupted, and returns it.
     *
     * @param writers the caller's own. A commit of others may still be under way, so it is watched
     *     first.
     */
    public static Commit recover(StoreFiles files, Set<String> writers)
            throws IOException, InterruptedException {
        CommitLog log = new CommitLog(files);
        CommitLog.Head head = log.head();
        Commit last = log.read(head.number());
        if (last == null) {
            throw new ConcurrentWriterException(files.root());
        }
        if (head.pending()) {
            if (Collections.disjoint(writers, last.writers().keySet())) {
                requireStalled(files, last);
            }
            carryOut(files, last);
        }
        return last;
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
     * @param isSpent which staging folders are deleted at the end, beside the transaction's own
     * @return the commit's number
     */
    public long commit(boolean overwrite, Predicate<String> isSpent)
            throws IOException, InterruptedException {
        long number = previous.number() + 1;
        Set<String> spent = new TreeSet<>(Set.of(staging.folder()));
        Staging.folders(files).stream().filter(isSpent).forEach(spent::add);
        Commit commit =
                new Commit(
                        number,
                        overwrite ? number : previous.lastOverwrite(),
                        recentWriters(),
                        additions,
                        replacements,
                        documents,
                        List.copyOf(spent));
        // An intent that cannot be carried out would block the store for good.
        files.forEach(
                commit.keys(),
                key -> {
                    String staged = Staging.key(requireNonNull(commit.staged(key)));
                    if (!files.exists(staged)) {
                        throw Staging.gone(files.path(staged));
                    }
                });
        new CommitLog(files).record(commit, staging);
        carryOut(files, commit);
        return number;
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

    /** Two writers that moved the same files at once could delete what the other has placed. */
    private static void requireStalled(StoreFiles files, Commit commit)
            throws IOException, InterruptedException {
        long before = filesLeft(files, commit);
        Thread.sleep(STALLED_AFTER.toMillis());
        if (filesLeft(files, commit) != before
                || !new CommitLog(files).head().equals(new CommitLog.Head(commit.number(), true))) {
            throw new ConcurrentWriterException(files.root());
        }
    }

    private static long filesLeft(StoreFiles files, Commit commit) throws IOException {
        long count = 0;
        for (String folder : commit.spent()) {
            count += files.list(Staging.key(folder)).size();
        }
        return count;
    }

    private static void carryOut(StoreFiles files, Commit commit)
            throws IOException, InterruptedException {
        if (commit.overwrites()) {
            withdrawMetadata(files, commit);
            deleteOthers(files, commit);
        }
        files.forEach(commit.additions().keySet(), key -> place(files, commit, key));
        if (!commit.overwrites() && !files.replacesAtomically()) {
            // Other tools would read a last chunk that is missing for a moment as fill values.
            withdrawMetadata(files, commit);
        }
        files.forEach(commit.replacements().keySet(), key -> place(files, commit, key));
        for (String key : commit.documents().keySet()) {
            place(files, commit, key);
        }
        files.forEach(commit.spent(), folder -> files.delete(Staging.key(folder)));
        new CommitLog(files).markDone(commit.number());
    }

    /** Makes the folder no store to other tools, the root first. */
    private static void withdrawMetadata(StoreFiles files, Commit commit) throws IOException {
        List<String> keys = new ArrayList<>(commit.documents().keySet());
        Collections.reverse(keys);
        for (String key : keys) {
            if (files.exists(Staging.key(requireNonNull(commit.staged(key))))) {
                files.delete(key);
            }
        }
    }

    /** Spares the commit's own keys, so it is safe to repeat after some of them were placed. */
    private static void deleteOthers(StoreFiles files, Commit commit)
            throws IOException, InterruptedException {
        Set<String> kept = commit.keys();
        Set<String> keptFolders = new HashSet<>();
        for (String key : kept) {
            for (int end = key.indexOf('/'); end > 0; end = key.indexOf('/', end + 1)) {
                keptFolders.add(key.substring(0, end));
            }
        }
        // Level by level, files before folders: metadata goes before the chunks it describes.
        Deque<String> folders = new ArrayDeque<>(List.of(""));
        while (!folders.isEmpty()) {
            String folder = folders.remove();
            List<String> otherFiles = new ArrayList<>();
            List<String> otherFolders = new ArrayList<>();
            for (StoreFiles.Listed entry : files.list(folder)) {
                String key = folder.isEmpty() ? entry.name() : folder + "/" + entry.name();
                if (entry.isFolder() && keptFolders.contains(key)) {
                    folders.add(key);
                } else if (entry.isFolder() && !key.equals(CommitLog.WORK_FOLDER)) {
                    otherFolders.add(key);
                } else if (!entry.isFolder() && !kept.contains(key)) {
                    otherFiles.add(key);
                }
            }
            for (String other : otherFolders) {
                for (String document : List.of("zarr.json", ".zarray")) {
                    otherFiles.add(other + "/" + document);
                }
            }
            List<String> metadata = otherFiles.stream().filter(Transaction::isMetadata).toList();
            files.forEach(metadata, files::delete);
            files.forEach(
                    otherFiles.stream().filter(key -> !isMetadata(key)).toList(), files::delete);
            files.forEach(otherFolders, files::delete);
        }
    }

    private static boolean isMetadata(String key) {
        String name = key.substring(key.lastIndexOf('/') + 1);
        return name.equals("zarr.json") || name.startsWith(".z");
    }

    private static void place(StoreFiles files, Commit commit, String key) throws IOException {
        String staged = Staging.key(requireNonNull(commit.staged(key)));
        if (files.exists(staged)) {
            files.move(staged, key);
        } else if (!files.exists(key)) {
            throw new FileNotFoundException(
                    files.path(key)
                            + ": commit "
                            + commit.number()
                            + " cannot be finished, because its staged file "
                            + staged
                            + " is gone");
        }
    }

    private void requireFirst(@Nullable String earlier, String key) {
        checkState(earlier == null, "%s: two writers made '%s'.", files.root(), key);
    }
}
