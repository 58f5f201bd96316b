package io.chunkwise.cli;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.infer.BucketInference;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.table.SortedBucketOptions;
import io.chunkwise.bucket.table.SortedBucketTableFactory;
import io.chunkwise.core.io.Storage;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.utils.EncodingUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A table of the sorted-bucket connector. */
final class BucketPathTable implements PathTable {

    // Only the launcher takes these two options. The connector gets them from DISTRIBUTED BY.
    private static final ConfigOption<Integer> BUCKET_COUNT =
            ConfigOptions.key("bucket-count").intType().noDefaultValue();
    private static final ConfigOption<String> BUCKET_COLUMNS =
            ConfigOptions.key("bucket-columns").stringType().noDefaultValue();

    private final BucketTable table;
    private final List<BucketFile> files;
    private final Map<String, String> options;

    private BucketPathTable(Path path, Map<String, String> given) throws IOException {
        Configuration known = Configuration.fromMap(given);
        BucketInference inference = new BucketInference(path);
        files = inference.files();
        table =
                inference.infer(
                        known.get(BUCKET_COUNT),
                        names(known, BUCKET_COLUMNS),
                        names(known, SortedBucketOptions.SORT_COLUMNS));
        options = new LinkedHashMap<>(given);
        options.keySet().removeAll(Set.of(BUCKET_COUNT.key(), BUCKET_COLUMNS.key()));
        options.put(SortedBucketOptions.SORT_COLUMNS.key(), String.join(",", table.sortColumns()));
    }

    /** The table, or null if the path holds none. */
    static @Nullable PathTable find(String path, Map<String, String> options) throws IOException {
        Path folder = Storage.parse(path);
        return Storage.hasFolders(folder) && BucketInference.recognises(folder)
                ? new BucketPathTable(folder, options)
                : null;
    }

    @Override
    public String summary() {
        return String.format(
                Locale.ROOT,
                "%s (bucketed Parquet)\n\n  %d buckets by %s, %s\n  %d files, %d bytes%s\n",
                table.path(),
                table.buckets(),
                String.join(", ", table.bucketColumns()),
                table.sortColumns().isEmpty()
                        ? "not sorted"
                        : "sorted by " + String.join(", ", table.sortColumns()),
                files.size(),
                files.stream().mapToLong(BucketFile::length).sum(),
                table.partitionColumns().isEmpty()
                        ? ""
                        : ", in "
                                + files.stream().map(BucketFile::partition).distinct().count()
                                + " partitions");
    }

    @Override
    public TableDefinition definition(Predicate<String> isNamed) {
        List<String> clauses = new ArrayList<>();
        clauses.add(
                "DISTRIBUTED BY HASH"
                        + quoted(table.bucketColumns())
                        + " INTO "
                        + table.buckets()
                        + " BUCKETS");
        if (!table.partitionColumns().isEmpty()) {
            clauses.add("PARTITIONED BY " + quoted(table.partitionColumns()));
        }
        return new TableDefinition(
                table.columns(),
                clauses,
                TableDefinition.options(
                        SortedBucketTableFactory.IDENTIFIER, table.path(), options));
    }

    private static @Nullable List<String> names(
            Configuration options, ConfigOption<String> option) {
        return options.getOptional(option).map(SortedBucketOptions::names).orElse(null);
    }

    private static String quoted(List<String> columns) {
        return columns.stream()
                .map(EncodingUtils::escapeIdentifier)
                .collect(Collectors.joining(", ", "(", ")"));
    }
}
