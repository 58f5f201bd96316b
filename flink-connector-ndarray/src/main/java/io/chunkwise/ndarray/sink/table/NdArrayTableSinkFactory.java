package io.chunkwise.ndarray.sink.table;

import io.chunkwise.core.SharedOptions;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.FactoryUtil;

import org.apache.calcite.interpreter.Context;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Creates the sinks of {@code 'connector' = 'ndarray'}. It validates the options that start with
 * {@code sink.}, {@code fields.} and {@code attr.}, and leaves the rest to the source's factory.
 */
@Internal
public final class NdArrayTableSinkFactory implements DynamicTableSinkFactory {

    @Override
    public String factoryIdentifier() {
        return "ndarray";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(SharedOptions.PATH);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(
                NdArraySinkOptions.GROUP,
                NdArraySinkOptions.ZARR_VERSION,
                NdArraySinkOptions.CHUNKS,
                NdArraySinkOptions.SHARDS,
                NdArraySinkOptions.INFER_DIMENSIONS,
                SharedOptions.SINK_MEMORY_BUDGET,
                SharedOptions.SINK_ALLOW_STALE_RESTORE,
                FactoryUtil.SINK_PARALLELISM);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        Map<String, String> given = context.getCatalogTable().getOptions();
        Configuration options = Configuration.fromMap(given);
        FactoryUtil.validateFactoryOptions(this, options);
        FactoryUtil.validateUnconsumedKeys(
                factoryIdentifier(),
                given.keySet().stream()
                        .filter(
                                key ->
                                        key.startsWith("sink.")
                                                && !key.equals(
                                                        NdArrayTableSink.SOURCE_METADATA.key()))
                        .collect(Collectors.toSet()),
                optionalOptions().stream().map(ConfigOption::key).collect(Collectors.toSet()));
        if (!given.getOrDefault("path.pattern", "").isEmpty()) {
            throw new ValidationException(
                    "A table with 'path.pattern' cannot be written: the sink writes one store at its 'path'.");
        }
        ResolvedSchema schema = context.getCatalogTable().getResolvedSchema();
        NdArrayTableSink sink =
                new NdArrayTableSink(
                        options,
                        context.getPhysicalRowDataType(),
                        schema.getPrimaryKey().map(key -> key.getColumns()).orElse(List.of()),
                        context.getConfiguration(),
                        /* overwrite= */ false);
        // A grid in streaming mode is refused here. Later, the planner would blame the query for
        // its updates instead.
        sink.validate();
        return sink;
    }
}
