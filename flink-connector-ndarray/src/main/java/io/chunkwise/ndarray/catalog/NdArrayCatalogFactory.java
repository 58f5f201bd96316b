package io.chunkwise.ndarray.catalog;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.table.NdArrayTableFactory;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.WritableConfig;
import org.apache.flink.table.api.config.TableConfigOptions;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.List;
import java.util.Set;

/** Creates the catalogs of {@code 'type' = 'ndarray'}. */
@Internal
public final class NdArrayCatalogFactory implements CatalogFactory {

    private static final ConfigOption<String> ROOT =
            ConfigOptions.key("root")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The folder whose datasets are the tables.");

    @Override
    public String factoryIdentifier() {
        return NdArrayTableFactory.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(ROOT);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public Catalog createCatalog(Context context) {
        FactoryUtil.CatalogFactoryHelper helper =
                FactoryUtil.createCatalogFactoryHelper(this, context);
        helper.validate();
        keepMetadataOutOfStar(context.getConfiguration());
        return new NdArrayCatalog(context.getName(), Storage.parse(helper.getOptions().get(ROOT)));
    }

    /**
     * Each table has its time parts and all its attributes as virtual columns, which would swamp
     * {@code SELECT *}. Flink can leave them out only for a whole session, so this method sets the
     * session's option, unless the user has set it.
     */
    private static void keepMetadataOutOfStar(ReadableConfig session) {
        if (session instanceof WritableConfig writable
                && session.getOptional(TableConfigOptions.TABLE_COLUMN_EXPANSION_STRATEGY)
                        .isEmpty()) {
            writable.set(
                    TableConfigOptions.TABLE_COLUMN_EXPANSION_STRATEGY,
                    List.of(
                            TableConfigOptions.ColumnExpansionStrategy
                                    .EXCLUDE_DEFAULT_VIRTUAL_METADATA_COLUMNS));
        }
    }
}
