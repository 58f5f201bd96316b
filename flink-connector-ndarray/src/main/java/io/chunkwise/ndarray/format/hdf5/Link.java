package io.chunkwise.ndarray.format.hdf5;

import org.apache.flink.annotation.Internal;

/** A named member of a group. */
@Internal
public sealed interface Link {

    String name();

    /** To the object at an address. */
    record Hard(String name, long address) implements Link {}

    /** To a path in the same file. */
    record Soft(String name, String path) implements Link {}

    /** To another file, or of a kind that some application defined. */
    record External(String name) implements Link {}
}
