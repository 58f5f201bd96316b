package io.chunkwise.ndarray.source.reader;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import java.io.Serializable;

/** The resources of one reader. */
@Internal
public record ReaderSettings(long budgetBytes, int concurrency) implements Serializable {

    /** Far more than the cores, because a read from an object store mostly waits. */
    public static final int DEFAULT_CONCURRENCY = 16;

    public ReaderSettings {
        if (budgetBytes <= 0 || concurrency <= 0) {
            throw new ValidationException(
                    "'scan.memory-budget' and 'scan.concurrency' must be positive.");
        }
    }
}
