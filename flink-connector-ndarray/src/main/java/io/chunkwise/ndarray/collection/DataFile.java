package io.chunkwise.ndarray.collection;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

/**
 * A file or a Zarr store, as a listing shows it.
 *
 * @param length {@link #UNSIZED} for a store or a URL
 * @param variable what the path pattern's {@code {variable}} matched, or empty
 */
@Internal
public record DataFile(Path path, long length, long modified, String variable) {

    public static final long UNSIZED = -1;

    static DataFile unsized(Path path) {
        return new DataFile(path, UNSIZED, 0, "");
    }

    public boolean isUnsized() {
        return length == UNSIZED;
    }
}
