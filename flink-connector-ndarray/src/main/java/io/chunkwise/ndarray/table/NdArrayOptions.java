package io.chunkwise.ndarray.table;

import org.apache.flink.annotation.Internal;
import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;

import java.util.List;
import java.util.stream.Stream;

/** The options of {@code 'connector' = 'ndarray'}, beside the {@link SharedOptions}. */
@PublicEvolving
public final class NdArrayOptions {

    public static final ConfigOption<String> GROUP =
            ConfigOptions.key("group")
                    .stringType()
                    .defaultValue("")
                    .withDescription("A group inside the store, such as 'forecast/surface'.");

    public static final ConfigOption<String> DIMENSIONS =
            ConfigOptions.key("dimensions")
                    .stringType()
                    .defaultValue("")
                    .withDescription(
                            "The comma-separated dimensions whose cells are the rows, if not those that the columns have.");

    public static final ConfigOption<Integer> SCAN_CONCURRENCY =
            ConfigOptions.key("scan.concurrency")
                    .intType()
                    .noDefaultValue()
                    .withDescription("How many chunks one reader fetches and decodes at once.");

    public static final ConfigOption<Boolean> SCAN_PUSH_DOWN =
            ConfigOptions.key("scan.push-down")
                    .booleanType()
                    .defaultValue(true)
                    .withDescription("Whether filters and limits reach the source.");

    private NdArrayOptions() {}

    /** The names in the {@link #DIMENSIONS} option. */
    @Internal
    public static List<String> dimensions(ReadableConfig options) {
        return Stream.of(options.get(DIMENSIONS).split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }
}
