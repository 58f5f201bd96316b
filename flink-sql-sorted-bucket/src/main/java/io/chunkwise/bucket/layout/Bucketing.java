package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A table's bucketing, as the sink records it in {@code _bucketing.json}. Spark keeps the same
 * facts in its catalog.
 *
 * @param keyTypes the types of the bucket columns
 */
@Internal
public record Bucketing(
        int buckets,
        List<String> bucketColumns,
        List<LogicalType> keyTypes,
        List<String> sortColumns,
        List<String> partitionColumns,
        List<LogicalType> partitionTypes) {

    public static final String FILE = "_bucketing.json";

    private static final int VERSION = 1;
    private static final int MAX_BYTES = 1 << 20;
    private static final ObjectMapper JSON = new ObjectMapper();

    /** Reads the table's {@code _bucketing.json}, or returns null if there is none. */
    public static @Nullable Bucketing read(TableFolder folder) throws IOException {
        Path file = folder.path(FILE);
        try (Bytes bytes = new Storage().readWhole(file, MAX_BYTES >> 8, MAX_BYTES)) {
            if (bytes == null) {
                return null;
            }
            JsonNode record = JSON.readTree(bytes.stream());
            if (record.path("version").asInt() != VERSION) {
                throw new IOException(
                        file
                                + ": the file has version "
                                + record.path("version").asInt()
                                + ", but this release of Chunkwise reads versions up to "
                                + VERSION);
            }
            JsonNode key = record.required("bucketColumns");
            JsonNode partitions = record.required("partitionColumns");
            return new Bucketing(
                    record.required("buckets").asInt(),
                    key.findValuesAsText("name"),
                    types(key),
                    record.required("sortColumns").valueStream().map(JsonNode::asText).toList(),
                    partitions.findValuesAsText("name"),
                    types(partitions));
        } catch (JacksonException | IllegalArgumentException | ValidationException e) {
            throw new IOException(file + ": the file is corrupt: " + e.getMessage(), e);
        }
    }

    /** The content of {@code _bucketing.json} for a declaration. */
    public static byte[] toJson(BucketTable table) throws IOException {
        ObjectNode record =
                JSON.createObjectNode().put("version", VERSION).put("buckets", table.buckets());
        addColumns(record.putArray("bucketColumns"), table.select(table.bucketColumns()));
        table.sortColumns().forEach(record.putArray("sortColumns")::add);
        addColumns(record.putArray("partitionColumns"), table.select(table.partitionColumns()));
        return JSON.writerWithDefaultPrettyPrinter().writeValueAsBytes(record);
    }

    public boolean hasOrderOf(BucketTable table) {
        return sameNames(sortColumns, table.sortColumns());
    }

    /**
     * Fails if a declaration contradicts this record.
     *
     * @param writing whether a writer is checked. A writer must declare all recorded sort columns,
     *     whereas a reader may declare only the leading ones.
     * @param orderBinds whether the declared order must be the recorded one. It need not be if
     *     other tools wrote files too, because the recorded order is then only what the last sink
     *     declared.
     */
    public void check(BucketTable table, boolean writing, boolean orderBinds) throws IOException {
        String difference = difference(table, writing, orderBinds);
        if (difference != null) {
            throw new IOException(
                    Storage.child(table.path(), FILE)
                            + ": the table was written with "
                            + difference);
        }
    }

    private @Nullable String difference(BucketTable table, boolean writing, boolean orderBinds) {
        List<LogicalType> declaredTypes = table.select(table.bucketColumns()).getChildren();
        List<String> order =
                writing
                        ? sortColumns
                        : sortColumns.stream().limit(table.sortColumns().size()).toList();
        if (buckets != table.buckets()) {
            return buckets + " buckets, but is declared with " + table.buckets();
        }
        if (!sameNames(bucketColumns, table.bucketColumns())) {
            return "the bucket key "
                    + bucketColumns
                    + ", but is declared with "
                    + table.bucketColumns();
        }
        if (!IntStream.range(0, keyTypes.size())
                .allMatch(at -> SortKey.areAlike(keyTypes.get(at), declaredTypes.get(at)))) {
            return "the key types " + keyTypes + ", but is declared with " + declaredTypes;
        }
        if (orderBinds && !sameNames(order, table.sortColumns())) {
            return "'sort-columns' = '"
                    + String.join(",", sortColumns)
                    + "', but is declared with "
                    + table.sortColumns();
        }
        return sameNames(partitionColumns, table.partitionColumns())
                ? null
                : "the partition columns "
                        + partitionColumns
                        + ", but is declared with "
                        + table.partitionColumns();
    }

    private static boolean sameNames(List<String> one, List<String> other) {
        return one.size() == other.size()
                && IntStream.range(0, one.size())
                        .allMatch(at -> one.get(at).equalsIgnoreCase(other.get(at)));
    }

    private static void addColumns(ArrayNode list, RowType columns) {
        for (RowType.RowField column : columns.getFields()) {
            list.addObject()
                    .put("name", column.getName())
                    .put("type", column.getType().copy(true).asSerializableString());
        }
    }

    private static List<LogicalType> types(JsonNode columns) {
        return columns.valueStream()
                .map(
                        column ->
                                LogicalTypeParser.parse(
                                        column.required("type").asText(),
                                        Bucketing.class.getClassLoader()))
                .toList();
    }
}
