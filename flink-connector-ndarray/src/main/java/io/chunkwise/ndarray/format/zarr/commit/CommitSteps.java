package io.chunkwise.ndarray.format.zarr.commit;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

import static java.util.Objects.requireNonNull;

/** Carries out a recorded commit: data first, metadata last. Every step can be repeated. */
final class CommitSteps {

    private static final Duration STALLED_AFTER = Duration.ofSeconds(3);

    private CommitSteps() {}

    /** Two writers that moved the same files at once could delete what the other has placed. */
    static void requireStalled(StoreFiles files, Commit commit)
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

    /** Does all but mark the commit as done. */
    static void carryOut(StoreFiles files, Commit commit) throws IOException, InterruptedException {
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
            List<String> metadata = otherFiles.stream().filter(CommitSteps::isMetadata).toList();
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
}
