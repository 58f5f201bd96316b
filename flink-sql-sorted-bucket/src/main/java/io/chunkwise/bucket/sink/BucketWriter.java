package io.chunkwise.bucket.sink;

import io.chunkwise.bucket.BucketTable;
import io.chunkwise.bucket.key.BucketHash;
import io.chunkwise.bucket.key.SortKey;
import io.chunkwise.bucket.layout.BucketFile;
import io.chunkwise.bucket.layout.Partitions;
import io.chunkwise.bucket.rows.PackedRow;
import io.chunkwise.bucket.rows.RowPacker;
import io.chunkwise.bucket.rows.Workspace;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.ExternalSort;
import io.chunkwise.core.merge.LoserTree;
import io.chunkwise.core.merge.RecordCursor;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.eval.GeneratedFunctions;

import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.metrics.Counter;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

import org.apache.calcite.interpreter.Context;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Sorts what it receives, and at each checkpoint stages one file for each partition and bucket.
 *
 * <p>If the planner has promised sorted input, rows go straight to their file. A row that breaks
 * the promise is sorted in the usual way and ends up in a second file, so it is never lost.
 */
final class BucketWriter implements CommittingSinkWriter<RowData, StagedFiles> {

    private final BucketTable table;
    private final Partitions partitions;
    private final RowType storedType;
    private final ProjectedRowData storedRow;
    private final ProjectedRowData partitionValues;
    private final BucketHash hash;
    private final SortKey sortKey;
    private final SortKey partitionKey;
    private final RowPacker packer;
    private final ByteBudget sortBudget;
    private final SpillFolder spills;
    private final FileStager stager;
    private final @Nullable SmallFileMerger merger;
    private final boolean inputIsSorted;
    private final Counter rowsOut;

    /**
     * The numbers of a row's partition and bucket, which together are its file's id, and then its
     * sort key.
     */
    private final DataOutputSerializer key = new DataOutputSerializer(64);

    private final Map<ByteBuffer, Integer> partitionNumbers = new HashMap<>();
    private final List<String> folders = new ArrayList<>();
    private final Map<String, Integer> folderNumbers = new HashMap<>();
    private final List<BucketFile> files = new ArrayList<>();
    private ExternalSort sort;

    // Sorted input bypasses the sort. These fields hold the open file, its id, its last key, and
    // the ids of all files written in this way since the last checkpoint.
    private FileStager.@Nullable OpenFile directFile;
    private long directFileId;
    private final DataOutputSerializer directKey = new DataOutputSerializer(64);
    private final Set<Long> directFileIds = new HashSet<>();

    private @Nullable PlannedOverwrite unsentOverwrite;
    private boolean hasSeenCheckpoint;
    private long rows;

    BucketWriter(
            BucketTable table,
            @Nullable PlannedOverwrite overwrite,
            SinkSettings settings,
            ByteBudget budget,
            SpillFolder spills,
            WriterInitContext context)
            throws IOException {
        this.table = table;
        this.unsentOverwrite =
                context.getTaskInfo().getIndexOfThisSubtask() == 0 ? overwrite : null;
        this.partitions = new Partitions(table);
        this.storedType = table.select(table.storedColumns());
        this.storedRow = projection(table, table.storedColumns());
        this.partitionValues = projection(table, table.partitionColumns());
        this.hash = new BucketHash(table.columns(), table.bucketColumns());
        this.sortKey = new SortKey(table.columns(), table.sortColumns());
        this.partitionKey = new SortKey(table.columns(), table.partitionColumns());
        this.packer = new RowPacker(storedType);
        List<ByteBudget> halves = budget.split(2);
        this.sortBudget = halves.get(0);
        this.spills = spills;
        this.sort = new ExternalSort(sortBudget, spills);
        this.stager = new FileStager(table, settings.compression, halves.get(1), context);
        RuntimeContext runtime =
                GeneratedFunctions.runtimeContext(
                        context.getUserCodeClassLoader().asClassLoader(), context.metricGroup());
        // The sort is empty while files are merged, so they are read under its budget.
        this.merger =
                overwrite != null || settings.smallFileBytes == 0
                        ? null
                        : new SmallFileMerger(
                                table,
                                settings.smallFileBytes,
                                stager,
                                shares -> new Workspace(halves.get(0), shares, spills, runtime));
        this.inputIsSorted = settings.input == SortedBucketSink.RowLayout.SORTED;
        this.rowsOut = context.metricGroup().getNumRecordsSendCounter();
        budget.registerMetrics(context.metricGroup());
        context.metricGroup().gauge("spillFiles", spills::filesMade);
    }

