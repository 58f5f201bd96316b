package io.chunkwise.index.search;

import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.index.maintenance.DrivenMaintenance;
import io.chunkwise.index.maintenance.MaintenanceStep;
import io.chunkwise.index.row.ArrowTypes;
import io.chunkwise.index.search.IndexCreation.VectorKind;
import io.chunkwise.testing.Seeds;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.lance.Dataset;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.vector.IvfBuildParams;
import org.lance.index.vector.RQBuildParams;
import org.lance.index.vector.VectorIndexParams;
import org.lance.ipc.LanceScanner;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Each kind of vector index still finds its rows after our maintenance. */
@Timeout(60)
class VectorKindsTest {

    private static final int LENGTH = 32;
    private static final int QUERIES = 30;

    /** Lance trains without a seed, and a graph may miss a row even when it is new. */
    private static final int TOLERATED_MISSES = 2;

    @TempDir Path folder;

    private final Map<Long, float[]> model = new TreeMap<>();
    private final Random random = new Random(0);
    private LanceJudge lance;
    private long nextId;

    static Stream<Arguments> offeredKinds() {
        return Stream.of(VectorKind.values())
                .filter(kind -> kind != VectorKind.IVF_RQ)
                .flatMap(kind -> Seeds.stream(1).mapToObj(seed -> Arguments.of(kind, seed)));
    }

    @BeforeEach
    void createTable() {
        Schema schema =
                ArrowTypes.schemaOf(
                        LanceJudge.rowType("id BIGINT, v ARRAY<FLOAT>"), Map.of("v", LENGTH));
        lance =
                new LanceJudge(folder.resolve("t.lance"))
                        .create("2.1", schema.getFields().toArray(Field[]::new));
    }

    @ParameterizedTest
    @MethodSource("offeredKinds")
    void findsItsRowsAfterRefreshesAndACompaction(VectorKind kind, int seed) throws Exception {
        random.setSeed(seed);
        append(300);
        createIndex(kind);
        append(200);
        assertThat(settle(MaintenanceStep.REFRESH_SEARCH)).hasSize(1);
        append(50);
        assertThat(settle(MaintenanceStep.REFRESH_SEARCH)).hasSize(1);
        lance.run(dataset -> dataset.delete("id % 3 = 0"));
        model.keySet().removeIf(id -> id % 3 == 0);
        assertThat(settle(MaintenanceStep.COMPACT_ALL)).isNotEmpty();
        append(200);
        assertThat(settle(MaintenanceStep.REFRESH_SEARCH)).hasSize(1);

        checkRowsAreIndexedAndFound();
    }

    @Test
    void refusesToCreateAnRqIndex() {
        append(300);
        assertThatThrownBy(() -> createIndex(VectorKind.IVF_RQ))
                .hasMessageContainingAll("IVF_RQ", "IVF_PQ");
        assertThat(lance.get(Dataset::listIndexes)).isEmpty();
    }

    @Test
    void keepsTheRqIndexOfAnotherWriterIntact() throws Exception {
        append(200);
        append(200);
        VectorIndexParams params =
                new VectorIndexParams.Builder(
                                new IvfBuildParams.Builder().setNumPartitions(2).build())
                        .setRqParams(new RQBuildParams.Builder().build())
                        .build();
        IndexOptions options =
                IndexOptions.builder(
                                List.of("v"),
                                IndexType.IVF_RQ,
                                IndexParams.builder().setVectorIndexParams(params).build())
                        .build();
        lance.run(dataset -> dataset.createIndex(options));
        append(200);
        assertThat(settle(MaintenanceStep.REFRESH_SEARCH)).hasSize(1);
        assertThatThrownBy(() -> settle(MaintenanceStep.COMPACT_ALL))
                .hasMessageContaining("the index 'v_idx' has the type IVF_RQ");

        checkRowsAreIndexedAndFound();
    }

    private void createIndex(VectorKind kind) throws Exception {
        try (Snapshot latest = lance.location().latest()) {
            IndexCreation.vector(latest, "v", Map.of("type", kind.name(), "partitions", "2"));
        }
    }

    private List<String> settle(MaintenanceStep step) throws Exception {
        try (DrivenMaintenance maintenance = new DrivenMaintenance(lance.location(), folder)) {
            return maintenance.settle(Set.of(step));
        }
    }

    /** Searches for some rows by their own vectors, which even a lossy index ranks high. */
    private void checkRowsAreIndexedAndFound() throws Exception {
        try (Snapshot latest = lance.location().latest()) {
            assertThat(SearchIndex.allOf(latest).get(0).unindexed(latest)).isEmpty();
        }
        List<Long> ids = new ArrayList<>(model.keySet());
        Collections.shuffle(ids, random);
        List<Long> missed = new ArrayList<>();
        try (Dataset dataset = lance.open()) {
            for (long id : ids.subList(0, QUERIES)) {
                List<Object> found = nearest(dataset, model.get(id));
                assertThat(found).doesNotHaveDuplicates().allMatch(model::containsKey);
                if (!found.contains(id)) {
                    missed.add(id);
                }
            }
        }
        assertThat(missed).as("missed rows").hasSizeLessThanOrEqualTo(TOLERATED_MISSES);
    }

    private static List<Object> nearest(Dataset dataset, float[] vector) throws Exception {
        Query query =
                new Query.Builder()
                        .setColumn("v")
                        .setKey(vector)
                        .setK(4)
                        .setMinimumNprobes(2)
                        .setRefineFactor(5)
                        .build();
        ScanOptions options =
                new ScanOptions.Builder()
                        .columns(List.of("id", "_distance"))
                        .nearest(query)
                        .build();
        try (LanceScanner scanner = dataset.newScan(options)) {
            return LanceJudge.values(scanner.scanBatches(), "id");
        }
    }

    /** The vectors are random, because a graph falls apart if they lie on a line. */
    private void append(int rows) {
        lance.append(
                rows,
                batch -> {
                    FixedSizeListVector vectors = (FixedSizeListVector) batch.getVector("v");
                    Float4Vector numbers = (Float4Vector) vectors.getDataVector();
                    for (int row = 0; row < rows; row++, nextId++) {
                        float[] vector = new float[LENGTH];
                        for (int i = 0; i < LENGTH; i++) {
                            vector[i] = (float) random.nextGaussian();
                            numbers.setSafe(row * LENGTH + i, vector[i]);
                        }
                        vectors.setNotNull(row);
                        ((BigIntVector) batch.getVector("id")).setSafe(row, nextId);
                        model.put(nextId, vector);
                    }
                });
    }
}
