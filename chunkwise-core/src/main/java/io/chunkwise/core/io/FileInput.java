package io.chunkwise.core.io;

import org.apache.flink.core.fs.FSDataInputStream;

import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;

/** A file that a {@link Backend} has opened. Not thread-safe. */
abstract class FileInput extends FSDataInputStream {

    /** The JDK copies each read through a native buffer of the same size. */
    static final int LONGEST_READ = 256 << 10;

    abstract long length() throws IOException;

    /**
     * The version that the reads so far have come from, or a later one. Returns null if finding out
     * would take another request.
     */
    abstract @Nullable FileVersion version() throws IOException;

    /**
     * Checks that the file exists, for a backend that does not find that out when it opens a file.
     *
     * @throws FileNotFoundException if it does not
     */
    void requireExists() throws IOException {}
}
