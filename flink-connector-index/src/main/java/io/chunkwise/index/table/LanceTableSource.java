package io.chunkwise.index.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.lookup.AllRows;
import io.chunkwise.index.lookup.LanceLookup;
import io.chunkwise.index.lookup.LanceLookupFunction;
import io.chunkwise.index.row.SchemaCheck;
import io.chunkwise.index.search.LanceSearchFunction;
import io.chunkwise.index.search.VectorSearch;
import io.chunkwise.index.source.FollowSettings;
import io.chunkwise.index.source.LanceScan;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.index.source.RowOrigin;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.VectorSearchRuntimeConfigOptions;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.InputFormatProvider;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.VectorSearchTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.lookup.AsyncLookupFunctionProvider;
import org.apache.flink.table.connector.source.lookup.FullCachingLookupProvider;
import org.apache.flink.table.connector.source.lookup.LookupOptions;
import org.apache.flink.table.connector.source.lookup.PartialCachingAsyncLookupProvider;
import org.apache.flink.table.connector.source.lookup.cache.DefaultLookupCache;
import org.apache.flink.table.connector.source.lookup.cache.trigger.CacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.PeriodicCacheReloadTrigger;
import org.apache.flink.table.connector.source.lookup.cache.trigger.TimedCacheReloadTrigger;
import org.apache.flink.table.connector.source.search.VectorSearchFunctionProvider;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.types.pojo.Field;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Scans, with projections, filters and limits pushed down, lookup joins, and vector searches. */
final class LanceTableSource
        implements ScanTableSource,
                LookupTableSource,
                VectorSearchTableSource,
                SupportsProjectionPushDown,
                SupportsFilterPushDown,
                SupportsLimitPushDown,
                SupportsReadingMetadata,
                SupportsStatisticReport {

    /** What the CONFIG argument of VECTOR_SEARCH may set. The last setting is for Flink itself. */
    private static final List<String> SEARCH_SETTINGS =
            List.of(
                    LanceOptions.SEARCH_METRIC.key(),
                    LanceOptions.SEARCH_PROBES.key(),
                    LanceOptions.SEARCH_REFINE_FACTOR.key(),
                    LanceOptions.SEARCH_CACHE_SIZE.key(),
                    VectorSearchRuntimeConfigOptions.ASYNC.key());

    private final Supplier<DeclaredTable> declaration;
    private final Map<String, Column> versionColumns;
    private RowType columns;
    private List<String> filters = List.of();
    private List<String> metadata = List.of();
    private List<RowOrigin> origin = List.of();
    private long limit = PullReader.NO_LIMIT;

    LanceTableSource(
            Supplier<DeclaredTable> declaration,
            RowType columns,
            Map<String, Column> versionColumns) {
        this.versionColumns = versionColumns;
        this.declaration = declaration;
        this.columns = columns;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        // A delete carries the whole of the deleted row.
        return isChangelog() ? ChangelogMode.upsert(false) : ChangelogMode.insertOnly();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        DeclaredTable table = checkedTable();
        ReadableConfig options = table.options();
        LanceScan scan =
                new LanceScan(
                        table.location(),
                        table.version(),
                        storedColumns(),
                        origin,
                        filters.isEmpty() ? null : String.join(" AND ", filters),
                        isChangelog() ? PullReader.NO_LIMIT : limit,
                        options.get(SharedOptions.SCAN_MEMORY_BUDGET).getBytes(),
                        table.following());
        // Several readers would emit a key's changes out of order.
        Integer parallelism =
                isChangelog() ? Integer.valueOf(1) : options.get(FactoryUtil.SOURCE_PARALLELISM);
        return SourceProvider.of(new LanceSource(scan), parallelism);
    }

    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
        DeclaredTable table = checkedTable();
        ReadableConfig options = table.options();
        if (!table.version().isLatest() || !origin.isEmpty()) {
            throw new ValidationException(
                    "A lookup join reads the latest version of "
                            + table.location()
                            + ", and no metadata columns. Use a regular join for an earlier version.");
        }
        for (int[] key : context.getKeys()) {
            if (key.length > 1 || !columns.getTypeAt(key[0]).getChildren().isEmpty()) {
                throw new ValidationException(
                        "The column '"
                                + columns.getFieldNames().get(key[0])
                                + "' cannot be a lookup key: it is nested.");
            }
        }
        LanceLookup lookup =
                new LanceLookup(
                        table.location(),
                        columns,
                        Stream.of(context.getKeys()).map(key -> key[0]).toList(),
                        options.get(LanceOptions.LOOKUP_MEMORY_BUDGET).getBytes(),
                        options.get(LanceOptions.LOOKUP_REFRESH_INTERVAL),
                        options.get(LookupOptions.MAX_RETRIES));
        try (Snapshot snapshot = table.location().latest()) {
            lookup.searchedKey(snapshot);
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
        LanceLookupFunction function = new LanceLookupFunction(lookup);
        return switch (options.get(LookupOptions.CACHE_TYPE)) {
            case NONE -> AsyncLookupFunctionProvider.of(function);
            case PARTIAL ->
                    PartialCachingAsyncLookupProvider.of(
                            function, DefaultLookupCache.fromConfig(options));
            case FULL ->
                    FullCachingLookupProvider.of(
                            InputFormatProvider.of(new AllRows(table.location(), columns)),
                            reloadTrigger(options));
        };
    }

    @Override
    public VectorSearchRuntimeProvider getSearchRuntimeProvider(VectorSearchContext context) {
        DeclaredTable table = checkedTable();
        if (!origin.isEmpty()) {
            throw new ValidationException(
                    "A search of " + table.location() + " has no metadata columns.");
        }
        Configuration options = Configuration.fromMap(table.options().toMap());
        for (Map.Entry<String, String> setting : context.runtimeConfig().toMap().entrySet()) {
            if (!SEARCH_SETTINGS.contains(setting.getKey())) {
                throw new ValidationException(
                        "VECTOR_SEARCH has no setting '"
                                + setting.getKey()
                                + "' for Lance. It has "
                                + SEARCH_SETTINGS
                                + ".");
            }
            options.setString(setting.getKey(), setting.getValue());
        }
        String column = storedColumns().getFieldNames().get(context.getSearchColumns()[0][0]);
        try (Snapshot snapshot = table.version().open(table.location())) {
            VectorSearch.lengthOf(snapshot, column);
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
        return VectorSearchFunctionProvider.of(
                new LanceSearchFunction(
                        new VectorSearch(
                                table.location(),
                                table.version(),
                                storedColumns(),
                                column,
                                options.get(LanceOptions.SEARCH_METRIC),
                                options.get(LanceOptions.SEARCH_PROBES),
                                options.get(LanceOptions.SEARCH_REFINE_FACTOR),
                                options.get(LanceOptions.SEARCH_CACHE_SIZE).getBytes(),
                                options.get(LanceOptions.LOOKUP_REFRESH_INTERVAL))));
    }

    @Override
    public boolean supportsNestedProjection() {
        return false;
    }

    @Override
    public void applyProjection(int[][] projectedFields, DataType producedDataType) {
        List<RowType.RowField> fields = columns.getFields();
        columns =
                new RowType(
                        false,
                        Stream.of(projectedFields).map(field -> fields.get(field[0])).toList());
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        Map<String, DataType> types = new LinkedHashMap<>();
        versionColumns.forEach((key, column) -> types.put(key, column.getDataType()));
        for (RowOrigin part : RowOrigin.values()) {
            types.put(part.key(), DataTypes.BIGINT().notNull());
        }
        return types;
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType producedDataType) {
        metadata = List.copyOf(keys);
        origin =
                keys.stream()
                        .filter(key -> !versionColumns.containsKey(key))
                        .map(key -> RowOrigin.valueOf(key.toUpperCase(Locale.ROOT)))
                        .toList();
    }

    /** Flink evaluates every filter again, so Lance's may keep too many rows but never too few. */
    @Override
    public Result applyFilters(List<ResolvedExpression> offered) {
        if (isChangelog()) {
            // An update that makes a row fail the filter must still reach Flink, to retract the
            // row.
            return Result.of(List.of(), offered);
        }
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<String> all = new ArrayList<>(filters);
        try (Snapshot snapshot = declaration.get().open()) {
            LanceFilters translator = new LanceFilters(snapshot.schema());
            for (ResolvedExpression filter : offered) {
                String text = translator.translate(filter);
                if (text != null) {
                    accepted.add(filter);
                    all.add(text);
                }
            }
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
        filters = List.copyOf(all);
        return Result.of(accepted, offered);
    }

    @Override
    public void applyLimit(long limit) {
        this.limit = limit;
    }

    @Override
    public TableStats reportStatistics() {
        DeclaredTable table = declaration.get();
        if (table.following() != null) {
            return TableStats.UNKNOWN;
        }
        try (Snapshot snapshot = table.open()) {
            return new TableStats(snapshot.rowCount());
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    @Override
    public DynamicTableSource copy() {
        LanceTableSource copy = new LanceTableSource(declaration, columns, versionColumns);
        copy.filters = filters;
        copy.metadata = metadata;
        copy.origin = origin;
        copy.limit = limit;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "Lance";
    }

    private static CacheReloadTrigger reloadTrigger(ReadableConfig options) {
        return switch (options.get(LookupOptions.FULL_CACHE_RELOAD_STRATEGY)) {
            case PERIODIC -> PeriodicCacheReloadTrigger.fromConfig(options);
            case TIMED -> TimedCacheReloadTrigger.fromConfig(options);
        };
    }

    /** The columns that are read from the dataset. Flink expects metadata after the others. */
    private RowType storedColumns() {
        List<RowType.RowField> fields = new ArrayList<>(columns.getFields());
        for (String key : metadata) {
            Column column = versionColumns.get(key);
            if (column != null) {
                fields.add(
                        new RowType.RowField(
                                column.getName(), column.getDataType().getLogicalType()));
            }
        }
        return new RowType(false, fields);
    }

    private boolean isChangelog() {
        FollowSettings following = declaration.get().following();
        return following != null && !following.key().isEmpty();
    }

    private DeclaredTable checkedTable() {
        DeclaredTable table = declaration.get();
        try (Snapshot snapshot = table.open()) {
            List<RowType.RowField> declared = new ArrayList<>(table.columns().getFields());
            if (!table.version().isLatest()) {
                // An old version lacks later columns. The reader objects if the query uses one.
                List<String> stored =
                        snapshot.schema().getFields().stream().map(Field::getName).toList();
                declared.removeIf(column -> !stored.contains(column.getName()));
            }
            SchemaCheck.forReading(snapshot, new RowType(declared));
            return table;
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }
}
