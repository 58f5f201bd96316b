package io.chunkwise.index.table;

import io.chunkwise.index.dataset.LanceLocation;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.factories.CatalogFactory;
import org.apache.flink.table.factories.FactoryUtil;

import java.util.Set;

/** Makes the catalog of {@code 'type' = 'lance'}. */
@Internal
public final class LanceCatalogFactory implements CatalogFactory {

    private static final ConfigOption<String> ROOT =
            ConfigOptions.key("root")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The folder that holds the datasets.");

    @Override
    public String factoryIdentifier() {
        return LanceTableFactory.IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(ROOT);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    /**
     * Like {@link LanceTableFactory}, this method never throws: the catalog validates when it
     * opens.
     */
    @Override
    public Catalog createCatalog(Context context) {
        LanceCatalog.preferAtomicCreation(context.getConfiguration());
        return new LanceCatalog(
                context.getName(),
                () -> {
                    FactoryUtil.CatalogFactoryHelper helper =
                            FactoryUtil.createCatalogFactoryHelper(this, context);
                    helper.validateExcept(LanceOptions.STORAGE_PREFIX);
                    return new LanceLocation(
                            helper.getOptions().get(ROOT),
                            LanceOptions.storage(context.getOptions()));
                });
    }
}
