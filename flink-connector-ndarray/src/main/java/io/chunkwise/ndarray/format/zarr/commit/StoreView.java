package io.chunkwise.ndarray.format.zarr.commit;

import io.chunkwise.core.commit.Intent;
import io.chunkwise.core.commit.IntentLog;
import io.chunkwise.core.commit.StoreFiles;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;

/**
 * Reads a store as of a whole commit, whatever a writer is doing or left undone. Where a recorded
 * intent names a file, the staged file is read until it has been moved into place. A file that is
 * missing is looked for among the spare copies, which cover for a late delete by a committer that
 * was thought dead. Thread-safe.
 */
@Internal
public final class StoreView {

    private static final int ATTEMPTS = 100;

    private final StoreFiles files;
    private final ZarrLog log;
    private final State stateAtOpen;
    private volatile State latestState;

    /** The view of the group that is read, if our sink has written it with a log of its own. */
    private @Nullable StoreView group;

    /** Reads one file, which may be a staged or spare copy of the file that was asked for. */
    @FunctionalInterface
    public interface Fetch<T> {
        /** Null if there is no such file. */
        @Nullable T from(Path file) throws IOException;
    }

    /** Reads metadata through a view. */
    @FunctionalInterface
    public interface Opener<T> {
        @Nullable T open(StoreView view) throws IOException;
    }

    /** Reads one group's metadata through a view. */
    @FunctionalInterface
    public interface GroupOpener<T> {
        @Nullable T open(StoreView view, String group) throws IOException;
    }

    /**
     * @param hasSpares whether files have spare copies, because a late committer may delete them
     *     for a moment
     */
    private record State(
            long number, @Nullable Intent<ZarrLog.Details> pending, boolean hasSpares) {}

    private StoreView(StoreFiles files) throws IOException {
        this.files = files;
        this.log = new ZarrLog(files);
        this.stateAtOpen = readState();
        this.latestState = stateAtOpen;
    }

    /** Opens one group of a store as of a whole commit. */
    public static <T> @Nullable T open(
            Storage storage, Path root, String group, GroupOpener<T> opener) throws IOException {
        StoreFiles whole = StoreFiles.of(storage, root);
        String name = group.replaceAll("^/+|/+$", "");
        if (name.isEmpty()) {
            return open(whole, view -> opener.open(view, group));
        }
        return open(
                StoreFiles.of(storage, whole.path(name)),
                inner -> {
                    // The root's consolidated metadata leaves out a group that is being replaced.
                    if (overwrites(inner.stateAtOpen.pending())) {
                        return opener.open(inner, "");
                    }
                    return open(
                            whole,
                            outer -> {
                                outer.group = inner.commitNumber() > 0 ? inner : null;
                                return opener.open(outer, group);
                            });
                });
    }

    /** Runs the opener, and runs it again if a commit began meanwhile. */
    public static <T> @Nullable T open(StoreFiles files, Opener<T> opener) throws IOException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            StoreView view = new StoreView(files);
            try {
                T result = opener.open(view);
                if (view.isCurrent()) {
                    return result;
                }
            } catch (IOException e) {
                if (view.isCurrent()) {
                    throw e;
                }
            }
        }
        throw tooBusy(files);
    }

    public StoreFiles files() {
        return files;
    }

    /** The view whose log covers a file: this one, or that of the group which is read. */
    public StoreView viewFor(Path file) {
        return group != null && file.getPath().startsWith(group.files.root().getPath() + "/")
                ? group
                : this;
    }

    /** Whether a missing file may have a spare copy, which only a read through this view finds. */
    public boolean hasSpares() {
        return stateAtOpen.hasSpares();
    }

    /** The commit that this view shows; 0 for a store that our sink never wrote. */
    public long commitNumber() {
        return stateAtOpen.number();
    }

    /** Whether that commit was still being carried out when the view was opened. */
    public boolean isPending() {
        return stateAtOpen.pending() != null;
    }

    /** Whether no commit has begun since the view was opened. It asks the store. */
    public boolean isCurrent() throws IOException {
        return isCurrent(stateAtOpen);
    }

    /**
     * Whether our sink has replaced the store's content since one of its commits, or the store was
     * deleted. It costs one listing, and one more read if there has been a commit since.
     *
     * @param commitNumber the {@link #commitNumber} of an earlier view
     */
    public static boolean wasReplacedSince(Storage storage, Path root, long commitNumber)
            throws IOException {
        ZarrLog log = new ZarrLog(StoreFiles.of(storage, root));
        long head = log.head().number();
        return head < commitNumber
                || (head > commitNumber && log.latest().details().lastOverwrite() > commitNumber);
    }

    /** Reads a metadata file, from within {@link #open}. */
    public <T> @Nullable T document(Path file, Fetch<T> fetch) throws IOException {
        StoreView view = viewFor(file);
        return view.fetch(view.stateAtOpen, file, fetch);
    }

    /**
     * Reads a chunk file that later commits may replace with one that has more cells.
     *
     * @param oneRequest whether the fetch reads the file in one go, and so cannot mix two versions
     */
    public <T> @Nullable T chunk(Path file, boolean oneRequest, Fetch<T> fetch) throws IOException {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            State state = latestState;
            try {
                T result = fetch(state, file, fetch);
                if ((oneRequest && result != null) || isCurrent(state)) {
                    return result;
                }
            } catch (IOException e) {
                if (isCurrent(state)) {
                    throw e;
                }
            }
            catchUp();
        }
        throw tooBusy(files);
    }

    private boolean isCurrent(State state) throws IOException {
        return log.head().number() == state.number();
    }

    private State readState() throws IOException {
        IntentLog.Head head = log.head();
        return new State(
                head.number(),
                head.isPending() ? log.read(head.number()) : null,
                !head.shared().isEmpty());
    }

    private void catchUp() throws IOException {
        State state = readState();
        if (wasReplacedSince(files.storage(), files.root(), stateAtOpen.number())) {
            throw new IOException(
                    files.root() + ": the store was overwritten while it was being read");
        }
        latestState = state;
    }

    private <T> @Nullable T fetch(State state, Path file, Fetch<T> fetch) throws IOException {
        Intent<ZarrLog.Details> pending = state.pending();
        if (pending == null && !state.hasSpares()) {
            return fetch.from(file);
        }
        String key =
                file.getPath().substring(files.root().getPath().length()).replaceFirst("^/", "");
        String staged = pending == null ? null : pending.source(key);
        if (staged == null) {
            return overwrites(pending) ? null : fetchOrSpare(key, fetch);
        }
        try {
            T result = fetch.from(files.path(staged));
            if (result != null) {
                return result;
            }
        } catch (IOException e) {
            if (files.exists(staged)) {
                throw e;
            }
        }
        T placed = fetchOrSpare(key, fetch);
        if (placed == null) {
            throw new FileNotFoundException(
                    file + ": commit " + state.number() + " wrote this file, but it is gone");
        }
        return placed;
    }

    private <T> @Nullable T fetchOrSpare(String key, Fetch<T> fetch) throws IOException {
        T result = fetch.from(files.path(key));
        String spare = result == null ? log.spareOf(key) : null;
        return spare == null ? result : fetch.from(files.path(spare));
    }

    private static boolean overwrites(@Nullable Intent<ZarrLog.Details> intent) {
        return intent != null && intent.details().lastOverwrite() == intent.number();
    }

    private static IOException tooBusy(StoreFiles files) {
        return new IOException(
                files.root()
                        + ": the store is committed to faster than it can be read. Lengthen the writer's checkpoint interval.");
    }
}
