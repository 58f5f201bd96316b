package io.chunkwise.index.table;

import io.chunkwise.index.dataset.ArrowMemory;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.namespace.DirectoryNamespace;
import org.lance.namespace.model.ListTablesRequest;

import java.io.IOException;
import java.io.Serializable;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A catalog's folder, in which the table {@code docs} is {@code docs.lance}, as in LanceDB. */
record CatalogFolder(LanceLocation root) implements Serializable {

    List<String> list() throws IOException {
        Map<String, String> properties =
                new HashMap<>(Map.of("root", root.path(), "manifest_enabled", "false"));
        root.storage()
                .forEach((key, value) -> properties.put(LanceOptions.STORAGE_PREFIX + key, value));
        try (DirectoryNamespace namespace = new DirectoryNamespace()) {
            return root.call(
                    "list",
                    () -> {
                        namespace.initialize(properties, ArrowMemory.ALLOCATOR);
                        return namespace
                                .listTables(new ListTablesRequest().id(List.of()))
                                .getTables()
                                .stream()
                                .sorted()
                                .toList();
                    });
        }
    }

    boolean has(String name) throws IOException {
        try (Snapshot snapshot = isName(name) ? locate(name).find() : null) {
            return snapshot != null;
        }
    }

    LanceLocation locate(String name) {
        if (!isName(name)) {
            throw new ValidationException(
                    "'"
                            + name
                            + "' cannot name a table in "
                            + root
                            + ": it must be the name of one folder.");
        }
        return root.resolve(name + LanceLocation.TABLE_SUFFIX);
    }

    /** A new place in the folder that no listing shows as a table. */
    LanceLocation hiddenPlace() {
        return root.resolve("_chunkwise-" + UUID.randomUUID());
    }

    /** Whether a path is that of a table in this folder. */
    boolean holds(String path) {
        return path.startsWith(root.path() + "/")
                && path.endsWith(LanceLocation.TABLE_SUFFIX)
                && isName(path.substring(root.path().length() + 1));
    }

    void delete(LanceLocation table) throws IOException {
        table.call(
                "delete",
                () -> {
                    Dataset.drop(table.path(), table.storage());
                    return table;
                });
    }

    /** Object stores cannot move a folder. */
    boolean canMove() {
        return localPath(root) != null;
    }

    void move(LanceLocation from, LanceLocation to) throws IOException {
        Path source = localPath(from);
        Path target = localPath(to);
        if (source == null || target == null) {
            throw new IOException(
                    "Cannot rename "
                            + from
                            + ": an object store cannot move a folder. Copy the table with CREATE TABLE AS, and drop it.");
        }
        from.call("rename", () -> Files.move(source, target, StandardCopyOption.ATOMIC_MOVE));
    }

    /**
     * Whether a name can be one folder's name. Under a URI, that excludes the characters that would
     * end the path or start an escape.
     */
    private boolean isName(String name) {
        String special = root.path().startsWith("/") ? "/" : "/\\?#%";
        return name.chars().noneMatch(character -> special.indexOf(character) >= 0);
    }

    private static @Nullable Path localPath(LanceLocation location) {
        String path = location.path();
        if (path.startsWith("file:")) {
            // URLDecoder would turn a plus into a space, which is right only for form data.
            path = URLDecoder.decode(path.replaceFirst("^file:/+", "/").replace("+", "%2B"), UTF_8);
        }
        return path.startsWith("/") ? Path.of(path) : null;
    }
}
