package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.io.FileVersion;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.file.FileFormat;
import io.chunkwise.ndarray.format.file.InputFile;
import io.chunkwise.ndarray.model.Store;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** GRIB, editions 1 and 2. Each type of level is a group. */
@Internal
public final class GribFormat implements FileFormat {

    private static final byte[] MARKER = {'G', 'R', 'I', 'B'};

    /** A bulletin's heading or an archive's own header may come before the first message. */
    private static final int LONGEST_PREFIX = 16 << 10;

    private static final int CACHED_FILES = 256;

    /**
     * Listing the fields takes a read for every message, and the planner, the enumerator and each
     * reader all open a file. So each JVM caches the list.
     */
    private static final SoftCache<CacheKey, List<GribField>> FIELDS =
            new SoftCache<>(CACHED_FILES);

    private record CacheKey(String path, long length, @Nullable FileVersion version) {}

    @Override
    public String name() {
        return "GRIB";
    }

    @Override
    public boolean recognises(InputFile file) {
        return firstMessage(file) >= 0;
    }

    @Override
    public Store open(InputFile file, String group) throws IOException {
        CacheKey key =
                new CacheKey(
                        Storage.format(file.path()),
                        file.length(),
                        file.storage().version(file.path()));
        List<GribField> fields = FIELDS.get(key, () -> Inventory.read(file, firstMessage(file)));
        return Store.of(Cube.dataset(file, fields, group.replace("/", "")));
    }

    @Override
    public boolean hasGroups() {
        return true;
    }

    @Override
    public List<String> extensions() {
        return List.of(".grib", ".grib1", ".grib2", ".grb", ".grb1", ".grb2", ".gb2");
    }

    @Override
    public List<String> sideFileExtensions() {
        return List.of(".idx", ".index");
    }

    private static int firstMessage(InputFile file) {
        for (int offset = 0; offset <= Math.min(LONGEST_PREFIX, file.length()); offset++) {
            int edition = offset + Message.EDITION_OCTET - 1;
            if (file.startHas(offset, MARKER)
                    && (file.startHas(edition, new byte[] {1})
                            || file.startHas(edition, new byte[] {2}))) {
                return offset;
            }
        }
        return -1;
    }
}
