package io.chunkwise.ndarray.sink.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.ndarray.sink.NdArraySink;
import io.chunkwise.ndarray.sink.NdArraySinkBuilder;
import io.chunkwise.ndarray.sink.zarr.SourceMetadata;
import io.chunkwise.ndarray.sink.zarr.StoreSpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.DataType;

import org.apache.calcite.interpreter.Context;

import java.io.IOException;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table as an {@link NdArraySink}. */
@Internal
public final class NdArrayTableSink implements DynamicTableSink, SupportsOverwrite {

    /**
     * The {@link SourceMetadata} as JSON. Only the planner sets this option, which exists so that a
     * compiled plan keeps the metadata.
     */
    static final ConfigOption<String> SOURCE_METADATA =
            ConfigOptions.key("sink.source-metadata").stringType().noDefaultValue();

    private final Configuration options;
    private final DataType rowType;
    private final List<String> key;
    private final ReadableConfig session;
    private boolean overwrite;

    /**
     * See {@link #withAggregate}. A compiled plan does not keep these expressions, so its sink
     * takes the aggregate's rows instead of blocks.
     */
    private List<Expression> aggregateColumns = List.of();

    NdArrayTableSink(
            Configuration options,
            DataType rowType,
            List<String> key,
            ReadableConfig session,
            boolean overwrite) {
        this.options = options;
        this.rowType = rowType;
        this.key = key;
        this.session = session;
        this.overwrite = overwrite;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        return ChangelogMode.insertOnly();
    }

    @Override
    public void applyOverwrite(boolean overwrite) {
        this.overwrite = overwrite;
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        if (infersDimensions() && dimensions().isEmpty()) {
            throw new ValidationException(
                    options.get(SharedOptions.PATH)
                            + ": a grid needs coordinates, but none of the columns "
                            + DataType.getFieldNames(rowType)
                            + " is one. Declare a primary key.");
        }
        NdArraySinkBuilder builder = builder();
        int writers = builder.build().writers(session);
        NdArraySink sink = builder.setParallelism(writers).build();
        if (!dimensions().isEmpty() && metadata().allowsBlocks()) {
            return new BlockSinkProvider(sink, aggregateColumns);
        }
        // Flink shuffles every row into a sink that states a parallelism, so one is stated only
        // where it limits appending writers. A grid sets its writers' parallelism in its own
        // topology.
        boolean constrained =
                options.contains(FactoryUtil.SINK_PARALLELISM)
                        || writers < SinkSizing.jobParallelism(session);
        return dimensions().isEmpty() && constrained
                ? SinkV2Provider.of(sink, writers)
                : SinkV2Provider.of(sink);
    }

    @Override
    public DynamicTableSink copy() {
        return withAggregate(aggregateColumns);
    }

    @Override
    public String asSummaryString() {
        return "ndarray";
    }

