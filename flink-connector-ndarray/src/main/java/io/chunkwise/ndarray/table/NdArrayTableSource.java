package io.chunkwise.ndarray.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.filter.FilterTranslator;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.filter.Conditions;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.MonotonicConditions;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.scan.Selector;
import io.chunkwise.ndarray.schema.MetadataColumns;
import io.chunkwise.ndarray.schema.Survey;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.ndarray.source.enumerator.BoundedDiscovery;
import io.chunkwise.ndarray.source.enumerator.Discovery;
import io.chunkwise.ndarray.source.enumerator.Monitoring;
import io.chunkwise.ndarray.source.reader.AnalysisRun;
import io.chunkwise.ndarray.source.reader.EventTime;
import io.chunkwise.ndarray.source.reader.ReaderSettings;
import io.chunkwise.ndarray.source.split.ScanSplit;

import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column.MetadataColumn;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Collects what the planner pushes down into a {@link ScanSpec}. */
@Internal
public final class NdArrayTableSource
        implements ScanTableSource,
                SupportsProjectionPushDown,
                SupportsReadingMetadata,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsWatermarkPushDown,
                SupportsStatisticReport {

    private final Survey survey;
    private final ResolvedSchema schema;
    private final ReadableConfig options;
    private final ZoneId sessionZone;
    private ScanSpec spec;
    private @Nullable EventTime eventTime;

    NdArrayTableSource(
            Survey survey,
            ScanSpec spec,
            ResolvedSchema schema,
            ReadableConfig options,
            ZoneId sessionZone) {
        this.survey = survey;
        this.spec = spec;
        this.schema = schema;
        this.options = options;
        this.sessionZone = sessionZone;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        return SourceProvider.of(source(spec), parallelism());
    }

    private NdArraySource source(ScanSpec scan) {
        ReaderSettings settings =
                new ReaderSettings(
                        options.get(SharedOptions.SCAN_MEMORY_BUDGET).getBytes(),
                        options.get(NdArrayOptions.SCAN_CONCURRENCY));
        Monitoring monitoring =
                options.getOptional(SharedOptions.MONITOR_INTERVAL)
                        .map(
                                interval ->
                                        new Monitoring(
                                                interval,
                                                options.get(NdArrayOptions.SETTLE_TIME),
                                                options.get(NdArrayOptions.INCOMPLETE_TIMEOUT)))
                        .orElse(null);
        return new NdArraySource(
                NdArrayOptions.location(options),
                survey.single(),
                scan,
                settings,
                monitoring,
                eventTime);
    }

    @Override
    public boolean supportsNestedProjection() {
        return false;
    }

    @Override
    public void applyProjection(int[][] projectedFields, DataType producedDataType) {
        List<String> current = spec.projection();
        spec =
                spec.withColumns(
                        Stream.of(projectedFields).map(field -> current.get(field[0])).toList(),
                        spec.metadata());
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        // Time parts come first, because a scan emits them as the last of its projected columns.
        Map<String, DataType> keys = new LinkedHashMap<>(metadataTimeParts());
        Stream.concat(
                        Stream.of(MetadataColumns.FILE_PATH, MetadataColumns.DATASET_NAME),
                        metadataKeys().values().stream().filter(MetadataColumns::isAttribute))
                .forEach(key -> keys.put(key, DataTypes.STRING()));
        return keys;
    }

    @Override
    public void applyReadableMetadata(List<String> metadataKeys, DataType producedDataType) {
        Set<String> parts = metadataTimeParts().keySet();
        spec =
                spec.withColumns(
                        Stream.concat(
                                        spec.projection().stream()
                                                .filter(name -> !parts.contains(name)),
                                        metadataKeys.stream().filter(parts::contains))
                                .toList(),
                        metadataKeys.stream().filter(key -> !parts.contains(key)).toList());
    }

    /**
     * The time parts that are declared as metadata columns. The binding lists them after the
     * physical columns.
     */
    private Map<String, DataType> metadataTimeParts() {
        Map<String, DataType> parts = new LinkedHashMap<>();
        spec.table().declared().getFields().stream()
                .skip(schema.toPhysicalRowDataType().getChildren().size())
                .forEach(part -> parts.put(part.getName(), DataTypes.of(part.getType())));
        return parts;
    }

    /** Filters only rule out cells here. Flink applies all of them to the rows that are left. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        Map<String, String> pruning = new HashMap<>();
        for (String name : spec.table().declared().getFieldNames()) {
            if (!survey.single()
                    || Selector.canPrune(survey.grids().get(0).column(name))
                    || MonotonicConditions.canPrune(survey.grids().get(0).column(name))) {
                pruning.put(name, name);
            }
        }
        metadataKeys().forEach((name, key) -> pruning.put(name, MetadataColumns.columnName(key)));
        Conditions usable = new Conditions(pruning, sessionZone);
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<Condition> conditions = new ArrayList<>(List.of(spec.condition()));
        for (ResolvedExpression filter : filters) {
            Condition condition = usable.of(FilterTranslator.translate(filter));
            if (options.get(NdArrayOptions.SCAN_PUSH_DOWN) && !condition.equals(Condition.ALWAYS)) {
                accepted.add(filter);
                conditions.add(condition);
            }
        }
        spec = spec.withCondition(new Condition.And(List.copyOf(conditions)));
        return Result.of(accepted, filters);
    }

    @Override
    public void applyLimit(long limit) {
        // A reader of a watched path waits for the answer to its split request, so it could not end
        // at the limit.
        if (options.get(NdArrayOptions.SCAN_PUSH_DOWN) && !spec.table().growing()) {
            spec = spec.withLimit(limit);
        }
    }

    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {
        eventTime =
                new EventTime(schema.getWatermarkSpecs().get(0).getRowtimeAttribute(), strategy);
    }

    public Survey survey() {
        return survey;
    }

    public ScanSpec spec() {
        return spec;
    }

    /** The scan's parallelism, or null unless the table sets it. */
    public @Nullable Integer parallelism() {
        return options.get(FactoryUtil.SOURCE_PARALLELISM);
    }

    public boolean canAnalyse() {
        return options.get(NdArrayOptions.SCAN_PUSH_DOWN)
                && spec.limit() == PullReader.NO_LIMIT
                && !spec.table().growing();
    }

    /** A source of the rows that the analysis makes of this scan's cells. */
    public NdArraySource withAnalysis(Analysis analysis) {
        return source(spec.withAnalysis(analysis));
    }

    /**
     * Pins the table's one dataset in its current state, and returns the serialized split that an
     * {@link AlignedTable} holds.
     */
    public byte[] pin() throws IOException {
        Discovery discovery =
                new BoundedDiscovery(
                        NdArrayOptions.location(options), ScanSpec.of(spec.table()), null);
        return AnalysisRun.pin(new ScanSplit(0, discovery.look(1, Long.MIN_VALUE).slices()));
    }

    /** For a collection, an estimate from the datasets that were opened. */
    @Override
    public TableStats reportStatistics() {
        if (spec.table().growing()
                || survey.grids().stream().anyMatch(grid -> !grid.dataset().name().isEmpty())) {
            return TableStats.UNKNOWN;
        }
        try {
            Storage storage = new Storage();
            if (survey.single()) {
                return new TableStats(ScanPlan.of(storage, survey.grids().get(0), spec).rowCount());
            }
            double rowsEach =
                    survey.grids().stream()
                            .mapToLong(grid -> Box.whole(grid.dimensions()).size())
                            .average()
                            .orElse(0);
            return new TableStats((long) (rowsEach * spec.prune(storage, survey.entries()).size()));
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    @Override
    public NdArrayTableSource copy() {
        NdArrayTableSource copy =
                new NdArrayTableSource(survey, spec, schema, options, sessionZone);
        copy.eventTime = eventTime;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "NdArray";
    }

    /** The metadata key of each metadata column, by column name. Time parts are left out. */
    private Map<String, String> metadataKeys() {
        Map<String, String> keys = new LinkedHashMap<>();
        schema.getColumns().stream()
                .filter(MetadataColumn.class::isInstance)
                .map(MetadataColumn.class::cast)
                .filter(column -> spec.table().declared().getFieldIndex(column.getName()) < 0)
                .forEach(
                        column ->
                                keys.put(
                                        column.getName(),
                                        column.getMetadataKey().orElse(column.getName())));
        return keys;
    }
}
