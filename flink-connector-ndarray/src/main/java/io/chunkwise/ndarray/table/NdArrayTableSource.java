package io.chunkwise.ndarray.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.filter.Condition;
import io.chunkwise.ndarray.filter.FilterTranslator;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.scan.Selector;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.MetadataColumns;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.ndarray.source.reader.ReaderSettings;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;

import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects what the planner pushes down into a {@link ScanSpec}. */
@Internal
public final class NdArrayTableSource
        implements ScanTableSource,
                SupportsProjectionPushDown,
                SupportsReadingMetadata,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsStatisticReport {

    private final Grid grid;
    private final ReadableConfig options;
    private final List<String> attributeKeys;
    private final ZoneId sessionZone;
    private ScanSpec spec;

    /**
     * @param attributeKeys the attributes that the table declares as metadata columns
     */
    NdArrayTableSource(
            Grid grid,
            ScanSpec spec,
            ReadableConfig options,
            List<String> attributeKeys,
            ZoneId sessionZone) {
        this.grid = grid;
        this.spec = spec;
        this.options = options;
        this.attributeKeys = attributeKeys;
        this.sessionZone = sessionZone;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        ReaderSettings settings =
                new ReaderSettings(
                        options.get(SharedOptions.SCAN_MEMORY_BUDGET).getBytes(),
                        options.get(NdArrayOptions.SCAN_CONCURRENCY));
        return SourceProvider.of(
                new NdArraySource(grid.dataset().path(), spec, settings),
                options.get(FactoryUtil.SOURCE_PARALLELISM));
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
        Map<String, DataType> keys = new LinkedHashMap<>();
        keys.put(MetadataColumns.FILE_PATH, DataTypes.STRING());
        attributeKeys.forEach(key -> keys.put(key, DataTypes.STRING()));
        return keys;
    }

    @Override
    public void applyReadableMetadata(List<String> metadataKeys, DataType producedDataType) {
        spec = spec.withColumns(spec.projection(), metadataKeys);
    }

    /** Filters only rule out cells here. Flink applies all of them to the rows that are left. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        Set<String> pruning =
                grid.columns().stream()
                        .filter(Selector::prunes)
                        .map(Column::name)
                        .collect(Collectors.toSet());
        FilterTranslator translator = new FilterTranslator(pruning::contains, sessionZone);
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<Condition> conditions = new ArrayList<>(List.of(spec.condition()));
        for (ResolvedExpression filter : filters) {
            Condition condition = translator.translate(filter);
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
        if (options.get(NdArrayOptions.SCAN_PUSH_DOWN)) {
            spec = spec.withLimit(limit);
        }
    }

    @Override
    public TableStats reportStatistics() {
        try {
            return new TableStats(ScanPlan.of(new Storage(), grid, spec).rowCount());
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    @Override
    public DynamicTableSource copy() {
        return new NdArrayTableSource(grid, spec, options, attributeKeys, sessionZone);
    }

    @Override
    public String asSummaryString() {
        return "NdArray";
    }
}
