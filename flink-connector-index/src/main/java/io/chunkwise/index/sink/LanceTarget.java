package io.chunkwise.index.sink;

import io.chunkwise.core.SharedOptions;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.core.sink.RowWidth;
import io.chunkwise.core.sink.SinkSizing;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.dataset.FileLayout;
import io.chunkwise.index.dataset.LanceIndexes;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.MaintenanceScope;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.row.PrimaryKey;
import io.chunkwise.index.row.SchemaCheck;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;

import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.index.Index;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * What a sink writes, and how.
 *
 * @param lengths the ARRAY columns that are fixed-size lists
 * @param budgetBytes for all writers together
 * @param fileBytes the bytes of rows, before compression, at which a file rolls
 * @param indexes the btrees that the sink keeps current
 * @param allowStaleRestore see {@link SharedOptions#SINK_ALLOW_STALE_RESTORE}
 * @param compact whether small fragments are combined while the job runs
 * @param changes what the input does to the table's existing rows
 */
@Internal
public record LanceTarget(
        LanceLocation location,
        RowType columns,
        Map<String, Integer> lengths,
        boolean overwrite,
        long budgetBytes,
        long fileBytes,
        @Nullable MaintenanceScope indexes,
        boolean allowStaleRestore,
        boolean compact,
        Changes changes)
        implements Serializable {

    public static final MemorySize DEFAULT_FILE_SIZE = MemorySize.ofMebiBytes(512);

    /** Lance's own limit for a file. */
    static final int MOST_FILE_ROWS = 1 << 20;

    /** Lance gathers 8 MiB of each column before it encodes a page into as much again. */
    private static final long NATIVE_BYTES_PER_COLUMN = 16 << 20;

    /** A writer sorts a checkpoint's changes in up to this much memory, and beyond it on disk. */
    private static final long LARGEST_SORT_BYTES = 64 << 20;

    private static final int SORT_SHARES = 4;

    public LanceTarget {
        checkArgument(fileBytes > 0, "'sink.file-size' must be more than 0 bytes.");
        lengths = Map.copyOf(lengths);
    }

    /**
     * The btrees that a sink keeps current: on the requested columns, and on the columns of its
     * key.
     *
     * @return null if there are none
     */
    public static @Nullable MaintenanceScope indexesOf(
            LanceLocation location,
            RowType columns,
            List<String> key,
            List<String> asked,
            MemorySize budget) {
        List<String> indexed = new ArrayList<>(asked);
        for (Field column : ArrowTypes.schemaOf(columns, Map.of()).getFields()) {
            if (key.contains(column.getName()) && KeyType.canBeKey(column)) {
                indexed.add(column.getName());
            }
        }
        return indexed.isEmpty()
                ? null
                : new MaintenanceScope(location, indexed, budget.getBytes());
    }

    /** Checks the columns against the dataset, if there is one yet. */
    public void check() throws IOException {
        Schema declared = ArrowTypes.schemaOf(columns, lengths);
        checkKey(declared);
        for (String column : indexes == null ? List.<String>of() : indexes.columns()) {
            if (columns.getFieldIndex(column) < 0) {
                throw new IOException(
                        "'index.columns' names '"
                                + column
                                + "', which is no column of the table for "
                                + location
                                + ".");
            }
            KeyType.require(declared.findField(column), location);
        }
        try (Snapshot snapshot = location.find()) {
            if (snapshot == null) {
                location.refuseMissingSuffix();
                return;
            }
            if (changes.statement() != Changes.Statement.DELETE) {
                layout(snapshot);
                SchemaCheck.forWriting(snapshot, columns, lengths, overwrite);
                if (changes.affectExistingRows()) {
                    checkReplacing(snapshot);
                }
            }
            if (indexes != null) {
                indexes.check(snapshot);
            }
            if (overwrite) {
                withBTreesOf(snapshot).checkOverwrite(snapshot);
            }
        }
    }

    /**
     * A new row replaces the whole of an old row. So the table must declare every column, and the
     * same key as the dataset.
     */
    void checkReplacing(Snapshot snapshot) throws IOException {
        Schema stored = snapshot.call("read the schema of", Dataset::getSchema);
        for (Field column : stored.getFields()) {
            if (columns.getFieldIndex(column.getName()) < 0) {
                throw new IOException(
                        String.format(
                                "The column '%s' of %s is missing from the table, so an update of a row would empty it. Declare it.",
                                column.getName(), location));
            }
        }
        List<String> storedKey = PrimaryKey.of(stored);
        if (changes.areByKey()
                && !storedKey.isEmpty()
                && !Set.copyOf(storedKey).equals(Set.copyOf(changes.key()))) {
            throw new IOException(
                    String.format(
                            "The primary key of %s is %s, but the table declares %s.",
                            location, storedKey, changes.key()));
        }
    }

    private void checkKey(Schema declared) throws IOException {
        for (String column : changes.key()) {
            int position = columns.getFieldIndex(column);
            if (position < 0
                    || !columns.getTypeAt(position).getChildren().isEmpty()
                    || columns.getTypeAt(position).is(LogicalTypeRoot.TIME_WITHOUT_TIME_ZONE)) {
                throw new IOException(
                        String.format(
                                "'%s' cannot be in the primary key of %s: it must be a column, and neither nested nor a TIME.",
                                column, location));
            }
        }
        List<Field> key = changes.key().stream().map(declared::findField).toList();
        if (!key.isEmpty() && key.stream().noneMatch(KeyType::canBeKey)) {
            KeyType.require(key.get(0), location);
        }
    }

    /** The schema of the dataset, if this sink creates it. */
    Schema newSchema() {
        return PrimaryKey.addTo(ArrowTypes.schemaOf(columns, lengths), changes.key());
    }

    RowType keyType() {
        return new RowType(
                changes.key().stream()
                        .map(column -> columns.getFields().get(columns.getFieldIndex(column)))
                        .toList());
    }

    long indexBytes() {
        return indexes == null ? MaintenanceScope.DEFAULT_BUDGET.getBytes() : indexes.budgetBytes();
    }

    /** The bytes in which each of this many writers may sort its changes. */
    long sortBytes(int writers) {
        long ofBudget = Math.max(1, budgetBytes / writers / SORT_SHARES);
        return HeapShare.WRITER.limit(Math.min(LARGEST_SORT_BYTES, ofBudget));
    }

    /**
     * Adds the dataset's btrees to those that the sink builds, because an overwrite drops every
     * index.
     */
    LanceTarget withBTreesOf(Snapshot snapshot) throws IOException {
        List<String> indexed = new ArrayList<>(indexes == null ? List.of() : indexes.columns());
        if (!LanceIndexes.hasStableRowIds(snapshot)) {
            indexed.addAll(BTree.columnsOf(snapshot, segment -> true));
        }
        return with(
                lengths,
                indexed.isEmpty() ? null : new MaintenanceScope(location, indexed, indexBytes()));
    }

    LanceTarget withLengths(Map<String, Integer> newLengths) {
        return with(newLengths, indexes);
    }

    /** Refuses to drop a column's values, or an index that the sink would not make again. */
    void checkOverwrite(Snapshot snapshot) throws IOException {
        SchemaCheck.forWriting(snapshot, columns, lengths, /* overwrite= */ true);
        List<List<Integer>> madeAgain =
                (indexes == null ? List.<String>of() : indexes.columns())
                        .stream()
                                .map(column -> List.of(snapshot.storedColumns().idOf(column)))
                                .toList();
        List<String> lost =
                snapshot.indexes().stream()
                        .filter(index -> !LanceIndexes.isSystemIndex(index))
                        .filter(
                                index ->
                                        !LanceIndexes.isBTree(index)
                                                || !madeAgain.contains(index.fields()))
                        .map(Index::name)
                        .distinct()
                        .sorted()
                        .toList();
        if (!lost.isEmpty()) {
            throw new IOException(
                    String.format(
                            "Cannot overwrite %s: that would drop its indexes %s, which the sink cannot make again. Drop them first, with the procedure drop_index or LanceDB's dropIndex, and create them again afterwards.",
                            location, lost));
        }
    }

    FileLayout layout(Snapshot snapshot) throws IOException {
        return FileLayout.of(snapshot, columns.getFieldNames(), overwrite);
    }

    SinkSizing sizing() {
        RowWidth width = new RowWidth(columns, lengths);
        long fileRows = Math.max(1, Math.min(MOST_FILE_ROWS, fileBytes / width.estimate()));
        long nativeBytes =
                width.columnEstimates().stream()
                        .mapToLong(
                                column -> Math.min(NATIVE_BYTES_PER_COLUMN, 2 * column * fileRows))
                        .sum();
        long sortBytes =
                changes.areByKey() ? Math.min(LARGEST_SORT_BYTES, budgetBytes / SORT_SHARES) : 0;
        return new SinkSizing(budgetBytes, width.estimate(), nativeBytes + sortBytes);
    }

    /**
     * The bytes at which each of this many writers starts a new file. Lance cannot buffer more than
     * a file holds, so smaller files keep a writer within a budget that is too small for Lance's
     * full buffers.
     */
    long fileBytes(int writers, ByteBudget batches) {
        long forLance = budgetBytes / writers - batches.size();
        return forLance >= sizing().standingBytes()
                ? fileBytes
                : Math.min(fileBytes, Math.max(batches.size(), forLance / 2));
    }

    String name() {
        return "The Lance sink for " + location;
    }

    private LanceTarget with(
            Map<String, Integer> newLengths, @Nullable MaintenanceScope newIndexes) {
        return new LanceTarget(
                location,
                columns,
                newLengths,
                overwrite,
                budgetBytes,
                fileBytes,
                newIndexes,
                allowStaleRestore,
                compact,
                changes);
    }
}
