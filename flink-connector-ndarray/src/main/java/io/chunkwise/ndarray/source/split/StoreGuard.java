package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.FileChangedException;
import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.ReadCheck.Access;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.collection.Pins;
import io.chunkwise.ndarray.collection.SinkCommit;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;
import io.chunkwise.ndarray.schema.Grid;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import static java.util.Objects.requireNonNull;

/**
 * Holds a reader to one state of a Zarr store, whose many files no single version covers.
 *
 * <p>Four things show a change: a file that is newer than the pin, a missing chunk in a local
 * folder that is newer than the pin, another version of the root metadata or of the chunk that
 * {@link Pin.ChunkVersionTest} names, and an overwrite in our sink's log. Each is an error unless
 * an {@link Append} accounts for it. Thread-safe.
 */
final class StoreGuard {

    private static final String SINK_FOLDER = "/.chunkwise";
    private static final Pattern METADATA = Pattern.compile("zarr\\.json|\\.z[a-z]+");

    private final PinnedEntry pinned;
    private final Path root;
    private final String prefix;
    private final Pin pin;
    private final SinkCommit commit;

    /**
     * The pinned files, such as the root metadata, each with its latest version that has been
     * accounted for.
     */
    private final Map<Path, FileVersion> sentinels = new ConcurrentHashMap<>();

    /** New shards, with the version that each had when its index was about to be read. */
    private final Map<Path, FileVersion> newShards = new ConcurrentHashMap<>();

    private @Nullable Append latest;

    /**
     * The finding that the store had only been added to.
     *
     * @param time when the finding was made. It does not account for files that are newer.
     * @param bySink whether our sink appended. Readers follow its appends through its log.
     * @param grown the store after the append, if each changed chunk must still be checked against
     *     it; else null
     */
    private record Append(long time, boolean bySink, @Nullable Dataset grown) {}

    StoreGuard(PinnedEntry pinned, Path root) {
        this.pinned = pinned;
        this.root = root;
        this.prefix = root.getPath() + "/";
        this.pin = pinned.entry().pin();
        this.commit = requireNonNull(pin.commits().get(root));
        Map<Path, FileVersion> known = new HashMap<>(pin.versions());
        if (pin.appendTest() instanceof Pin.ChunkVersionTest test) {
            known.put(test.chunk(), test.version());
        }
        known.keySet().removeIf(file -> !file.getPath().startsWith(prefix));
        sentinels.putAll(known);
    }

    boolean holds(Path file) {
        return file.getPath().startsWith(prefix);
    }

    List<Path> sentinels() {
        return List.copyOf(sentinels.keySet());
    }

    void check(Path file, @Nullable FileVersion found, Access access) throws IOException {
        FileVersion expected = sentinels.get(file);
        if (expected != null) {
            checkSentinel(file, expected, found, access);
        }
        if (file.getPath().indexOf(SINK_FOLDER, prefix.length() - 1) >= 0) {
            return;
        }
        boolean metadata = METADATA.matcher(file.getName()).matches();
        FileVersion evidence = found != null || metadata ? found : nearestLocalFolder(file);
        if (evidence == null || !pinned.isNew(evidence)) {
            return;
        }
        Append append = appendUpTo(evidence.modified(), file);
        Dataset grown = append.grown();
        if (!metadata && grown != null && !isTouchedByAppend(grown, file, found == null)) {
            throw changed(file, found == null ? "deleted, or is about to be written" : "written");
        }
        if (found != null && !(append.bySink() && commit.number() > 0)) {
            checkShard(file, found, access);
        }
    }

    private void checkSentinel(
            Path file, FileVersion expected, @Nullable FileVersion found, Access access)
            throws IOException {
        if (found == null || !found.matches(expected)) {
            appendUpTo(Long.MAX_VALUE, file);
            if (found != null) {
                sentinels.put(file, found);
            }
        } else if (access == Access.STATUS && pin.versions().containsKey(file)) {
            // The sink's overwrite moves in chunks with old modification times, and replaces the
            // root last. Until then only its log shows the change.
            requireNoOverwriteBySink();
        }
    }

    /**
     * Fails a range read of a new shard unless the shard has the version whose index was read,
     * since the index holds the chunks' offsets.
     */
    private void checkShard(Path file, FileVersion found, Access access)
            throws FileChangedException {
        if (access == Access.STATUS) {
            newShards.put(file, found);
        } else if (access == Access.RANGE && !found.equals(newShards.get(file))) {
            throw changed(file, "written");
        }
    }

