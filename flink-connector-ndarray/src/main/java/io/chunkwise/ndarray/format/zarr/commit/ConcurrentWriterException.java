package io.chunkwise.ndarray.format.zarr.commit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.io.IOException;

/** A commit was refused, before it changed anything, because another got there first. */
@Internal
public final class ConcurrentWriterException extends IOException {

    private static final long serialVersionUID = 1L;

    public ConcurrentWriterException(Path store) {
        super(
                store
                        + ": another writer has changed the store since this one began. A store takes one writing job at a time.");
    }
}
