package io.chunkwise.index.lookup;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * What a lookup join reads, and how.
 *
 * @param keyPositions the column that each field of a key row is compared with
 * @param refreshInterval the longest that one version is used before a newer is looked for
 */
@Internal
public record LanceLookup(
        LanceLocation location,
        RowType columns,
        List<Integer> keyPositions,
        long budgetBytes,
        Duration refreshInterval,
        int maxRetries)
        implements Serializable {

    public LanceLookup {
        checkArgument(budgetBytes > 0, "'lookup.memory-budget' must be more than 0 bytes.");
    }

    /**
     * The field of a key row to search by: a field whose column has a btree, or else any field that
     * can be a key. The other fields are compared once the rows are fetched.
     */
    public int searchedKey(Snapshot snapshot) throws IOException {
        List<String> indexed = BTree.columnsOf(snapshot, segment -> true);
        int searched = -1;
        for (int key = keyPositions.size() - 1; key >= 0; key--) {
            if (indexed.contains(columnOf(key))) {
                return key;
            }
            if (KeyType.canBeKey(snapshot.field(columnOf(key)))) {
                searched = key;
            }
        }
        if (searched < 0) {
            KeyType.require(snapshot.field(columnOf(0)), location);
        }
        return searched;
    }

    String columnOf(int key) {
        return columns.getFieldNames().get(keyPositions.get(key));
    }
}