    /**
     * The version of the nearest folder that exists above a missing file, since deleting a file
     * changes its folder's time. Null on remote storage, which may have no folders.
     */
    private @Nullable FileVersion nearestLocalFolder(Path missing) throws IOException {
        if (Storage.isRemote(root)) {
            return null;
        }
        for (Path folder = missing.getParent();
                (folder.getPath() + "/").startsWith(prefix);
                folder = folder.getParent()) {
            FileVersion version = pinned.storage().version(folder);
            if (version != null) {
                return version;
            }
        }
        throw new FileChangedException(root, "the store was deleted");
    }

    /** Fails unless the store has only been added to, up to this time or up to now. */
    private synchronized Append appendUpTo(long time, Path changedFile) throws IOException {
        if (latest == null || latest.time() <= time) {
            latest = findAppend(changedFile);
        }
        return latest;
    }

    private Append findAppend(Path changedFile) throws IOException {
        long now = System.currentTimeMillis();
        requireNoOverwriteBySink();
        if (commit.mayHaveMovedFiles(pinned.storage(), root, pinned.table().group())) {
            return new Append(now, /* bySink= */ true, null);
        }
        if (pin.appendTest() instanceof Pin.CellChecksumTest test) {
            Grid grid = pinned.reopen();
            if (grid != null) {
                pinned.requireSameCells(grid, test);
                return new Append(now, /* bySink= */ false, null);
            }
        } else if (pin.appendTest() instanceof Pin.ChunkVersionTest test) {
            Dataset grown = reopenIfExtended(test);
            if (grown != null) {
                return new Append(now, /* bySink= */ false, grown);
            }
        }
        throw changed(changedFile, "written or deleted");
    }

    private void requireNoOverwriteBySink() throws IOException {
        if (commit.wasReplaced(pinned.storage(), root, pinned.table().group())) {
            throw new FileChangedException(root, "the store was overwritten");
        }
    }

    private @Nullable Dataset reopenIfExtended(Pin.ChunkVersionTest test) throws IOException {
        FileVersion chunk = pinned.storage().version(test.chunk());
        if (chunk == null || !chunk.matches(test.version())) {
            return null;
        }
        Store store = pinned.table().open(pinned.storage(), pinned.entry());
        Dataset now = store == null ? null : store.open(0);
        if (now == null
                || Pins.encodings(now, pinned.table().declared().getFieldNames())
                        != test.encodings()) {
            return null;
        }
        Map<String, Long> lengths = Pins.lengths(now);
        boolean shrunk =
                test.lengths().entrySet().stream()
                        .anyMatch(old -> lengths.getOrDefault(old.getKey(), -1L) < old.getValue());
        return shrunk ? null : now;
    }

    /**
     * Whether an append explains a changed file. An append writes the files that reach past the old
     * end of a dimension. xarray also writes again every variable that lacks that dimension.
     *
     * @param missing whether the file is missing, so that only its folder shows a change
     */
    private boolean isTouchedByAppend(Dataset grown, Path file, boolean missing) {
        Map<String, Long> old = ((Pin.ChunkVersionTest) requireNonNull(pin.appendTest())).lengths();
        if (grown.dimensions().stream().noneMatch(dimension -> hasGrown(dimension, old))) {
            return false;
        }
        for (Variable variable : grown.variables()) {
            Matcher key =
                    Pattern.compile(
                                    ".*/"
                                            + Pattern.quote(variable.name())
                                            + "(?:\\.zarr)?/(?:c[./]?)?([0-9./]*)")
                            .matcher(file.getPath());
            if (key.matches()) {
                return missing || reachesPastOldEnd(variable, key.group(1).split("[./]", -1), old);
            }
        }
        return false;
    }

    private static boolean reachesPastOldEnd(
            Variable variable, String[] position, Map<String, Long> old) {
        boolean anyGrown = false;
        int[] fileShape = variable.chunks().fileShape();
        for (int axis = 0; axis < Math.min(position.length, fileShape.length); axis++) {
            Dimension dimension = variable.dimensions().get(axis);
            if (hasGrown(dimension, old)) {
                anyGrown = true;
                long end = (Long.parseLong(position[axis]) + 1) * fileShape[axis];
                if (end > requireNonNull(old.get(dimension.name()))) {
                    return true;
                }
            }
        }
        return !anyGrown;
    }

    private static boolean hasGrown(Dimension dimension, Map<String, Long> old) {
        return dimension.length() > old.getOrDefault(dimension.name(), Long.MAX_VALUE);
    }

    private FileChangedException changed(Path file, String how) {
        return new FileChangedException(
                root, "its file " + file.getPath().substring(prefix.length()) + " was " + how);
    }
}
