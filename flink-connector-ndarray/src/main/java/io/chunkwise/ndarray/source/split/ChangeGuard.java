package io.chunkwise.ndarray.source.split;

import io.chunkwise.core.io.FileChangedException;
import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.ReadCheck;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Pin;
import io.chunkwise.ndarray.schema.TableBinding;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Fails a reader whose entry is no longer what its {@link Pin} says, so that no answer mixes two
 * versions of the data.
 *
 * <ol>
 *   <li>The enumerator pins each entry when it finds it, and the pin travels in the splits.
 *   <li>A reader does all its reading of the entry through {@link #guardedStorage}, which shows
 *       this class the version of each file that was read. {@link FileGuard} judges a single file,
 *       and {@link StoreGuard} the files of a Zarr store.
 *   <li>Where a version costs a request of its own, the version is checked later: before a
 *       checkpoint, and before the reader ends.
 * </ol>
 *
 * <p>An append changes files but not the cells that the scan reads, so an append is allowed
 * wherever it can be told from an overwrite.
 */
@Internal
public final class ChangeGuard implements ReadCheck {

    private final PinnedEntry pinned;
    private final Map<Path, FileGuard> files = new HashMap<>();
    private final List<StoreGuard> stores = new ArrayList<>();
    private final List<Path> sentinels = new ArrayList<>();

    private ChangeGuard(PinnedEntry pinned) {
        this.pinned = pinned;
        Pin pin = pinned.entry().pin();
        for (DataFile file : pinned.entry().files()) {
            FileVersion version =
                    file.isUnsized()
                            ? pin.versions().get(file.path())
                            : new FileVersion(file.length(), file.modified());
            if (version != null) {
                files.put(file.path(), new FileGuard(pinned, file.path(), version));
            } else if (pin.commits().containsKey(file.path())) {
                StoreGuard store = new StoreGuard(pinned, file.path());
                stores.add(store);
                sentinels.addAll(store.sentinels());
            }
        }
    }

    /**
     * Wraps a storage so that its reads of the entry are checked. Call this once for each opening
     * of the entry. The call does no I/O.
     */
    public static Storage guardedStorage(Storage storage, TableBinding table, Entry entry) {
        return storage.checkedBy(new ChangeGuard(new PinnedEntry(storage, table, entry)));
    }

    @Override
    public List<Path> sentinels() {
        return sentinels;
    }

    @Override
    public void check(Path file, @Nullable FileVersion found, Access access) throws IOException {
        FileGuard guard = files.get(file);
        if (guard != null) {
            guard.check(found);
            return;
        }
        for (StoreGuard store : stores) {
            if (store.holds(file)) {
                store.check(file, found, access);
                return;
            }
        }
        // This is a file beside the dataset, such as a mask, or the folder of a store.
        if (access != Access.STATUS
                && found != null
                && !pinned.isWatched()
                && pinned.isNew(found)) {
            throw new FileChangedException(file, "the file was written after the query began");
        }
    }
}
