package io.chunkwise.bucket.table;

import io.chunkwise.bucket.sink.SortedBucketSink;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The options of {@code 'connector' = 'sorted-bucket'}, beside the {@link SharedOptions}. */
@PublicEvolving
public final class SortedBucketOptions {

    public static final ConfigOption<String> SORT_COLUMNS =
            ConfigOptions.key("sort-columns")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The comma-separated columns by which each file is sorted; empty if by none. The default is the bucket key.");

    public static final ConfigOption<Duration> SINK_RETENTION =
            ConfigOptions.key("sink.retention")
                    .durationType()
                    .defaultValue(SortedBucketSink.DEFAULT_RETENTION)
                    .withDescription(
                            "How long the files that an overwrite replaces stay readable for running queries.");

    /** An option of the session, not of a table. */
    public static final ConfigOption<Boolean> OPTIMIZER_ENABLED =
            ConfigOptions.key("sorted-bucket.optimizer.enabled")
                    .booleanType()
                    .defaultValue(true)
                    .withDescription(
                            "Whether joins and aggregates on the bucket key run in the source.");

    private SortedBucketOptions() {}

    /** The names in a comma-separated option. */
    @Internal
    public static List<String> names(String option) {
        return Stream.of(option.split(",", -1))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
