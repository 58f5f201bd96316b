package io.chunkwise.bucket.layout;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.core.io.Storage;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.utils.PartitionPathUtils;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The folders {@code column=value/} of a table, with Hive's escaping. */
@Internal
public final class Partitions {

    private static final String NULL = "__HIVE_DEFAULT_PARTITION__";

    private final BucketTable table;

    public Partitions(BucketTable table) {
        this.table = table;
        for (String column : table.partitionColumns()) {
            if (!PartitionText.supports(table.typeOf(column))) {
                throw new ValidationException(
                        table.path()
                                + ": the partition column '"
                                + column
                                + "' cannot be of type "
                                + table.typeOf(column)
                                + ".");
            }
        }
    }

    /** The column and value in one folder's name, unescaped. The text is null for a NULL value. */
    public record FolderValue(String column, @Nullable String text) {}

    /** The folders of a file, or null if one of them is no partition. */
    public static @Nullable List<FolderValue> levels(BucketFile file) {
        List<FolderValue> levels = new ArrayList<>();
        for (String folder : file.partition().split("/", -1)) {
            int equals = folder.indexOf('=');
            if (equals > 0) {
                String text = PartitionPathUtils.unescapePathName(folder.substring(equals + 1));
                levels.add(
                        new FolderValue(
                                PartitionPathUtils.unescapePathName(folder.substring(0, equals)),
                                text.equals(NULL) ? null : text));
            } else if (!folder.isEmpty()) {
                return null;
            }
        }
        return levels;
    }

    /** A row of the file's partition columns. */
    public GenericRowData valuesOf(BucketFile file) throws IOException {
        List<String> columns = table.partitionColumns();
        List<FolderValue> levels = levels(file);
        if (levels == null
                || levels.size() != columns.size()
                || !IntStream.range(0, columns.size())
                        .allMatch(
                                at -> columns.get(at).equalsIgnoreCase(levels.get(at).column()))) {
            throw new IOException(
                    Storage.child(table.path(), file.name())
                            + ": its folders do not match the declared partition columns, "
                            + columns);
        }
        GenericRowData values = new GenericRowData(columns.size());
        for (int at = 0; at < columns.size(); at++) {
            LogicalType type = table.typeOf(columns.get(at));
            String text = levels.get(at).text();
            Object value = text == null ? null : PartitionText.parse(type, text);
            if (value == null && (text != null || !type.isNullable())) {
                throw new IOException(
                        Storage.child(table.path(), file.name())
                                + ": the partition value of '"
                                + columns.get(at)
                                + "' is no "
                                + type);
            }
            values.setField(at, value);
        }
        return values;
    }

    /**
     * The folders for a row of the partition columns. As in Spark, an empty string becomes NULL.
     */
    public String folderOf(RowData values) {
        LinkedHashMap<String, String> levels = new LinkedHashMap<>();
        for (String column : table.partitionColumns()) {
            LogicalType type = table.typeOf(column).copy(true);
            Object value = RowData.createFieldGetter(type, levels.size()).getFieldOrNull(values);
            String text = value == null ? "" : PartitionText.format(type, value);
            levels.put(column, text.isEmpty() ? NULL : text);
        }
        return PartitionPathUtils.generatePartitionPath(levels);
    }

    /**
     * Groups files by the folder name that the sink would give their partition. Other tools may
     * spell the same value differently.
     */
    public Map<String, List<BucketFile>> group(List<BucketFile> files) throws IOException {
        Map<String, String> folders = new HashMap<>();
        Map<String, List<BucketFile>> groups = new TreeMap<>();
        for (BucketFile file : files) {
            String folder = folders.get(file.partition());
            if (folder == null) {
                folder = folderOf(valuesOf(file));
                folders.put(file.partition(), folder);
            }
            groups.computeIfAbsent(folder, unused -> new ArrayList<>()).add(file);
        }
        return groups;
    }
}
