package io.chunkwise.index.maintenance;

import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.IndexSegment;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.dataset.HiddenIndexes;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * The indexes to maintain.
 *
 * @param budgetBytes for each task that runs at once
 */
@Internal
public record MaintenanceScope(LanceLocation location, List<String> columns, long budgetBytes)
        implements Serializable {

    public static final MemorySize DEFAULT_BUDGET = MemorySize.ofMebiBytes(256);

    public MaintenanceScope {
        checkArgument(budgetBytes > 0, "'index.memory-budget' must be more than 0 bytes.");
        columns = columns.stream().distinct().toList();
    }

    /** Refuses what cannot be maintained, before anything is changed. */
    public void check(Snapshot snapshot) throws IOException {
        BTree.indexesOf(snapshot);
        HiddenIndexes.refuse(snapshot);
        for (String column : columns) {
            BTree tree = BTree.of(snapshot, column);
            for (IndexSegment segment : tree.segments()) {
                SegmentFile.store(location, tree.keyType(), () -> {}).open(segment.id()).close();
            }
        }
    }
}
