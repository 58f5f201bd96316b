package io.chunkwise.index.sink;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.row.ArrowTypes;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.connector.sink2.CommittingSinkWriter;
import org.apache.flink.api.connector.sink2.WriterInitContext;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.IOUtils;

import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Stages new rows, and lists of the rows to delete. The committer finds the listed rows in the
 * table.
 */
final class ChangeWriter<T> implements CommittingSinkWriter<T, StagedFile> {

    private final Function<T, RowData> converter;
    private final Changes.Statement statement;

    /** Null for a DELETE. */
    private final @Nullable LanceWriter<T> rows;

    /** Null unless rows are replaced by their keys. */
    private final @Nullable KeyedChanges keyedChanges;

    private final RemovalFile positions;
    private final GenericRowData position = new GenericRowData(2);

    private record KeyedChanges(LastChanges changes, RemovalFile deleted) {}

    ChangeWriter(
            LanceTarget target,
            Function<T, RowData> converter,
            LanceWriter.FileFactory factory,
            WriterInitContext context)
            throws IOException {
        this.converter = converter;
        this.statement = target.changes().statement();
        this.rows =
                statement == Changes.Statement.DELETE
                        ? null
                        : new LanceWriter<>(target, converter, factory, context);
        this.keyedChanges =
                rows != null && target.changes().areByKey()
                        ? newKeyedChanges(target, rows.schema(), context.getTaskInfo())
                        : null;
        this.positions =
                new RemovalFile(
                        target.location(),
                        StagedFile.Content.DELETED_POSITIONS,
                        ArrowTypes.schemaOf(ScannedRows.COLUMNS, Map.of()),
                        ScannedRows.COLUMNS);
    }

    @Override
    public void write(T element, Context context) throws IOException, InterruptedException {
        RowData row = converter.apply(element);
        if (statement != Changes.Statement.INSERT) {
            position.setField(0, row.getLong(row.getArity() - 2));
            position.setField(1, row.getLong(row.getArity() - 1));
            positions.add(position);
        }
        if (keyedChanges != null) {
            keyedChanges.changes().add(row);
        } else if (rows != null) {
            rows.append(row);
        }
    }

    @Override
    public void flush(boolean endOfInput) throws IOException, InterruptedException {
        if (rows != null) {
            if (keyedChanges != null) {
                keyedChanges.changes().drainTo(rows::append, keyedChanges.deleted()::add);
            }
            rows.flush(endOfInput);
        }
    }

    @Override
    public Collection<StagedFile> prepareCommit() throws IOException {
        List<StagedFile> staged = new ArrayList<>(positions.finish());
        if (keyedChanges != null) {
            staged.addAll(keyedChanges.deleted().finish());
        }
        if (rows != null) {
            staged.addAll(rows.prepareCommit());
        }
        return staged;
    }

    @Override
    public void close() throws Exception {
        if (keyedChanges == null) {
            IOUtils.closeAll(rows, positions);
        } else {
            IOUtils.closeAll(rows, positions, keyedChanges.changes(), keyedChanges.deleted());
        }
    }

    private static KeyedChanges newKeyedChanges(LanceTarget target, Schema written, TaskInfo task) {
        // A writer is not told the TaskManager's configuration, so it spills to java.io.tmpdir.
        return new KeyedChanges(
                new LastChanges(
                        target,
                        new ByteBudget(target.sortBytes(task.getNumberOfParallelSubtasks())),
                        SpillFolder.of(new Configuration(), task.getIndexOfThisSubtask())),
                new RemovalFile(
                        target.location(),
                        StagedFile.Content.DELETED_KEYS,
                        new Schema(
                                target.changes().key().stream().map(written::findField).toList()),
                        target.keyType()));
    }
}