    /**
     * This sink, with the metadata of the query's tables.
     *
     * @param lineage of each of its columns
     * @param allowsBlocks whether the query reads only array tables, and those tables let their
     *     scans run on blocks
     */
    public NdArrayTableSink withLineage(List<ColumnLineage> lineage, boolean allowsBlocks) {
        Map<String, ColumnLineage> columns = new LinkedHashMap<>();
        DataType.getFieldNames(rowType)
                .forEach(name -> columns.put(name, lineage.get(columns.size())));
        try {
            // Only a batch job stores strings as times, because a restored stream may have staged
            // its rows as strings.
            SourceMetadata metadata =
                    new InheritedMetadata(columns)
                            .collect(infersDimensions(), isBatch(), allowsBlocks);
            return new NdArrayTableSink(
                    options.clone().set(SOURCE_METADATA, metadata.toJson()),
                    rowType,
                    key,
                    session,
                    overwrite);
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    /**
     * This sink, for a query that is one aggregate on blocks.
     *
     * @param columns the sink's columns, computed from the partial result of a whole group
     */
    public NdArrayTableSink withAggregate(List<Expression> columns) {
        NdArrayTableSink informed = new NdArrayTableSink(options, rowType, key, session, overwrite);
        informed.aggregateColumns = columns;
        return informed;
    }

    /** The options that {@link #withLineage} has added. */
    public Map<String, String> lineageOptions() {
        return Map.of(SOURCE_METADATA.key(), options.get(SOURCE_METADATA));
    }

    /** Refuses options that do not fit each other. Inferred dimensions are not known this early. */
    void validate() {
        if (!infersDimensions()) {
            builder().build().requireMode(isBatch());
        }
    }

    private boolean isBatch() {
        return session.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
    }

    private boolean infersDimensions() {
        return key.isEmpty() && options.get(NdArraySinkOptions.INFER_DIMENSIONS);
    }

    private List<String> dimensions() {
        return infersDimensions() ? metadata().coordinateColumns() : key;
    }

    private SourceMetadata metadata() {
        return options.getOptional(SOURCE_METADATA)
                .map(SourceMetadata::fromJson)
                .orElse(SourceMetadata.NONE);
    }

    /** Lengths may be given in order, or by name. */
    private void setChunking(NdArraySinkBuilder builder) {
        List<String> dimensions = dimensions().isEmpty() ? List.of(StoreSpec.ROW) : dimensions();
        int[] chunks;
        if (isByName(NdArraySinkOptions.CHUNKS)) {
            Map<String, Integer> lengths =
                    NamedLengths.parse(options, NdArraySinkOptions.CHUNKS, dimensions);
            if (lengths.size() < dimensions.size()) {
                if (options.contains(NdArraySinkOptions.SHARDS)) {
                    throw new ValidationException(
                            "'sink.shards' needs 'sink.chunks' for each of " + dimensions + ".");
                }
                lengths.forEach(builder::setChunkLength);
                return;
            }
            chunks = dimensions.stream().mapToInt(lengths::get).toArray();
        } else {
            chunks = shape(NdArraySinkOptions.CHUNKS);
        }
        builder.setChunks(chunks);
        if (isByName(NdArraySinkOptions.SHARDS) && chunks.length == dimensions.size()) {
            Map<String, Integer> lengths =
                    NamedLengths.parse(options, NdArraySinkOptions.SHARDS, dimensions);
            builder.setShards(
                    IntStream.range(0, chunks.length)
                            .map(axis -> lengths.getOrDefault(dimensions.get(axis), chunks[axis]))
                            .toArray());
        } else {
            builder.setShards(shape(NdArraySinkOptions.SHARDS));
        }
    }

    private boolean isByName(ConfigOption<String> option) {
        return options.get(option, "").contains("=");
    }

    private NdArraySinkBuilder builder() {
        NdArraySinkBuilder builder =
                NdArraySink.builder()
                        .setPath(options.get(SharedOptions.PATH))
                        .setDimensions(dimensions().toArray(String[]::new))
                        .setSourceMetadata(metadata())
                        .setMemoryBudget(options.get(SharedOptions.SINK_MEMORY_BUDGET))
                        .setGroup(options.get(NdArraySinkOptions.GROUP))
                        .setAllowStaleRestore(options.get(SharedOptions.SINK_ALLOW_STALE_RESTORE))
                        .setOverwrite(overwrite);
        setChunking(builder);
        options.getOptional(NdArraySinkOptions.ZARR_VERSION).ifPresent(builder::setZarrVersion);
        options.getOptional(FactoryUtil.SINK_PARALLELISM).ifPresent(builder::setParallelism);
        DataType.getFields(rowType)
                .forEach(field -> builder.addColumn(field.getName(), field.getDataType()));
        options.toMap()
                .forEach(
                        (option, value) -> {
                            if (option.startsWith(NdArraySinkOptions.ATTRIBUTE_PREFIX)) {
                                builder.setAttribute(
                                        option.substring(
                                                NdArraySinkOptions.ATTRIBUTE_PREFIX.length()),
                                        value);
                            } else if (option.startsWith(NdArraySinkOptions.FIELDS_PREFIX)) {
                                setColumnOption(builder, option, value);
                            }
                        });
        return builder;
    }

    private void setColumnOption(NdArraySinkBuilder builder, String option, String value) {
        String rest = option.substring(NdArraySinkOptions.FIELDS_PREFIX.length());
        // Names may hold dots, so the longest one that fits is meant.
        String column =
                DataType.getFieldNames(rowType).stream()
                        .filter(name -> rest.startsWith(name + "."))
                        .max(Comparator.comparingInt(String::length))
                        .orElseThrow(
                                () ->
                                        new ValidationException(
                                                "The option '"
                                                        + option
                                                        + "' names none of the columns "
                                                        + DataType.getFieldNames(rowType)
                                                        + "."));
        String setting = rest.substring(column.length() + 1);
        if (setting.equals("length")) {
            builder.setArrayLength(column, integer(option, value));
        } else if (setting.equals("fill-value")) {
            builder.setFillValue(column, value);
        } else if (setting.equals("order")) {
            if (!value.matches("(a|de)scending")) {
                throw new ValidationException(
                        "The option '"
                                + option
                                + "' must be 'ascending' or 'descending', but is '"
                                + value
                                + "'.");
            }
            builder.setDescending(column, value.equals("descending"));
        } else if (setting.startsWith(NdArraySinkOptions.ATTRIBUTE_PREFIX)) {
            builder.setColumnAttribute(
                    column, setting.substring(NdArraySinkOptions.ATTRIBUTE_PREFIX.length()), value);
        } else {
            throw new ValidationException(
                    "The option '"
                            + option
                            + "' is unknown. A column takes 'length', 'fill-value', 'order' and 'attr.<name>'.");
        }
    }

    private int[] shape(ConfigOption<String> option) {
        return options.getOptional(option).stream()
                .flatMap(lengths -> Stream.of(lengths.split(",", -1)))
                .mapToInt(length -> integer(option.key(), length))
                .toArray();
    }

    /**
     * Flink builds the job through {@link DataStreamSinkProvider}, and reads its lineage through
     * {@link SinkV2Provider}.
     */
    private record BlockSinkProvider(NdArraySink sink, List<Expression> aggregateColumns)
            implements DataStreamSinkProvider, SinkV2Provider {

        @Override
        public DataStreamSink<?> consumeDataStream(
                ProviderContext context, DataStream<RowData> rows) {
            return sink.addToQuery(
                    rows, aggregateColumns, Thread.currentThread().getContextClassLoader());
        }

        @Override
        public Sink<RowData> createSink() {
            return sink;
        }

        @Override
        public Optional<Integer> getParallelism() {
            return Optional.empty();
        }
    }

    private static int integer(String option, String text) {
        try {
            return Integer.parseInt(text.strip());
        } catch (NumberFormatException e) {
            throw new ValidationException(
                    "The option '" + option + "' has '" + text + "' where an integer belongs.", e);
        }
    }
}
