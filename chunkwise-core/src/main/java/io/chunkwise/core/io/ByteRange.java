package io.chunkwise.core.io;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import static org.apache.flink.util.Preconditions.checkArgument;

/** A stretch of a file. */
@Internal
public record ByteRange(Path file, long offset, int length) {

    public ByteRange {
        checkArgument(
                offset >= 0 && length >= 0 && offset + length >= 0,
                "%s: %s bytes at offset %s is no valid range.",
                file,
                length,
                offset);
    }

    public long end() {
        return offset + length;
    }
}
