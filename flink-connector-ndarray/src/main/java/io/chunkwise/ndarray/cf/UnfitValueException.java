package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

/** A value that its column cannot hold. Whoever reads the column adds its name and the file's. */
@Internal
public final class UnfitValueException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    public UnfitValueException(String problem) {
        super(problem);
    }
}
