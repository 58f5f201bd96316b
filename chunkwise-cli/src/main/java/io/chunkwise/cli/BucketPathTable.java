package io.chunkwise.cli;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Map;

/** Finds a Bucket table at a path. */
final class BucketPathTable {
    private BucketPathTable() {}

    /** The table, or null if the path holds none. */
    static @Nullable PathTable find(String path, Map<String, String> options) throws IOException {
        return null;
    }
}
