package io.chunkwise.ndarray.source.reader;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;

import java.io.Serializable;

/**
 * The resources of one reader.
 *
 * @param concurrency null to derive it from the cores of the machine that reads
 */
@Internal
public record ReaderSettings(long budgetBytes, @Nullable Integer concurrency)
        implements Serializable {

    public ReaderSettings {
        if (budgetBytes <= 0 || (concurrency != null && concurrency <= 0)) {
            throw new ValidationException(
                    "'scan.memory-budget' and 'scan.concurrency' must be positive.");
        }
    }

    /** More than the cores, because a read from an object store mostly waits. */
    public int effectiveConcurrency() {
        return concurrency != null
                ? concurrency
                : Math.min(16, Math.max(8, 2 * Runtime.getRuntime().availableProcessors()));
    }
}
