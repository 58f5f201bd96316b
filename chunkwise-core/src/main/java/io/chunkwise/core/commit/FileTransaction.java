package io.chunkwise.core.commit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.runtime.execution.SuppressRestartsException;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Builds one {@link Intent} on the table's latest state, checks it, records it and carries it out.
 * Until it is recorded nothing in the table changes.
 */
@Internal
public final class FileTransaction<D> {

    /**
     * How many ended sinks keep their progress in an intent. A sink whose input has not ended is
     * never dropped, since it may be restored.
     */
    private static final int ENDED_SINKS_KEPT = 1024;

    private static final Pattern COMMITTER_FOLDER = Pattern.compile("commit-(\\d{1,18})\\..*");

    private final IntentLog<D> log;
    private final StoreFiles files;
    private final String owner;
    private final Intent<D> previous;
    private final Staging staging;
    private final List<String> withdrawn = new ArrayList<>();
    private final Set<String> removed = new LinkedHashSet<>();
    private final Map<String, String> moves = new LinkedHashMap<>();
    private final Map<String, String> documents = new LinkedHashMap<>();
    private Predicate<String> isSpent = entry -> false;

    private FileTransaction(IntentLog<D> log, String owner, Intent<D> previous) {
        this.log = log;
        this.files = log.store();
        this.owner = owner;
        this.previous = previous;
        this.staging = new Staging(log, "commit-" + number());
    }

    /** Says what a transaction does, and returns the format's part of the intent. */
    @FunctionalInterface
    public interface Preparation<D> {
        D prepare() throws IOException, InterruptedException;
    }

    /**
     * Finishes any commit that is pending, and begins the next.
     *
     * @param owner the sink that commits
     */
    public static <D> FileTransaction<D> begin(IntentLog<D> log, String owner)
            throws IOException, InterruptedException {
        Intent<D> last = log.latest();
        if (log.head().isPending(last.number())) {
            new IntentSteps<>(log, last).takeOver();
            if (last.owner().equals(owner)) {
                log.markDone(last.number());
            }
        }
        return new FileTransaction<>(log, owner, last);
    }

    public long number() {
        return previous.number() + 1;
    }

    public Intent<D> previous() {
        return previous;
    }

    /** The staging folder for files that the committer itself writes. */
    public Staging staging() {
        return staging;
    }

    /** Moves a file to a key, in place of any that is there. */
    public void move(String source, String key) {
        checkState(moves.put(key, source) == null, "%s: two writers made '%s'.", files.root(), key);
    }

    /**
     * Places a metadata file after all data files, and after the metadata files of earlier calls.
     */
    public void putDocument(String key, byte[] content) throws IOException {
        documents.put(key, log.staged(staging.add(out -> out.write(content))));
    }

    /**
     * Deletes a metadata file before any data changes. Such files are deleted in the order of the
     * calls.
     */
    public void removeMetadata(String key) {
        withdrawn.add(key);
    }

    /** Deletes a file, unless this transaction puts another in its place. */
    public void remove(String key) {
        removed.add(key);
    }

    /**
     * Selects entries of the staging area that nothing can commit any more. They are deleted in the
     * commit's last step.
     */
    public void deleteStaged(Predicate<String> entries) {
        isSpent = isSpent.or(entries);
    }

    /**
     * Prepares the intent, checks it, records it and carries it out.
     *
     * @param progress the committing sink's new progress, or null if none must be recorded
     * @return false if another commit came first
     */
    public boolean commit(@Nullable SinkProgress progress, Preparation<D> preparation)
            throws IOException, InterruptedException {
        Intent<D> intent = null;
        try {
            intent = check(progress, preparation.prepare());
        } catch (IOException | SuppressRestartsException e) {
            // If another commit came first, it may have caused the failure by changing the files,
            // so the caller tries again.
            if (log.head().number() == previous.number()) {
                throw e;
            }
            return false;
        } finally {
            if (intent == null) {
                staging.discard();
            }
        }
        if (progress == null && moves.isEmpty() && intent.keysAtRisk().isEmpty()) {
            return true;
        }
        try {
            if (!log.record(intent)) {
                return false;
            }
        } catch (NoSuchFileException draftDeletedByRival) {
            return false;
        }
        new IntentSteps<>(log, intent).carryOut();
        log.markDone(intent.number());
        return true;
    }

    /**
     * Checks every move and builds the intent. A recorded intent that cannot be carried out would
     * block the table for good.
     */
    private Intent<D> check(@Nullable SinkProgress progress, D details)
            throws IOException, InterruptedException {
        staging.sync();
        Set<String> deleted = new HashSet<>(removed);
        deleted.addAll(withdrawn);
        Map<String, String> sourcesByKey = new HashMap<>(moves);
        sourcesByKey.putAll(documents);
        Set<String> occupiedKeys = ConcurrentHashMap.newKeySet();
        files.forEach(
                sourcesByKey.keySet(),
                key -> {
                    String source = requireNonNull(sourcesByKey.get(key));
                    if (!files.exists(source)) {
                        throw Staging.gone(files.path(source));
                    }
                    if (!files.allowsName(key)) {
                        throw new IOException(
                                files.path(key) + ": the name is too long for the file system");
                    }
                    if (files.checkTarget(key, deleted)) {
                        occupiedKeys.add(key);
                    }
                });
        Map<String, String> additions = new LinkedHashMap<>();
        Map<String, String> replacements = new LinkedHashMap<>();
        moves.forEach(
                (key, source) ->
                        (occupiedKeys.contains(key) ? replacements : additions).put(key, source));
        return new Intent<>(
                number(),
                owner,
                sinks(progress),
                withdrawn,
                removed.stream().filter(key -> !sourcesByKey.containsKey(key)).toList(),
                additions,
                replacements,
                documents,
                files.list(log.stagingArea()).stream()
                        .map(StoreFiles.FolderEntry::name)
                        .filter(isSpent.or(this::isSpentCommitterFolder))
                        .toList(),
                details);
    }

    /**
     * Whether a committer staged the entry for this commit number or an earlier one. Such files are
     * of no use once the number is taken.
     */
    private boolean isSpentCommitterFolder(String entry) {
        Matcher name = COMMITTER_FOLDER.matcher(entry);
        return name.matches() && Long.parseLong(name.group(1)) <= number();
    }

    private Map<String, SinkProgress> sinks(@Nullable SinkProgress progress) {
        Map<String, SinkProgress> sinks = new LinkedHashMap<>(previous.sinks());
        if (progress != null) {
            sinks.remove(owner);
            sinks.put(owner, progress);
        }
        List<String> ended =
                sinks.entrySet().stream()
                        .filter(sink -> sink.getValue().endedJob() != null)
                        .map(Map.Entry::getKey)
                        .toList();
        ended.stream().limit(Math.max(0, ended.size() - ENDED_SINKS_KEPT)).forEach(sinks::remove);
        return sinks;
    }
}