    @Override
    public void write(RowData row, Context context) throws IOException {
        checkArgument(
                row.getRowKind() == RowKind.INSERT,
                "%s takes only inserts, not %s.",
                table.path(),
                row.getRowKind());
        long file =
                ((long) partitionNumber(row) << Integer.SIZE) + hash.bucket(row, table.buckets());
        key.clear();
        key.writeLong(file);
        sortKey.write(row, key);
        storedRow.replaceRow(row);
        if (!inputIsSorted || !writeDirectly(file)) {
            int length = packer.pack(storedRow).getSizeInBytes();
            sort.add(key.getSharedBuffer(), key.length(), packer.bytes(), 0, length);
        }
        rowsOut.inc();
        rows++;
    }

    /**
     * Only notes whether the job takes checkpoints. The files are staged in {@link #prepareCommit}.
     */
    @Override
    public void flush(boolean endOfInput) {
        hasSeenCheckpoint |= !endOfInput;
    }

    @Override
    public Collection<StagedFiles> prepareCommit() throws IOException {
        finishDirect();
        writeSorted();
        List<MergedFile> merges =
                merger != null && hasSeenCheckpoint ? merger.mergeBucketsOf(files) : List.of();
        StagedFiles staged = new StagedFiles(List.copyOf(files), rows, unsentOverwrite, merges);
        stager.noteReported();
        files.clear();
        folders.clear();
        folderNumbers.clear();
        partitionNumbers.clear();
        directFileIds.clear();
        unsentOverwrite = null;
        rows = 0;
        return staged.files().isEmpty() && staged.overwrite() == null ? List.of() : List.of(staged);
    }

    @Override
    public void close() throws IOException {
        try (spills;
                stager) {
            sort.close();
            if (directFile != null) {
                directFile.close();
            }
        }
    }

    /** Returns false if the row is out of order, or if its file has been finished. */
    private boolean writeDirectly(long file) throws IOException {
        if (directFile == null || file != directFileId) {
            if (!directFileIds.add(file)) {
                return false;
            }
            finishDirect();
            directFile = open(file);
            directFileId = file;
        } else if (Arrays.compareUnsigned(
                        key.getSharedBuffer(),
                        0,
                        key.length(),
                        directKey.getSharedBuffer(),
                        0,
                        directKey.length())
                < 0) {
            return false;
        }
        directFile.write(storedRow);
        directKey.clear();
        directKey.write(key.getSharedBuffer(), 0, key.length());
        return true;
    }

    private void finishDirect() throws IOException {
        if (directFile != null) {
            files.add(directFile.finish());
            directFile = null;
        }
    }

    private void writeSorted() throws IOException {
        PackedRow view = new PackedRow(storedType);
        LoserTree<RecordCursor> records = sort.sorted();
        RecordCursor next = records.next();
        while (next != null) {
            long prefix = next.prefix();
            try (FileStager.OpenFile file = open(prefix ^ Long.MIN_VALUE)) {
                do {
                    file.write(view.at(next.array(), next.valueOffset(), next.valueLength()));
                    next = records.next();
                } while (next != null && next.prefix() == prefix);
                files.add(file.finish());
            }
        }
        sort.close();
        sort = new ExternalSort(sortBudget, spills);
    }

    private FileStager.OpenFile open(long file) throws IOException {
        return stager.open(folders.get((int) (file >>> Integer.SIZE)), (int) file);
    }

    private int partitionNumber(RowData row) throws IOException {
        key.clear();
        partitionKey.write(row, key);
        Integer number = partitionNumbers.get(key.wrapAsByteBuffer());
        if (number == null) {
            String folder = partitions.folderOf(partitionValues.replaceRow(row));
            // The name is checked before a file is staged, because a checkpoint with a name that
            // the storage refuses could never be committed.
            if (!stager.allows(folder)) {
                throw new IOException(
                        table.path()
                                + ": a partition's value is too long for the name of a folder: "
                                + folder);
            }
            number = folderNumbers.computeIfAbsent(folder, unused -> folders.size());
            if (number == folders.size()) {
                folders.add(folder);
            }
            partitionNumbers.put(ByteBuffer.wrap(key.getCopyOfBuffer()), number);
        }
        return number;
    }

    private static ProjectedRowData projection(BucketTable table, List<String> columns) {
        return ProjectedRowData.from(
                columns.stream().mapToInt(table.columns()::getFieldIndex).toArray());
    }
}
