package io.chunkwise.index.dataset;

import org.apache.flink.annotation.Internal;

import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.ReadOptions;
import org.lance.WriteParams;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Where a dataset is, and the object-store settings that reach it. The settings may be secrets, so
 * neither {@link #toString} nor the errors of {@link #call} show them.
 */
@Internal
public record LanceLocation(String path, Map<String, String> storage) implements Serializable {

    /** LanceDB keeps the table {@code docs} in the folder {@code docs.lance}. */
    public static final String TABLE_SUFFIX = ".lance";

    /** Lance's own defaults are gigabytes. */
    private static final long CACHE_BYTES = 16 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(LanceLocation.class);
    private static final Pattern URI_SCHEME = Pattern.compile("[a-zA-Z][\\w+.-]+:/");
    private static final Pattern NOT_FOUND =
            Pattern.compile("(?s)Dataset at path .* was not found: Not found");
    private static final Pattern RUST_SOURCE =
            Pattern.compile(",? (location: )?/\\S+\\.rs:\\d+:\\d+");
    private static final Pattern SECRET_NAME =
            Pattern.compile("(?i)key|secret|token|password|credential|sas|account|auth");

    public LanceLocation {
        checkArgument(!path.isBlank(), "The path of a Lance dataset cannot be empty.");
        // Tasks run in other working directories than the client does.
        path =
                URI_SCHEME.matcher(path).lookingAt()
                        ? path.replaceFirst("/+$", "")
                        : Path.of(path).toAbsolutePath().normalize().toString();
        storage = Map.copyOf(storage);
    }

    public LanceLocation resolve(String child) {
        return new LanceLocation(path + "/" + child, storage);
    }

    /** The latest version, or null if there is no dataset here. */
    public @Nullable Snapshot find() throws IOException {
        return find("open", new ReadOptions.Builder());
    }

    /** A version, or null if it has been cleaned up. */
    public @Nullable Snapshot find(long version) throws IOException {
        return find(
                "open version " + version + " of", new ReadOptions.Builder().setVersion(version));
    }

    public Snapshot latest() throws IOException {
        Snapshot snapshot = find();
        if (snapshot == null) {
            refuseMissingSuffix();
            throw new FileNotFoundException("There is no Lance dataset at " + path + ".");
        }
        return snapshot;
    }

    public Snapshot at(long version) throws IOException {
        return at(version, CACHE_BYTES);
    }

    /** Opens a version, and lets Lance cache this many bytes of its indexes. */
    public Snapshot at(long version, long indexCacheBytes) throws IOException {
        return call(
                "open version " + version + " of",
                () -> open(new ReadOptions.Builder().setVersion(version), indexCacheBytes));
    }

    /** The latest version, after creating an empty dataset if there is none. */
    public Snapshot findOrCreate(Schema schema) throws IOException {
        // Lance lets the later of two racing creations overwrite the earlier.
        synchronized (LanceLocation.class) {
            Snapshot found = find();
            if (found != null) {
                return found;
            }
            refuseMissingSuffix();
            try {
                call("create", () -> create(schema)).close();
            } catch (IOException e) {
                found = find();
                if (found == null) {
                    throw e;
                }
                return found;
            }
            return latest();
        }
    }

    /**
     * Call it when this path has no dataset. It fails if the path with {@link #TABLE_SUFFIX} has
     * one, since the user then probably meant that table.
     */
    public void refuseMissingSuffix() throws IOException {
        // A bucket's name with the suffix would be another bucket.
        if (path.endsWith(TABLE_SUFFIX) || flinkPath().getName().isEmpty()) {
            return;
        }
        try (Snapshot table = new LanceLocation(path + TABLE_SUFFIX, storage).find()) {
            if (table != null) {
                throw new FileNotFoundException(
                        String.format(
                                "There is no Lance dataset at %s, but there is one at %s. Give that path, or another name for a new dataset.",
                                path, table.location()));
            }
        }
    }

    /** Removes this folder and all that it holds. A failure is only logged. */
    public void discard() {
        try {
            call(
                    "delete",
                    () -> {
                        Dataset.drop(path, storage);
                        return path;
                    });
        } catch (IOException e) {
            LOG.debug("The unused folder {} is left.", path, e);
        }
    }

    /**
     * Calls Lance, and turns its failure into one that names this location and holds no secret.
     *
     * @param action completes "Cannot ... PATH"
     */
    public <T> T call(String action, Callable<T> call) throws IOException {
        try {
            return call.call();
        } catch (Exception e) {
            String message = "Cannot " + action + " " + path + ": ";
            String cause =
                    RUST_SOURCE
                            .matcher(Objects.toString(e.getMessage(), e.toString()))
                            .replaceAll("");
            // The cause is not chained, since a store's reply may quote the credentials.
            IOException failure = new IOException(message + redact(cause));
            failure.setStackTrace(e.getStackTrace());
            throw failure;
        }
    }

    /**
     * The path for lineage only. Lance has its own object stores, so Flink may have no file system
     * for the scheme.
     */
    public org.apache.flink.core.fs.Path flinkPath() {
        return new org.apache.flink.core.fs.Path(path);
    }

    @Override
    public String toString() {
        return path;
    }

    private @Nullable Snapshot find(String action, ReadOptions.Builder options) throws IOException {
        Optional<Snapshot> found =
                call(
                        action,
                        () -> {
                            try {
                                return Optional.of(open(options, CACHE_BYTES));
                            } catch (IllegalArgumentException e) {
                                if (NOT_FOUND.matcher(String.valueOf(e.getMessage())).lookingAt()) {
                                    return Optional.empty();
                                }
                                throw e;
                            }
                        });
        return found.orElse(null);
    }

    private Snapshot open(ReadOptions.Builder options, long indexCacheBytes) {
        options.setStorageOptions(storage)
                .setIndexCacheSizeBytes(indexCacheBytes)
                .setMetadataCacheSizeBytes(CACHE_BYTES);
        return new Snapshot(
                this,
                Dataset.open()
                        .allocator(ArrowMemory.ALLOCATOR)
                        .uri(path)
                        .readOptions(options.build())
                        .build());
    }

    private Dataset create(Schema schema) {
        return Dataset.write()
                .allocator(ArrowMemory.ALLOCATOR)
                .uri(path)
                .storageOptions(storage)
                .schema(schema)
                .dataStorageVersion(holdsMap(schema.getFields()) ? "2.2" : "2.1")
                .mode(WriteParams.WriteMode.CREATE)
                .execute();
    }

    private static boolean holdsMap(List<Field> fields) {
        return fields.stream()
                .anyMatch(
                        field ->
                                field.getType() instanceof ArrowType.Map
                                        || holdsMap(field.getChildren()));
    }

    /** The text with any secret among the settings masked. */
    public String redact(String text) {
        String redacted = text;
        for (Map.Entry<String, String> setting : storage.entrySet()) {
            if (SECRET_NAME.matcher(setting.getKey()).find() && !setting.getValue().isEmpty()) {
                redacted = redacted.replace(setting.getValue(), "******");
            }
        }
        return redacted;
    }
}
