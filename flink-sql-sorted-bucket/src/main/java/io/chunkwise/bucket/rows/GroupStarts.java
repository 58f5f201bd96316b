package io.chunkwise.bucket.rows;

import io.chunkwise.bucket.key.RowEncoder;
import io.chunkwise.bucket.key.SortKey;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** Takes rows in order, and says of each whether it starts a new group. */
@Internal
public final class GroupStarts {

    private final @Nullable RowEncoder columns;
    private DataOutputSerializer previous = new DataOutputSerializer(64);
    private DataOutputSerializer current = new DataOutputSerializer(64);
    private long prefix;
    private byte[] rest = {};

    /**
     * @param columns the columns that divide a key into groups; null if each key is one group
     */
    public GroupStarts(@Nullable RowEncoder columns) {
        this.columns = columns;
    }

    /** Finds the groups that have the same key, and do not differ in the order of these columns. */
    public static GroupStarts of(RowType type, List<SortKey.OrderedColumn> columns) {
        return new GroupStarts(columns.isEmpty() ? null : SortKey.of(type, columns));
    }

    /** Whether the current row is in another group than the row of the previous call. */
    public boolean startsGroup(KeyedRows rows) throws IOException {
        boolean newKey = !rows.hasKey(prefix, rest);
        if (newKey) {
            prefix = rows.prefix();
            rest = rows.rest();
        }
        if (columns == null) {
            return newKey;
        }
        DataOutputSerializer spare = previous;
        previous = current;
        current = spare;
        current.clear();
        columns.encode(rows.row(), current);
        return newKey
                || !Arrays.equals(
                        previous.getSharedBuffer(),
                        0,
                        previous.length(),
                        current.getSharedBuffer(),
                        0,
                        current.length());
    }
}
