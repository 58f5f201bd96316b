package io.chunkwise.ndarray.table;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.scan.PrimaryKeys;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.schema.Grid;
import io.chunkwise.ndarray.schema.MetadataColumns;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.Column.MetadataColumn;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.UniqueConstraint;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Creates the tables of {@code 'connector' = 'ndarray'}. */
@Internal
public final class NdArrayTableFactory implements DynamicTableSourceFactory {

    public static final String IDENTIFIER = "ndarray";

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
                NdArrayOptions.GROUP,
                NdArrayOptions.DIMENSIONS,
                NdArrayOptions.SCAN_CONCURRENCY,
                NdArrayOptions.SCAN_PUSH_DOWN,
                SharedOptions.SCAN_MEMORY_BUDGET,
                FactoryUtil.SOURCE_PARALLELISM);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
        helper.validate();
        ReadableConfig options = helper.getOptions();
        ResolvedSchema schema = context.getCatalogTable().getResolvedSchema();
        ScanSpec spec =
                ScanSpec.of(
                        options.get(NdArrayOptions.GROUP),
                        (RowType) context.getPhysicalRowDataType().getLogicalType(),
                        NdArrayOptions.dimensions(options));
        Storage storage = new Storage();
        try {
            Grid grid = spec.bind(storage, Storage.parse(options.get(SharedOptions.PATH)));
            Optional<UniqueConstraint> key = schema.getPrimaryKey();
            if (key.isPresent()) {
                PrimaryKeys.check(storage, grid, key.get().getColumns());
            }
            return new NdArrayTableSource(
                    grid,
                    spec,
                    options,
                    attributeKeys(schema),
                    sessionZone(context.getConfiguration()));
        } catch (IOException e) {
            throw new ValidationException(e.getMessage(), e);
        }
    }

    private static List<String> attributeKeys(ResolvedSchema schema) {
        return schema.getColumns().stream()
                .filter(MetadataColumn.class::isInstance)
                .map(MetadataColumn.class::cast)
                .map(column -> column.getMetadataKey().orElse(column.getName()))
                .filter(MetadataColumns::isAttribute)
                .toList();
    }

    private static ZoneId sessionZone(ReadableConfig session) {
        String zone = session.get(TableConfigOptions.LOCAL_TIME_ZONE);
        return zone.equals(TableConfigOptions.LOCAL_TIME_ZONE.defaultValue())
                ? ZoneId.systemDefault()
                : ZoneId.of(zone);
    }
}
