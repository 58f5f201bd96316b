package io.chunkwise.bucket.scan;

import io.chunkwise.bucket.layout.DataFile;

import org.apache.flink.annotation.Internal;

/** The row groups of a file that start within a range of its bytes. */
@Internal
public record FilePart(DataFile file, long start, long end) {

    public static FilePart whole(DataFile file) {
        return new FilePart(file, 0, file.length());
    }
}
