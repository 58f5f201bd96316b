package io.chunkwise.core.io;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;

/** Judges the version of each file that a {@link Storage} has read. Must be thread-safe. */
@Internal
@FunctionalInterface
public interface ReadCheck {

    /** What a read took from a file. */
    enum Access {
        STATUS,
        /** A range, which may have been worked out from an earlier read of the file. */
        RANGE,
        /** The bytes from its start, in one go. */
        FROM_START
    }

    /**
     * @param found the version that was read, or a later one; null if there is no such file
     * @throws FileChangedException if what was read must not be used
     */
    void check(Path file, @Nullable FileVersion found, Access access) throws IOException;

    /**
     * Files whose versions vouch for every read, as a store's metadata does for its chunks. Some
     * time after each read, {@link #check} is called with their current versions.
     */
    default List<Path> sentinels() {
        return List.of();
    }
}
