package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.ParquetCompression;
import io.chunkwise.core.SharedOptions;

import org.apache.flink.table.api.ValidationException;

import java.io.Serializable;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * How a sink writes, beside what its table declares. A new instance has the defaults. A sink is
 * immutable, so fields are assigned only on the copy that {@link #with} makes.
 */
final class SinkSettings implements Serializable {

    private static final long serialVersionUID = 1L;

    /** The memory that all writers may hold together. */
    long budgetBytes = SharedOptions.SINK_MEMORY_BUDGET.defaultValue().getBytes();

    /** How long replaced files stay readable. */
    Duration retention = SortedBucketSink.DEFAULT_RETENTION;

    /** Files below this size are merged at checkpoints. */
    long smallFileBytes = SortedBucketSink.DEFAULT_SMALL_FILE_SIZE.getBytes();

    boolean allowStaleRestore;
    ParquetCompression compression = ParquetCompression.SNAPPY;
    SortedBucketSink.RowLayout input = SortedBucketSink.RowLayout.ANY;

    /** Returns a validated copy to which the change has been applied. */
    SinkSettings with(Consumer<SinkSettings> change) {
        SinkSettings copy = new SinkSettings();
        copy.budgetBytes = budgetBytes;
        copy.retention = retention;
        copy.smallFileBytes = smallFileBytes;
        copy.allowStaleRestore = allowStaleRestore;
        copy.compression = compression;
        copy.input = input;
        change.accept(copy);
        if (copy.budgetBytes <= 0 || copy.retention.isNegative()) {
            throw new ValidationException(
                    "A sink needs a memory budget above 0 and a retention of at least 0.");
        }
        return copy;
    }
}
