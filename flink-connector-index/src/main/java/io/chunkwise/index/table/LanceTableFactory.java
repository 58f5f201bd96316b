package io.chunkwise.index.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.lookup.LookupOptions;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes the source and the sink of {@code 'connector' = 'lance'}.
 *
 * <p>The factory never throws. Flink would quote all the table's options in its error, and Flink
 * does not know that {@code storage.account_key} is a secret. The source and the sink validate at
 * first use.
 */
@Internal
public final class LanceTableFactory implements DynamicTableSourceFactory, DynamicTableSinkFactory {

    public static final String IDENTIFIER = "lance";

    private final @Nullable LanceCatalog catalog;

    public LanceTableFactory() {
        this.catalog = null;
    }

    /** For a catalog's tables, whose options then need not show its object-store settings. */
    LanceTableFactory(LanceCatalog catalog) {
        this.catalog = catalog;
    }

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(SharedOptions.PATH);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(
                SharedOptions.SCAN_MEMORY_BUDGET,
                SharedOptions.SINK_MEMORY_BUDGET,
                SharedOptions.SINK_ALLOW_STALE_RESTORE,
                SharedOptions.MONITOR_INTERVAL,
                LanceOptions.SCAN_VERSION,
                LanceOptions.SCAN_TAG,
                LanceOptions.SCAN_CHANGES_ONLY,
                LanceOptions.SINK_FILE_SIZE,
                LanceOptions.SINK_COMPACTION_ENABLED,
                LanceOptions.INDEX_COLUMNS,
                LanceOptions.INDEX_MEMORY_BUDGET,
                LanceOptions.LOOKUP_MEMORY_BUDGET,
                LanceOptions.LOOKUP_REFRESH_INTERVAL,
                LanceOptions.SEARCH_METRIC,
                LanceOptions.SEARCH_PROBES,
                LanceOptions.SEARCH_REFINE_FACTOR,
                LanceOptions.SEARCH_CACHE_SIZE,
                LookupOptions.CACHE_TYPE,
                LookupOptions.MAX_RETRIES,
                LookupOptions.PARTIAL_CACHE_EXPIRE_AFTER_ACCESS,
                LookupOptions.PARTIAL_CACHE_EXPIRE_AFTER_WRITE,
                LookupOptions.PARTIAL_CACHE_CACHE_MISSING_KEY,
                LookupOptions.PARTIAL_CACHE_MAX_ROWS,
                LookupOptions.FULL_CACHE_RELOAD_STRATEGY,
                LookupOptions.FULL_CACHE_PERIODIC_RELOAD_INTERVAL,
                LookupOptions.FULL_CACHE_PERIODIC_RELOAD_SCHEDULE_MODE,
                LookupOptions.FULL_CACHE_TIMED_RELOAD_ISO_TIME,
                LookupOptions.FULL_CACHE_TIMED_RELOAD_INTERVAL_IN_DAYS,
                FactoryUtil.SOURCE_PARALLELISM,
                FactoryUtil.SINK_PARALLELISM);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        if (catalog != null) {
            // A RESET may have undone the setting that the catalog's factory made.
            LanceCatalog.preferAtomicCreation(context.getConfiguration());
        }
        return new LanceTableSource(
                () -> declare(context),
                (RowType) context.getPhysicalRowDataType().getLogicalType(),
                VersionColumns.findIn(context.getCatalogTable().getResolvedSchema()));
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        int parallelism = SinkSizing.jobParallelism(context.getConfiguration());
        return catalog == null
                ? new LanceTableSink(
                        () -> declare(context),
                        context.getCatalogTable().getResolvedSchema().getColumns(),
                        parallelism,
                        /* overwrite= */ false)
                : new CatalogTableSink(() -> declare(context), parallelism, catalog, context);
    }

    private DeclaredTable declare(Context context) {
        RowType columns = (RowType) context.getPhysicalRowDataType().getLogicalType();
        FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
        helper.validateExcept(
                Stream.concat(
                                Stream.of(LanceOptions.STORAGE_PREFIX),
                                columns.getFieldNames().stream()
                                        .map(column -> LanceOptions.length(column).key()))
                        .toArray(String[]::new));
        ReadableConfig options = helper.getOptions();
        Map<String, String> storage =
                new HashMap<>(catalog == null ? Map.of() : catalog.folder().root().storage());
        storage.putAll(LanceOptions.storage(context.getCatalogTable().getOptions()));
        LanceLocation location = new LanceLocation(options.get(SharedOptions.PATH), storage);
        List<String> key =
                IntStream.of(context.getPrimaryKeyIndexes())
                        .mapToObj(columns.getFieldNames()::get)
                        .toList();
        return new DeclaredTable(
                location, columns, options, catalog != null && catalog.hasCreated(location), key);
    }
}
