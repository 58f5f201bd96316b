package io.chunkwise.index.search;

import io.chunkwise.index.dataset.HiddenIndexes;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.Configuration;

import org.apache.arrow.vector.types.pojo.ArrowType;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.vector.HnswBuildParams;
import org.lance.index.vector.IvfBuildParams;
import org.lance.index.vector.PQBuildParams;
import org.lance.index.vector.RQBuildParams;
import org.lance.index.vector.SQBuildParams;
import org.lance.index.vector.VectorIndexParams;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkArgument;

/** Has Lance build a vector or a full-text index, in place of the column's index of that kind. */
@Internal
public final class IndexCreation {

    /** The kinds of vector index. IVF_RQ is only built again, where another writer created it. */
    public enum VectorKind {
        IVF_FLAT,
        IVF_SQ,
        IVF_PQ,
        IVF_RQ,
        IVF_HNSW_SQ,
        IVF_HNSW_PQ
    }

    private static final ConfigOption<VectorKind> TYPE =
            ConfigOptions.key("type").enumType(VectorKind.class).defaultValue(VectorKind.IVF_SQ);
    private static final ConfigOption<Metric> METRIC =
            ConfigOptions.key("metric").enumType(Metric.class).defaultValue(Metric.L2);
    private static final ConfigOption<Integer> PARTITIONS =
            ConfigOptions.key("partitions").intType().noDefaultValue();
    private static final ConfigOption<Integer> SUB_VECTORS =
            ConfigOptions.key("sub-vectors").intType().noDefaultValue();

    private static final ConfigOption<String> TOKENIZER =
            ConfigOptions.key("tokenizer").stringType().defaultValue("simple");
    private static final ConfigOption<String> LANGUAGE =
            ConfigOptions.key("language").stringType().defaultValue("English");
    private static final ConfigOption<Boolean> POSITIONS =
            ConfigOptions.key("positions").booleanType().defaultValue(false);
    private static final ConfigOption<Boolean> STEM =
            ConfigOptions.key("stem").booleanType().defaultValue(true);
    private static final ConfigOption<Boolean> REMOVE_STOP_WORDS =
            ConfigOptions.key("remove-stop-words").booleanType().defaultValue(true);

    private static final int ROWS_PER_PARTITION = 8192;

    /** Lance trains on 256 vectors for each partition, which it holds in memory. */
    private static final int MOST_DEFAULT_PARTITIONS = 1024;

    private IndexCreation() {}

    /** Returns the index's name. */
    public static String vector(Snapshot latest, String column, Map<String, String> settings)
            throws IOException {
        Configuration options = parse(settings, TYPE, METRIC, PARTITIONS, SUB_VECTORS);
        checkArgument(
                options.get(TYPE) != VectorKind.IVF_RQ,
                "The type IVF_RQ is not supported: in Lance 7.0.0 it misses about half of the rows once any row is deleted. Use IVF_PQ or IVF_SQ.");
        IndexOptions.Builder build = vectorBuild(latest, column, options);
        return create(latest, column, nameFor(latest, column, IndexType.VECTOR), build);
    }

    /** Builds a vector index again from the table's rows, with its type and its metric. */
    public static void rebuildVector(Snapshot latest, SearchIndex index) throws IOException {
        Map<?, ?> statistics = index.statistics(latest);
        Configuration options = new Configuration();
        options.setString(TYPE.key(), String.valueOf(statistics.get("index_type")));
        options.setString(METRIC.key(), String.valueOf(statistics.get("metric_type")));
        if (statistics.get("sub_index") instanceof Map<?, ?> quantizer
                && quantizer.get("num_sub_vectors") instanceof Number parts) {
            options.set(SUB_VECTORS, parts.intValue());
        }
        try {
            create(
                    latest,
                    index.column(),
                    index.name(),
                    vectorBuild(latest, index.column(), options));
        } catch (IllegalArgumentException e) {
            throw new IOException(
                    "Cannot build the index '"
                            + index.name()
                            + "' of "
                            + latest.location()
                            + " again: "
                            + e.getMessage(),
                    e);
        }
    }

