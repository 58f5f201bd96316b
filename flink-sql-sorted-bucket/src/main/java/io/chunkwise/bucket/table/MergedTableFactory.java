package io.chunkwise.bucket.table;

import io.chunkwise.bucket.scan.BucketScan;
import io.chunkwise.bucket.source.SortedBucketSource;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.utils.EncodingUtils;

import org.jspecify.annotations.Nullable;

import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The table that stands for a rewritten part of a query. Its options hold the whole scan, so that a
 * compiled plan can bring it back. Like the rest of such a plan, they are code, so no table that a
 * user declares may have them.
 */
@Internal
public final class MergedTableFactory implements DynamicTableSourceFactory {

    private static final String IDENTIFIER = "sorted-bucket-merge";
    private static final int CURRENT_VERSION = 1;
    private static final ConfigOption<Integer> VERSION =
            ConfigOptions.key("version").intType().noDefaultValue();
    private static final ConfigOption<String> SCAN =
            ConfigOptions.key("scan").stringType().noDefaultValue();

    /** The options from which this factory makes the same source again. */
    public static Map<String, String> optionsOf(BucketScan scan, @Nullable Integer parallelism) {
        Configuration options =
                new Configuration()
                        .set(FactoryUtil.CONNECTOR, IDENTIFIER)
                        .set(VERSION, CURRENT_VERSION)
                        .set(SCAN, EncodingUtils.encodeObjectToString(scan));
        if (parallelism != null) {
            options.set(FactoryUtil.SOURCE_PARALLELISM, parallelism);
        }
        return new TreeMap<>(options.toMap());
    }

    public static ScanTableSource sourceOf(BucketScan scan, @Nullable Integer parallelism) {
        return new MergedSource(scan, parallelism);
    }

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(VERSION, SCAN);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(FactoryUtil.SOURCE_PARALLELISM);
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        if (isDeclared()) {
            throw new ValidationException(
                    "The connector '"
                            + IDENTIFIER
                            + "' is only for compiled plans. Use '"
                            + SortedBucketTableFactory.IDENTIFIER
                            + "'.");
        }
        FactoryUtil.TableFactoryHelper helper = FactoryUtil.createTableFactoryHelper(this, context);
        ReadableConfig options = helper.getOptions();
        if (options.getOptional(VERSION).orElse(CURRENT_VERSION) > CURRENT_VERSION) {
            throw new ValidationException(
                    "The compiled plan has version "
                            + options.get(VERSION)
                            + ", but this release of Chunkwise reads versions up to "
                            + CURRENT_VERSION
                            + ".");
        }
        helper.validate();
        return sourceOf(
                EncodingUtils.decodeStringToObject(
                        options.get(SCAN), BucketScan.class, context.getClassLoader()),
                options.get(FactoryUtil.SOURCE_PARALLELISM));
    }

    /** A factory's context is the same for a declared table and for a plan's. Its caller is not. */
    private static boolean isDeclared() {
        return StackWalker.getInstance()
                .walk(
                        frames ->
                                frames.anyMatch(
                                        frame ->
                                                frame.getClassName()
                                                        .endsWith(".CatalogSourceTable")));
    }

    private record MergedSource(BucketScan scan, @Nullable Integer parallelism)
            implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.insertOnly();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return SourceProvider.of(SortedBucketSource.ofScan(scan), parallelism);
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "SortedBucketMerge";
        }
    }
}
