package io.chunkwise.index.lookup;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.prefetch.Piece;
import io.chunkwise.index.KeyCase;
import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.btree.BTree;
import io.chunkwise.index.btree.Key;
import io.chunkwise.index.btree.KeyType;
import io.chunkwise.index.btree.RowMapping;
import io.chunkwise.index.btree.SegmentFile;
import io.chunkwise.index.btree.SegmentMaker;
import io.chunkwise.index.btree.SegmentPages;
import io.chunkwise.index.dataset.Batch;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.dataset.Window;
import io.chunkwise.index.maintenance.BackgroundMaintenance;
import io.chunkwise.index.maintenance.MaintenanceScope;
import io.chunkwise.index.source.LanceSource;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class BatchLookupTest {

    @TempDir Path folder;

    private static void index(LanceJudge lance, String column) throws Exception {
        try (BackgroundMaintenance maintenance =
                new BackgroundMaintenance(
                        new MaintenanceScope(lance.location(), List.of(column), 1 << 20),
                        true,
                        new UnregisteredMetricsGroup(),
                        new Configuration())) {
            maintenance.finish();
        }
    }

    private static SegmentPages.Store<SegmentFile> withoutScans(
            LanceLocation location, KeyType keys, Runnable onRead) {
        return id -> {
            SegmentFile file = SegmentFile.store(location, keys, onRead).open(id);
            return new SegmentFile() {
                @Override
                public Piece.Sequence<Window> scanAll(long windowBytes) throws IOException {
                    throw new IOException("a whole-file scan");
                }

                @Override
                public long entries() {
                    return file.entries();
                }

                @Override
                public Set<Integer> readFragments() throws IOException {
                    throw new IOException("a whole-file scan");
                }

                @Override
                public IntStream pagesOf(Key key) throws IOException {
                    return file.pagesOf(key);
                }

                @Override
                public long pageBytes() {
                    return file.pageBytes();
                }

                @Override
                public List<Batch> read(List<Integer> pages) throws IOException {
                    return file.read(pages);
                }

                @Override
                public void close() throws IOException {
                    file.close();
                }
            };
        };
    }

    static List<KeyCase> keys() {
        return KeyCase.all();
    }

    @ParameterizedTest
    @MethodSource("keys")
    void findsWhatAScanFindsWithoutScanningTheIndex(KeyCase keys) throws Exception {
        Random random = new Random(1);
        LanceJudge lance = keys.create(folder);
        keys.append(lance, 0, 3000, random);
        keys.append(lance, 3000, 3000, random);
        index(lance, "k");
        LanceSource source = LanceSource.builder().setPath(lance.path()).build();
        LanceLookup lookup =
                new LanceLookup(
                        lance.location(), source.getRowType(), List.of(1), 1, Duration.ZERO, 0);
        ByteBudget budget = new ByteBudget(1 << 20);
        try (BatchLookup batches =
                new BatchLookup(
                        lookup, budget, type -> withoutScans(lance.location(), type, () -> {}))) {
            batches.lookUp(List.of(GenericRowData.of((Object) null)));
            keys.append(lance, 6000, 100, random);
            lance.run(dataset -> dataset.delete("id % 3 = 0"));

            Map<Object, List<Long>> idsByKey = new HashMap<>();
            try (var scan =
                    SourceDriver.start(
                            source,
                            1,
                            row ->
                                    GenericRowData.of(
                                            row.getLong(0), ((GenericRowData) row).getField(1)))) {
                scan.finishAll()
                        .forEach(
                                row ->
                                        idsByKey.computeIfAbsent(
                                                        row.getField(1), key -> new ArrayList<>())
                                                .add(row.getLong(0)));
            }
            List<Object> probes = new ArrayList<>(idsByKey.keySet());
            List<List<RowData>> found =
                    batches.lookUp(
                            probes.stream()
                                    .<RowData>map(probe -> GenericRowData.of(probe))
                                    .toList());
            for (int i = 0; i < probes.size(); i++) {
                Object probe = probes.get(i);
                List<Long> expected =
                        probes.stream()
                                .filter(key -> equalInSql(probe, key))
                                .flatMap(key -> idsByKey.get(key).stream())
                                .sorted()
                                .toList();
                assertThat(found.get(i).stream().map(row -> row.getLong(0)).sorted().toList())
                        .as("%s", probe)
                        .isEqualTo(expected);
            }
        }
        assertThat(budget.inFlight()).isZero();
    }

    private static boolean equalInSql(Object one, Object other) {
        if ((one instanceof Float || one instanceof Double) && other != null) {
            return ((Number) one).doubleValue() == ((Number) other).doubleValue();
        }
        return one != null && one.equals(other);
    }

    @Test
    void pagesAreReadTogetherAndCachedUnderTheBudget() throws Exception {
        LanceJudge lance =
                new LanceJudge(folder)
                        .create("2.1", LanceJudge.idField())
                        .appendIds(0, 200_000)
                        .createBTree("id");
        LanceLookup lookup =
                new LanceLookup(
                        lance.location(),
                        LanceJudge.rowType("id BIGINT"),
                        List.of(0),
                        1,
                        Duration.ofHours(1),
                        0);
        List<RowData> everyPage =
                LongStream.range(0, 50)
                        .<RowData>mapToObj(page -> GenericRowData.of(page * 4000))
                        .toList();
        AtomicInteger reads = new AtomicInteger();
        ByteBudget budget = new ByteBudget(2 << 20);
        try (BatchLookup batches =
                new BatchLookup(
                        lookup,
                        budget,
                        type -> withoutScans(lance.location(), type, reads::incrementAndGet))) {
            batches.lookUp(everyPage.subList(0, 4));
            batches.lookUp(everyPage.subList(0, 4));
            assertThat(reads).hasValue(1);
            assertThat(batches.lookUp(everyPage))
                    .isEqualTo(everyPage.stream().map(List::of).toList());
        }
        assertThat(budget.peak()).isBetween(1L << 20, 2L << 20);

        try (Snapshot snapshot = lance.location().latest()) {
            BTree tree = BTree.of(snapshot, "id");
            List<SegmentMaker.Input> inputs =
                    List.of(
                            new SegmentMaker.Input(
                                    tree.segments().get(0).id(),
                                    new RowMapping(snapshot, List.of(0))));
            SegmentMaker maker =
                    new SegmentMaker(tree.keyType(), 64, budget, new SpillFolder(folder));
            assertThatThrownBy(
                            () ->
                                    maker.merge(
                                            withoutScans(
                                                    lance.location(), tree.keyType(), () -> {}),
                                            inputs,
                                            lance.location().resolve("x")))
                    .hasMessage("a whole-file scan");
        }
    }
}
