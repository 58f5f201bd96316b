package io.chunkwise.core.commit;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

import static java.util.Objects.requireNonNull;

/**
 * Carries out a recorded intent: data first, metadata last. Any number of committers may do so at
 * once, and any of them may be so late that the table has had further commits. A late move finds
 * its source gone, and a late delete is undone from the {@link SpareCopies}.
 */
final class IntentSteps<D> {

    /** After this long, a committer is taken to be dead and its staged files to be abandoned. */
    static final Duration ABANDONED_AFTER = Duration.ofDays(7);

    private static final int REPLACE_ATTEMPTS = 10;

    private final IntentLog<D> log;
    private final StoreFiles files;
    private final Intent<D> intent;

    IntentSteps(IntentLog<D> log, Intent<D> intent) {
        this.log = log;
        this.files = log.store();
        this.intent = intent;
    }

    /** Carries out an intent whose original committer may still be at work on it. */
    void takeOver() throws IOException, InterruptedException {
        if (!intent.keysAtRisk().isEmpty()) {
            log.markShared(intent.number());
        }
        carryOut();
    }

    void carryOut() throws IOException, InterruptedException {
        // If the intent is still pending here, no later commit exists yet. So if takeOver has
        // marked the intent as shared, every later commit will see that marker.
        IntentLog.Head head = log.head();
        if (!head.isPending(intent.number())) {
            return;
        }
        try {
            Set<Long> shared = keepSpares(head);
            log.beforeSteps(intent);
            changeFiles();
            log.afterSteps(intent);
            files.forEach(intent.spent(), entry -> files.delete(log.staged(entry)));
            log.trim(intent.number(), shared);
        } catch (IOException e) {
            if (log.head().isPending(intent.number())) {
                throw e;
            }
        } finally {
            log.spares.restore(intent.keysAtRisk());
        }
    }

    /**
     * Keeps spare copies of this intent's files that a late committer could delete, and releases
     * copies that have expired. Returns the numbers of the shared commits whose committers may
     * still be alive.
     */
    private Set<Long> keepSpares(IntentLog.Head head) throws IOException, InterruptedException {
        long limit = System.currentTimeMillis() - ABANDONED_AFTER.toMillis();
        Set<Long> liveSharedCommits = new HashSet<>();
        Set<String> atRisk = new HashSet<>();
        Set<String> safeAgain = new HashSet<>();
        for (Map.Entry<Long, Long> marker : head.shared().entrySet()) {
            Intent<D> shared = log.read(marker.getKey());
            if (shared != null
                    && (marker.getValue() > limit || shared.number() == intent.number())) {
                liveSharedCommits.add(shared.number());
                atRisk.addAll(shared.keysAtRisk());
            } else if (shared != null) {
                safeAgain.addAll(shared.keysAtRisk());
            }
        }
        if (!safeAgain.isEmpty()) {
            safeAgain.removeAll(atRisk);
            log.spares.release(safeAgain);
        }
        Set<String> deleted = intent.keysAtRisk();
        files.forEach(
                atRisk,
                key -> {
                    String source = intent.source(key);
                    if (source != null) {
                        log.spares.keep(key, source, intent.number());
                    } else if (deleted.contains(key)) {
                        log.spares.dropBefore(key, intent.number());
                    }
                });
        return liveSharedCommits;
    }

    private void changeFiles() throws IOException, InterruptedException {
        withdraw(intent.withdrawn());
        files.forEach(intent.removed(), files::deleteOne);
        deleteEmptiedFolders();
        files.forEach(intent.additions().keySet(), this::add);

        // Other tools would read a file that is missing for a moment as one without rows. So if a
        // file must be deleted to be replaced, the metadata is deleted first, and those tools see
        // no table until it is back.
        List<String> rootFirst = new ArrayList<>(intent.documents().keySet());
        Collections.reverse(rootFirst);
        Set<String> blockedKeys = ConcurrentHashMap.newKeySet();
        files.forEach(
                intent.replacements().keySet(),
                key -> {
                    if (!place(key)) {
                        blockedKeys.add(key);
                    }
                });
        if (!blockedKeys.isEmpty()) {
            withdraw(rootFirst);
            files.forEach(blockedKeys, this::replace);
        }
        for (String key : intent.documents().keySet()) {
            if (!place(key)) {
                withdraw(rootFirst);
                replace(key);
            }
        }
    }

    private void deleteIfEmpty(String folder) throws IOException {
        // A file of this commit may have taken the folder's place.
        if (!isPlaced(folder) && files.list(folder).isEmpty()) {
            files.deleteOne(folder);
        }
    }

    private boolean isPlaced(String key) throws IOException {
        String source = intent.source(key);
        return source != null && !files.exists(source);
    }

    private void withdraw(List<String> keys) throws IOException {
        for (String key : keys) {
            if (!isPlaced(key)) {
                files.deleteOne(key);
            }
        }
    }

    /** Deletes the folders that this intent's deletes have left empty, the deepest first. */
    private void deleteEmptiedFolders() throws IOException, InterruptedException {
        NavigableMap<Long, Set<String>> byDepth = new TreeMap<>();
        for (List<String> keys : List.of(intent.withdrawn(), intent.removed())) {
            for (String key : keys) {
                long depth = 0;
                for (int end = key.indexOf('/'); end > 0; end = key.indexOf('/', end + 1)) {
                    byDepth.computeIfAbsent(depth++, unused -> new HashSet<>())
                            .add(key.substring(0, end));
                }
            }
        }
        for (Set<String> folders : byDepth.descendingMap().values()) {
            files.forEach(folders, this::deleteIfEmpty);
        }
    }

    private void add(String key) throws IOException {
        if (place(key)) {
            return;
        }
        if (files.exists(key)) {
            // Only this commit puts a file there, so another committer's move is half done.
            files.deleteOne(requireNonNull(intent.source(key)));
        } else if (!place(key)) {
            throw new IOException(files.path(key) + ": cannot be written");
        }
    }

    private void replace(String key) throws IOException {
        for (int attempt = 1; !place(key); attempt++) {
            if (attempt == REPLACE_ATTEMPTS) {
                throw new IOException(files.path(key) + ": cannot be replaced");
            }
            files.deleteOne(key);
        }
    }

    /**
     * Moves the intent's file to a key, unless that has been done. Returns false if another file is
     * in the way.
     */
    private boolean place(String key) throws IOException {
        String source = requireNonNull(intent.source(key));
        if (files.move(source, key)) {
            return true;
        }
        if (files.exists(source)) {
            return false;
        }
        if (source.startsWith(log.stagingArea())
                && !files.exists(key)
                && log.spareOf(key) == null) {
            throw new FileNotFoundException(
                    files.path(key)
                            + ": commit "
                            + intent.number()
                            + " cannot be finished, because its staged file "
                            + source
                            + " is gone");
        }
        return true;
    }
}
