package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.SortKey;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What {@code _bucketing.json} records. Spark keeps the same in its catalog.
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

    /** The table's record, or null if it has none. */
    public static @Nullable Bucketing read(TableFolder folder) throws IOException {
        JsonNode record = folder.readRecord(folder.path(FILE), VERSION);
        if (record == null) {
            return null;
        }
        try {
            JsonNode key = record.required("bucketColumns");
            JsonNode partitions = record.required("partitionColumns");
            return new Bucketing(
                    record.required("buckets").asInt(),
                    key.findValuesAsText("name"),
                    types(key),
                    record.required("sortColumns").valueStream().map(JsonNode::asText).toList(),
                    partitions.findValuesAsText("name"),
                    types(partitions));
        } catch (IllegalArgumentException | ValidationException e) {
            throw new IOException(
                    folder.path(FILE) + ": the file is corrupt: " + e.getMessage(), e);
        }
    }

    /** Records the declaration, unless the table has a record, which it must then match. */
    static void write(BucketTable table, TableFolder folder) throws IOException {
        if (check(table, folder, true)) {
            return;
        }
        ObjectNode record = TableFolder.newRecord(VERSION).put("buckets", table.buckets());
        addColumns(record.putArray("bucketColumns"), table.select(table.bucketColumns()));
        table.sortColumns().forEach(record.putArray("sortColumns")::add);
        addColumns(record.putArray("partitionColumns"), table.select(table.partitionColumns()));
        if (!folder.publish(folder.path(FILE), record)) {
            check(table, folder, true);
        }
    }

    /**
     * Fails if the declaration contradicts the record, and says whether there is one.
     *
     * @param writing a reader may rely on less order than there is, but a writer must keep it
     */
    public static boolean check(BucketTable table, TableFolder folder, boolean writing)
            throws IOException {
        Bucketing recorded = read(folder);
        if (recorded == null) {
            return false;
        }
        String difference = recorded.difference(table, writing);
        if (difference != null) {
            throw new IOException(folder.path(FILE) + ": the table was written with " + difference);
        }
        return true;
    }

    private @Nullable String difference(BucketTable table, boolean writing) {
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
        if (!sameNames(order, table.sortColumns())) {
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
