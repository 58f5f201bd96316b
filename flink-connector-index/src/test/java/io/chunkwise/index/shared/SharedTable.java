package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.lookup.DrivenLookup;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.sink.LanceSink;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.index.source.LanceSourceBuilder;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.table.data.RowData;

import org.apache.arrow.vector.types.pojo.Field;
import org.lance.Dataset;
import org.lance.ipc.FullTextQuery;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;

import static org.assertj.core.api.Assertions.assertThat;

/** A table, its model, and everybody who uses it. */
final class SharedTable implements AutoCloseable {

    final LanceJudge lance;
    final TableModel model;
    final OtherWriter other;
    final ModelSink sink = new ModelSink(this);
    final ModelChanges changes = new ModelChanges(this);
    final ModelFollower follower = new ModelFollower(this);
    final DrivenMaintenance maintenance;

    /** Keeps the btree through which a changelog finds its rows. */
    final DrivenMaintenance idMaintenance;

    private final DrivenLookup lookup;
    private int addedColumns;

    SharedTable(Path folder, String format, Random random) throws IOException {
        this.lance = new LanceJudge(folder.resolve("t.lance"));
        this.model = new TableModel(random);
        this.other = new OtherWriter(lance).create(format, /* stableRowIds= */ false);
        this.maintenance = new DrivenMaintenance(lance.location(), folder, "k");
        this.idMaintenance = new DrivenMaintenance(lance.location(), folder, "id");
        this.lookup = new DrivenLookup(lance.location(), Doc.COLUMNS, 1);
        model.remember(lance.version());
    }

    LanceSourceBuilder source() {
        return LanceSource.builder()
                .setPath(lance.path())
                .setColumns(Doc.COLUMNS.getFieldNames().toArray(String[]::new));
    }

    LanceSink<RowData> newSink() throws IOException {
        return LanceSink.forRowData(Doc.COLUMNS).setPath(lance.path()).build();
    }

    String newColumnName() {
        return "x" + addedColumns++;
    }

    /** A column that we do not know of: one that is NOT NULL, if there is any. */
    Optional<String> anAddedColumn() {
        return lance.get(Dataset::getSchema).getFields().stream()
                .filter(field -> field.getName().startsWith("x"))
                .min(Comparator.comparing(Field::isNullable))
                .map(Field::getName);
    }

    boolean hasRequiredColumn() {
        return !lance.get(Dataset::getSchema).getFields().stream().allMatch(Field::isNullable);
    }

    /** A sink may be refused only for what the other writer did to the columns since it started. */
    void expectRefusal(IOException refusal, int schemaResetsAtStart) {
        assertThat(refusal).hasMessageContaining(lance.path());
        if (!hasRequiredColumn() || !refusal.getMessage().contains("NOT NULL")) {
            assertThat(refusal).hasMessageContaining("its columns changed while rows were written");
            assertThat(model.schemaResets()).isGreaterThan(schemaResetsAtStart);
        }
    }

    Set<String> indexNames() {
        return Set.copyOf(lance.get(Dataset::listIndexes));
    }

    List<Long> idsOfFirstFragment() {
        return lance.fragments() == 0
                ? List.of()
                : lance.ids(
                        new ScanOptions.Builder()
                                .fragmentIds(
                                        List.of(lance.get(Dataset::getFragments).get(0).getId())));
    }

    /** Holds Lance's indexed queries and our reads against the model. */
    void check() throws Exception {
        List<Doc> rows = model.rows();
        long key = model.random.nextInt(TableModel.KEYS);
        long id = rows.isEmpty() ? 0 : rows.get(model.random.nextInt(rows.size())).id();
        String word = TableModel.WORDS.get(model.random.nextInt(TableModel.WORDS.size()));

        checkLance("k = " + key, doc -> doc.k() == key);
        checkLance("k < 6", doc -> doc.k() < 6);
        checkLance("k >= 6", doc -> doc.k() >= 6);
        checkLance("id = " + id, doc -> doc.id() == id);
        checkLance("s = '" + word + "'", doc -> doc.s().equals(word));
        checkLance("contains(s, 'eda')", doc -> doc.s().contains("eda"));
        checkLance("array_has_any(tags, ['t1'])", doc -> doc.tag().equals("t1"));
        if (indexNames().contains("s_inverted")) {
            assertThat(
                            lance.ids(
                                    new ScanOptions.Builder()
                                            .fullTextQuery(FullTextQuery.match(word, "s"))))
                    .as("a search for " + word)
                    .isEqualTo(ids(doc -> doc.s().equals(word)));
        }
        if (!rows.isEmpty()) {
            Query nearest =
                    new Query.Builder()
                            .setColumn("v")
                            .setKey(model.row(id).vector())
                            .setK(1)
                            .setUseIndex(true)
                            .build();
            assertThat(lance.ids(new ScanOptions.Builder().nearest(nearest))).containsExactly(id);
        }

        String filter = "k <> " + key + " AND id >= " + id / 2;
        try (var scan = SourceDriver.start(source().setFilter(filter).build(), 1, Doc::of)) {
            assertThat(scan.finishAll())
                    .as(filter)
                    .containsExactlyInAnyOrderElementsOf(
                            rows.stream()
                                    .filter(doc -> doc.k() != key && doc.id() >= id / 2)
                                    .toList());
        }
        assertThat(lookup.find(LanceJudge.range(0, TableModel.KEYS)))
                .map(Doc::of)
                .containsExactlyInAnyOrderElementsOf(rows);
    }

    @Override
    public void close() throws IOException {
        try (sink;
                changes;
                maintenance;
                idMaintenance) {
            lookup.close();
        }
    }

    private void checkLance(String filter, Predicate<Doc> model) {
        assertThat(lance.ids(new ScanOptions.Builder().filter(filter)))
                .as(filter)
                .isEqualTo(ids(model));
    }

    private List<Long> ids(Predicate<Doc> wanted) {
        return model.rows().stream().filter(wanted).map(Doc::id).toList();
    }
}
