package io.chunkwise.ndarray.model;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;

import java.io.EOFException;

/** A data file that ends too early, as one does while it is being written. */
@Internal
public final class TruncatedFileException extends EOFException {

    private static final long serialVersionUID = 1L;

    public TruncatedFileException(Path file, String detail) {
        super(file + ": the file is truncated: " + detail);
    }
}
