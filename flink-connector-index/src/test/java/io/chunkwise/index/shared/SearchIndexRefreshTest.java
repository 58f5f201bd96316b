package io.chunkwise.index.shared;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.maintenance.MaintenanceStep;
import io.chunkwise.index.search.IndexCreation;
import io.chunkwise.index.search.SearchIndex;
import io.chunkwise.testing.Seeds;

import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.ipc.FullTextQuery;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;

/** Lance's own searches stay right while rows change and our maintenance follows. */
@Timeout(120)
class SearchIndexRefreshTest {

    /** A graph (HNSW) would miss rows even when all candidates are refined. */
    private static final List<String> KINDS = List.of("IVF_SQ", "IVF_FLAT", "IVF_PQ");

    private static final int FIRST_ROWS = 500;

    @TempDir Path folder;

    private final Map<Long, Doc> model = new TreeMap<>();

    static IntStream seeds() {
        return Seeds.stream(2);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void searchesMatchAModel(int seed) throws Exception {
        Random random = new Random(seed);
        LanceJudge lance = new LanceJudge(folder.resolve("t.lance"));
        OtherWriter writer = new OtherWriter(lance).create("2.1", /* stableRowIds= */ false);
        writer.append(put(0, FIRST_ROWS, "w0"));
        try (Snapshot latest = lance.location().latest()) {
            IndexCreation.vector(
                    latest, "v", Map.of("type", KINDS.get(seed % KINDS.size()), "partitions", "2"));
        }
        try (Snapshot latest = lance.location().latest()) {
            IndexCreation.fullText(latest, "s", Map.of("positions", "true"), 64 << 20);
        }
        long next = FIRST_ROWS;
        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            for (int step = 1; step <= 25; step++) {
                // The first rows stay, since Lance drops a vector index with its last row.
                long from = 10 + random.nextLong(next - 10);
                long to = Math.min(next, from + 1 + random.nextInt(80));
                String word = "w" + step;
                int operation = random.nextInt(8);
                switch (operation) {
                    case 0, 1 -> {
                        writer.delete("id >= " + from + " AND id < " + to);
                        model.keySet().removeIf(id -> id >= from && id < to);
                    }
                    case 2 -> writer.upsert(put(from, to, word));
                    case 3 -> maintenance.settle(Set.of(MaintenanceStep.COMPACT_ALL));
                    case 4 -> {
                        int first = lance.get(dataset -> dataset.getFragments().get(0).getId());
                        long id =
                                lance.ids(new ScanOptions.Builder().fragmentIds(List.of(first)))
                                        .get(0);
                        maintenance.settle(Set.of(MaintenanceStep.REFRESH_SEARCH));
                        // Lance would drop a vector index that is left without a fragment.
                        if (random.nextBoolean() || lance.fragments() == 1) {
                            writer.updateFirstFragment("s", put(id, id + 1, word));
                        } else {
                            writer.updateFirstFragment("v", List.of(new Doc(id, 0, word)));
                        }
                    }
                    default -> {
                        writer.append(put(next, next + 20, word));
                        next += 20;
                    }
                }
                String when = "step " + step + ", operation " + operation;
                check(lance, random.nextLong(next), step, when);
                if (random.nextInt(3) > 0 || operation == 4) {
                    maintenance.settle(Set.of(MaintenanceStep.REFRESH_SEARCH));
                    check(lance, random.nextLong(next), step, when + ", refreshed");
                    checkFresh(lance, when);
                }
            }
        }
    }

    private List<Doc> put(long from, long to, String word) {
        List<Doc> docs =
                Doc.range(from, to).stream().map(doc -> new Doc(doc.id(), 0, word)).toList();
        docs.forEach(doc -> model.put(doc.id(), doc));
        return docs;
    }

    private void check(LanceJudge lance, long near, int words, String when) {
        float target = near + 0.25f;
        // Refining all rows makes even a lossy index exact.
        Query query =
                new Query.Builder()
                        .setColumn("v")
                        .setKey(new float[] {target, 1})
                        .setK(10)
                        .setNprobes(20)
                        .setRefineFactor(100)
                        .build();
        assertThat(lance.ids(new ScanOptions.Builder().nearest(query)))
                .as(when)
                .containsExactlyInAnyOrderElementsOf(
                        model.keySet().stream()
                                .sorted(Comparator.comparingDouble(id -> Math.abs(id - target)))
                                .limit(10)
                                .toList());
        for (String word : List.of("w0", "w" + words, "w" + near % words)) {
            assertThat(
                            lance.ids(
                                    new ScanOptions.Builder()
                                            .fullTextQuery(FullTextQuery.match(word, "s"))))
                    .as("%s, word %s", when, word)
                    .containsExactlyInAnyOrderElementsOf(
                            model.values().stream()
                                    .filter(doc -> doc.s().equals(word))
                                    .map(Doc::id)
                                    .toList());
        }
    }

    private static void checkFresh(LanceJudge lance, String when) throws Exception {
        try (Snapshot latest = lance.location().latest()) {
            assertThat(SearchIndex.allOf(latest)).as(when).hasSize(2);
            for (SearchIndex index : SearchIndex.allOf(latest)) {
                assertThat(index.unindexed(latest)).isEmpty();
                assertThat(index.segments()).hasSizeLessThan(7);
            }
        }
    }
}