    private static IndexOptions.Builder vectorBuild(
            Snapshot latest, String column, Configuration options) throws IOException {
        int length = VectorSearch.lengthOf(latest, column);
        long rows = latest.rowCount();
        if (rows == 0) {
            throw new IOException(
                    "Cannot index the vectors of "
                            + latest.location()
                            + ": it has no rows to learn from. A search works without an index.");
        }
        int partitions =
                options.getOptional(PARTITIONS)
                        .orElse(
                                (int)
                                        Math.min(
                                                MOST_DEFAULT_PARTITIONS,
                                                1 + rows / ROWS_PER_PARTITION));
        checkArgument(
                partitions > 0 && partitions <= rows,
                "'partitions' must be from 1 to the number of rows, %s.",
                rows);
        VectorIndexParams.Builder params =
                new VectorIndexParams.Builder(
                                new IvfBuildParams.Builder().setNumPartitions(partitions).build())
                        .setDistanceType(options.get(METRIC).forLance());
        VectorKind kind = options.get(TYPE);
        checkArgument(
                kind == VectorKind.IVF_PQ
                        || kind == VectorKind.IVF_HNSW_PQ
                        || !options.contains(SUB_VECTORS),
                "'sub-vectors' needs the type IVF_PQ or IVF_HNSW_PQ.");
        SQBuildParams oneByteEach = new SQBuildParams.Builder().build();
        HnswBuildParams graph = new HnswBuildParams.Builder().build();
        VectorIndexParams built =
                switch (kind) {
                    case IVF_FLAT -> params.build();
                    case IVF_SQ -> params.setSqParams(oneByteEach).build();
                    case IVF_PQ -> params.setPqParams(productQuantizer(options, length)).build();
                    case IVF_RQ -> params.setRqParams(new RQBuildParams.Builder().build()).build();
                    case IVF_HNSW_SQ ->
                            params.setSqParams(oneByteEach).setHnswParams(graph).build();
                    case IVF_HNSW_PQ ->
                            params.setPqParams(productQuantizer(options, length))
                                    .setHnswParams(graph)
                                    .build();
                };
        return IndexOptions.builder(
                List.of(column),
                IndexType.valueOf(kind.name()),
                IndexParams.builder().setVectorIndexParams(built).build());
    }

    /** Returns the index's name. */
    public static String fullText(
            Snapshot latest, String column, Map<String, String> settings, long budgetBytes)
            throws IOException {
        Configuration options =
                parse(settings, TOKENIZER, LANGUAGE, POSITIONS, STEM, REMOVE_STOP_WORDS);
        ArrowType type = latest.field(column).getType();
        if (!(type instanceof ArrowType.Utf8 || type instanceof ArrowType.LargeUtf8)) {
            throw new IOException(
                    "The column '"
                            + column
                            + "' of "
                            + latest.location()
                            + " cannot have a full-text index: it is no STRING.");
        }
        Map<String, Object> tokenizer =
                Map.of(
                        "base_tokenizer", options.get(TOKENIZER),
                        "language", options.get(LANGUAGE),
                        "with_position", options.get(POSITIONS),
                        "stem", options.get(STEM),
                        "remove_stop_words", options.get(REMOVE_STOP_WORDS),
                        // LanceDB's default, which keeps encoded blobs out of the index.
                        "max_token_length", 40);
        return create(
                latest,
                column,
                nameFor(latest, column, IndexType.INVERTED),
                SearchIndex.fullTextBuild(column, tokenizer, budgetBytes));
    }

    private static PQBuildParams productQuantizer(Configuration options, int length) {
        int evenParts = length % 16 == 0 ? length / 16 : length % 8 == 0 ? length / 8 : length;
        int parts = options.getOptional(SUB_VECTORS).orElse(evenParts);
        checkArgument(
                parts > 0 && length % parts == 0,
                "'sub-vectors' must divide the vectors' length, %s.",
                length);
        return new PQBuildParams.Builder().setNumSubVectors(parts).build();
    }

    private static String create(
            Snapshot latest, String column, String name, IndexOptions.Builder options)
            throws IOException {
        latest.storedColumns().requireCompleteEverywhere(List.of(latest.field(column)));

        HiddenIndexes.refuseRecent(latest);
        latest.call(
                "create an index in",
                dataset -> dataset.createIndex(options.withIndexName(name).replace(true).build()));
        return name;
    }

    /** The name of the index that is replaced, or else one that no index has. */
    private static String nameFor(Snapshot latest, String column, IndexType kind)
            throws IOException {
        for (SearchIndex index : SearchIndex.allOf(latest)) {
            if (index.column().equals(column) && index.isVector() == (kind == IndexType.VECTOR)) {
                return index.name();
            }
        }
        List<String> taken = latest.indexes().stream().map(Index::name).toList();
        // A string column may get a btree later, which takes the usual name.
        String name = column + (kind == IndexType.VECTOR ? "_idx" : "_fts_idx");
        while (taken.contains(name)) {
            name += "_";
        }
        return name;
    }

    private static Configuration parse(Map<String, String> settings, ConfigOption<?>... known) {
        List<String> names = Stream.of(known).map(ConfigOption::key).toList();
        for (String name : settings.keySet()) {
            checkArgument(
                    names.contains(name), "The index has no option '%s'. It has %s.", name, names);
        }
        return Configuration.fromMap(settings);
    }
}
