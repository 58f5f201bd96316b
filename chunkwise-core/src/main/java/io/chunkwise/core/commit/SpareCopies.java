package io.chunkwise.core.commit;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Copies of the files that a committer which was thought dead may yet delete.
 *
 * <p>Nothing can stop a delete that is on its way. So a committer that takes over another's intent
 * first marks it as shared. For a week from then on, whoever puts a file at a key that the intent
 * deletes or replaces keeps a copy here. A late committer puts back what it has deleted, and our
 * readers use the copy meanwhile. A table whose commits were never interrupted has no copies.
 */
final class SpareCopies {

    private final StoreFiles files;
    private final String root;

    SpareCopies(StoreFiles files, String root) {
        this.files = files;
        this.root = root;
    }

    /** Copies the file that a commit is moving to a key, or has moved there. */
    void keep(String key, String source, long commit) throws IOException {
        if (!files.exists(folder(key) + "/" + commit)
                && !copy(source, folder(key) + "/" + commit)) {
            copy(key, folder(key) + "/" + commit);
        }
        dropBefore(key, commit);
    }

    /** Deletes the copies that earlier commits made for a key. */
    void dropBefore(String key, long commit) throws IOException {
        for (long older : commits(key)) {
            if (older < commit) {
                files.deleteOne(folder(key) + "/" + older);
            }
        }
    }

    @Nullable String newest(String key) throws IOException {
        return commits(key).stream()
                .max(Long::compare)
                .map(commit -> folder(key) + "/" + commit)
                .orElse(null);
    }

    /**
     * Puts back each missing file at these keys from its copy, and returns the keys that have
     * copies.
     */
    List<String> restore(Set<String> keys) throws IOException {
        Set<String> folders =
                files.list(root).stream()
                        .map(entry -> root + "/" + entry.name())
                        .collect(Collectors.toSet());
        List<String> kept =
                folders.isEmpty()
                        ? List.of()
                        : keys.stream().filter(key -> folders.contains(folder(key))).toList();
        for (String key : kept) {
            String spare = files.exists(key) ? null : newest(key);
            if (spare != null) {
                copy(spare, key);
            }
        }
        return kept;
    }

    /** Deletes the copies for keys that are no longer at risk. */
    void release(Set<String> keys) throws IOException {
        for (String key : restore(keys)) {
            files.delete(folder(key));
        }
    }

    /** The copy appears whole, and replaces nothing. Returns false if the source is missing. */
    private boolean copy(String from, String to) throws IOException {
        String draft = root + "/" + UUID.randomUUID();
        try (InputStream in = files.storage().open(files.path(from))) {
            if (in == null) {
                return false;
            }
            files.write(draft, in::transferTo);
        }
        files.sync(draft);
        if (!files.moveIfAbsent(draft, to)) {
            files.deleteOne(draft);
        }
        return true;
    }

    private List<Long> commits(String key) throws IOException {
        return files.list(folder(key)).stream().map(copy -> Long.valueOf(copy.name())).toList();
    }

    private String folder(String key) {
        return root + "/" + UUID.nameUUIDFromBytes(key.getBytes(UTF_8));
    }
}
