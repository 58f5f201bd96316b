package io.chunkwise.core;

import org.apache.flink.annotation.PublicEvolving;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;

/** Options that mean the same in every connector. */
@PublicEvolving
public final class SharedOptions {

    public static final ConfigOption<String> PATH =
            ConfigOptions.key("path")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The file, store or folder that holds the table.");

    public static final ConfigOption<MemorySize> SCAN_MEMORY_BUDGET =
            ConfigOptions.key("scan.memory-budget")
                    .memoryType()
                    .defaultValue(MemorySize.ofMebiBytes(64))
                    .withDescription("The bytes that one reader may have in flight.");

    private SharedOptions() {}
}
