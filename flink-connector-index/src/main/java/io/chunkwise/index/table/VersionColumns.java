package io.chunkwise.index.table;

import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Keeps two versions of a table apart in one query. Flink's logical planner takes scans of one name
 * for the same scan, whatever FOR SYSTEM_TIME AS OF says, unless they read other metadata. So the
 * catalog declares the columns of an old version as metadata, under keys that hold the version.
 * Queries see ordinary columns.
 */
final class VersionColumns {

    private static final String KEY_PREFIX = "version ";

    private VersionColumns() {}

    static String keyFor(long version, String column) {
        return KEY_PREFIX + version + ": " + column;
    }

    /**
     * The columns of an old version by their metadata keys, in the table's order. Any other table
     * has none.
     */
    static Map<String, Column> findIn(ResolvedSchema schema) {
        Map<String, Column> columns = new LinkedHashMap<>();
        for (Column column : schema.getColumns()) {
            if (column instanceof Column.MetadataColumn metadata) {
                metadata.getMetadataKey()
                        .filter(key -> key.startsWith(KEY_PREFIX))
                        .ifPresent(key -> columns.put(key, column));
            }
        }
        return columns;
    }
}
