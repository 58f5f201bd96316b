package io.chunkwise.core.sink;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.Serializable;

/**
 * How a sink spends its memory budget: on how many writers, and on batches of what size.
 *
 * @param totalBytes {@code sink.memory-budget}, for all writers together
 * @param rowBytes the estimated width of the smallest thing that a writer cannot split
 * @param standingBytes what a writer holds outside its batches, such as a library's native buffers
 */
@Internal
public record SinkSizing(long totalBytes, long rowBytes, long standingBytes)
        implements Serializable {

    public static final long LARGEST_BATCH_BYTES = 16 << 20;

    /** More rows in a batch would save nothing. */
    public static final int MOST_BATCH_ROWS = 1 << 17;

    /**
     * One batch is being filled, one is being written, and a third evens out the pace of the two.
     */
    private static final int BATCHES_IN_FLIGHT = 3;

    private static final long SMALLEST_BUDGET_BYTES = 3 << 20;
    private static final Logger LOG = LoggerFactory.getLogger(SinkSizing.class);

    public SinkSizing {
        if (totalBytes <= 0) {
            throw new ValidationException(
                    "'" + SharedOptions.SINK_MEMORY_BUDGET.key() + "' must be more than 0 bytes.");
        }
    }

    /** The job's parallelism, from a table's or an environment's configuration. */
    public static int jobParallelism(ReadableConfig configuration) {
        int ofTables =
                configuration.get(
                        ConfigOptions.key("table.exec.resource.default-parallelism")
                                .intType()
                                .defaultValue(-1));
        return Math.max(
                1, ofTables > 0 ? ofTables : configuration.get(CoreOptions.DEFAULT_PARALLELISM));
    }

    /** The most bytes that one writer can use. */
    public long writerBytes() {
        return standingBytes + usableBytes();
    }

    /**
     * Decides the number of writers, and logs why.
     *
     * @param sink what the log calls the sink
     * @param requested {@code sink.parallelism}, if given
     */
    public int writers(String sink, int jobParallelism, @Nullable Integer requested) {
        if (requested != null) {
            if (requested <= 0) {
                throw new ValidationException(
                        "'sink.parallelism' must be at least 1, but is " + requested + ".");
            }
            LOG.info("{} gets {} writers, as 'sink.parallelism' says.", sink, requested);
            return requested;
        }
        int writers = (int) Math.max(1, Math.min(jobParallelism, totalBytes / writerBytes()));
        LOG.info(
                "{} gets {} writers at a job parallelism of {}: for rows of about {} bytes a writer needs {}, and 'sink.memory-budget' is {}.",
                sink,
                writers,
                jobParallelism,
                rowBytes,
                new MemorySize(writerBytes()).toHumanReadableString(),
                new MemorySize(totalBytes).toHumanReadableString());
        return writers;
    }

    /** The budget for the batches of one writer. Call it in the JVM where that writer runs. */
    public ByteBudget newWriterBudget(int writers) {
        long share = totalBytes / writers;
        // Standing bytes that take the whole share must not shrink batches to single rows.
        long forBatches = Math.max(share - standingBytes, Math.min(share, SMALLEST_BUDGET_BYTES));
        return new ByteBudget(
                Math.max(1, HeapShare.WRITER.limit(Math.min(forBatches, usableBytes()))));
    }

    /**
     * The size at which a writer with this budget cuts its batches. A wider row is a batch by
     * itself.
     */
    public static long batchBytes(ByteBudget budget) {
        return Math.max(1, Math.min(LARGEST_BATCH_BYTES, budget.size() / BATCHES_IN_FLIGHT));
    }

    private long usableBytes() {
        long batch = Math.min(LARGEST_BATCH_BYTES, rowBytes * MOST_BATCH_ROWS);
        return BATCHES_IN_FLIGHT * Math.max(rowBytes, batch);
    }
}
