package io.chunkwise.index.shared;

import io.chunkwise.index.dataset.RowAddresses;
import io.chunkwise.index.sink.Changes;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.sink.LanceTarget;
import io.chunkwise.testing.DrivenJob;

import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.IOUtils;

import org.jspecify.annotations.Nullable;
import org.lance.Dataset;
import org.lance.Fragment;
import org.lance.ipc.ScanOptions;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Our jobs that change the shared table's rows: a changelog by {@code id}, and DELETE statements.
 * They do no upkeep of their own, so that the seed alone decides when an index is built.
 */
final class ModelChanges implements AutoCloseable {

    private final SharedTable table;
    private DrivenJob.@Nullable Run changelog;
    private int schemaResetsAtStart;

    ModelChanges(SharedTable table) {
        this.table = table;
    }

    /** The other writer moves between the checkpoint and its commit. */
    void upsert(Runnable meanwhile) throws Exception {
        TableModel model = table.model;
        List<Doc> docs = new ArrayList<>(model.newRows());
        docs.addAll(model.changedRows());
        docs.addAll(model.changedRows());
        Collections.shuffle(docs, model.random);
        List<Doc> deleted = model.changedRows();
        try {
            if (changelog == null) {
                schemaResetsAtStart = model.schemaResets();
                changelog =
                        new DrivenJob(
                                        sink(List.of("id"), Changes.Statement.INSERT),
                                        DrivenJob.Mode.CHECKPOINTED)
                                .start(2, null);
            }
            for (Doc doc : docs) {
                changelog.write((int) doc.id() % 2, List.of(doc.toRow()));
            }
            for (Doc doc : deleted) {
                RowData row = doc.toRow();
                row.setRowKind(RowKind.DELETE);
                changelog.write((int) doc.id() % 2, List.of(row));
            }
            DrivenJob.SavedState checkpoint = changelog.save();
            meanwhile.run();
            changelog.complete(checkpoint);
            model.update(docs);
            model.delete(doc -> deleted.stream().anyMatch(gone -> gone.id() == doc.id()));
        } catch (IOException e) {
            table.expectRefusal(e, schemaResetsAtStart);
            close();
        }
    }

    /** The other writer moves between the statement's scan and its commit. */
    void delete(Runnable meanwhile) throws Exception {
        long key = table.model.random.nextInt(TableModel.KEYS);
        List<Doc> doomed = table.model.rows().stream().filter(doc -> doc.k() == key).toList();
        long version = table.lance.version();
        List<RowData> places = new ArrayList<>();
        for (Fragment fragment : table.lance.get(Dataset::getFragments)) {
            List<Object> keys =
                    table.lance.column(
                            "k", new ScanOptions.Builder().fragmentIds(List.of(fragment.getId())));
            for (int position = 0; position < keys.size(); position++) {
                if (keys.get(position).equals(key)) {
                    places.add(
                            GenericRowData.of(
                                    version, RowAddresses.of(fragment.getId(), position)));
                }
            }
        }
        int rewrites = table.model.rewrites();
        meanwhile.run();
        try {
            DrivenJob.run(sink(List.of(), Changes.Statement.DELETE), places);
            table.model.delete(doomed::contains);
        } catch (SuppressRestartsException e) {
            assertThat(e).hasStackTraceContaining("Run it again");
            assertThat(table.model.rewrites())
                    .as("changes by the other writer")
                    .isGreaterThan(rewrites);
        }
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(changelog);
        changelog = null;
    }

    /** Like a job that was planned before the other writer added its columns. */
    private LanceSink<RowData> sink(List<String> key, Changes.Statement statement) {
        return new LanceSink<>(
                new LanceTarget(
                        table.lance.location(),
                        Doc.COLUMNS,
                        Doc.LENGTHS,
                        false,
                        1 << 30,
                        1 << 20,
                        null,
                        false,
                        false,
                        new Changes(key, statement)),
                row -> row);
    }
}
