package io.chunkwise.index.maintenance;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.index.KeyCase;
import io.chunkwise.index.LanceJudge;
import io.chunkwise.index.dataset.Commits;
import io.chunkwise.index.dataset.Snapshot;
import io.chunkwise.testing.Eventually;
import io.chunkwise.testing.Seeds;

import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.metrics.testutils.MetricListener;

import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.Float4Vector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.lance.Dataset;
import org.lance.compaction.CompactionOptions;
import org.lance.file.LanceFileReader;
import org.lance.index.DistanceType;
import org.lance.index.Index;
import org.lance.index.IndexOptions;
import org.lance.index.IndexParams;
import org.lance.index.IndexType;
import org.lance.index.OptimizeOptions;
import org.lance.index.vector.VectorIndexParams;
import org.lance.ipc.Query;
import org.lance.ipc.ScanOptions;
import org.lance.operation.CreateIndex;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

import static org.apache.flink.util.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class MaintenanceTest {

    @TempDir Path folder;

    private LanceJudge lance;

    private List<MaintenanceTask> plan(String column, Set<MaintenanceStep> steps)
            throws IOException {
        MaintenanceScope scope = new MaintenanceScope(lance.location(), List.of(column), 1 << 20);
        return new MaintenancePlanner(scope, new UnregisteredMetricsGroup())
                .plan(steps, List.of(), 2, true);
    }

    private String run(MaintenanceTask task, Runnable onRead) throws Exception {
        ByteBudget budget = new ByteBudget(1 << 20);
        try (TaskRunner runner =
                new TaskRunner(
                        lance.location(),
                        budget,
                        new SpillFolder(folder),
                        8,
                        new StepLog(new UnregisteredMetricsGroup()),
                        onRead)) {
            return runner.run(task);
        } finally {
            assertThat(budget.inFlight()).isZero();
        }
    }

    private void settle(String column, Set<MaintenanceStep> steps) throws Exception {
        for (List<MaintenanceTask> tasks = plan(column, steps);
                !tasks.isEmpty();
                tasks = plan(column, steps)) {
            for (MaintenanceTask task : tasks) {
                assertThat(run(task, () -> {})).isNotNull();
            }
        }
    }

    private void createIds() {
        lance = new LanceJudge(folder.resolve("t")).create("2.1", LanceJudge.idField());
    }

    static Stream<Arguments> cases() {
        return KeyCase.all().stream()
                .flatMap(keys -> Seeds.stream(1).mapToObj(seed -> Arguments.of(keys, seed)));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void lancesQueriesMatchAFullScanAtEveryMoment(KeyCase keys, int seed) throws Exception {
        Random random = new Random(31L * keys.toString().hashCode() + seed);
        lance = keys.create(folder.resolve("t"));
        keys.append(lance, 0, 40, random);
        if (random.nextBoolean()) {
            lance.createBTree("k");
        }
        List<MaintenanceTask> stale = new ArrayList<>();
        for (int round = 1; round <= 24; round++) {
            int action = random.nextInt(8);
            if (action < 3) {
                keys.append(lance, round * 100L, 1 + random.nextInt(60), random);
                settle(
                        "k",
                        Set.of(action == 0 ? MaintenanceStep.MERGE_TIERS : MaintenanceStep.BUILD));
            } else if (action == 3) {
                lance.run(
                        dataset ->
                                dataset.delete(
                                        "id > 0 AND id % 5 = "
                                                + random.nextInt(5)
                                                + " AND id > "
                                                + random.nextInt(1500)));
            } else if (action == 4 && !stale.isEmpty()) {
                run(stale.get(random.nextInt(stale.size())), () -> {});
            } else {
                for (MaintenanceTask task :
                        plan(
                                "k",
                                Set.of(
                                        MaintenanceStep.BUILD,
                                        MaintenanceStep.MERGE_ALL,
                                        MaintenanceStep.COMPACT_ALL))) {
                    stale.add(task);
                    // Failures are injected at reads, and Lance makes those of a compaction.
                    if (random.nextInt(3) > 0 || task.kind() == MaintenanceTask.Kind.COMPACT) {
                        run(task, () -> {});
                    } else {
                        assertThatThrownBy(() -> run(task, () -> checkState(false, "injected")))
                                .hasMessageContaining("injected");
                    }
                }
            }
            judge(
                    keys.literals().get(random.nextInt(keys.literals().size())),
                    /* checkPlan= */ false);
        }
        settle("k", MaintenanceStep.BOUNDED);
        settle("k", Set.of(MaintenanceStep.COMPACT_ALL));
        assertThat(lance.fragments()).isOne();
        assertThat(lance.get(Dataset::getIndexes))
                .singleElement()
                .satisfies(index -> assertThat(index.fragments().orElseThrow()).hasSize(1));
        for (String literal : keys.literals()) {
            judge(literal, /* checkPlan= */ true);
        }
        List<Object> ours = indexedValues();
        long version = lance.version();
        lance.createBTree("k");
        assertThat(ours).isEqualTo(indexedValues());
        lance.run(dataset -> dataset.checkoutVersion(version).restore());
        keys.append(lance, 9000, 10, random);
        lance.run(dataset -> dataset.optimizeIndices(OptimizeOptions.builder().build()));
        assertThat(plan("k", Set.of(MaintenanceStep.BUILD))).isEmpty();
        judge(keys.literals().get(0), /* checkPlan= */ true);
    }

    private List<Object> indexedValues() throws Exception {
        String pages =
                lance.path()
                        + "/_indices/"
                        + lance.get(Dataset::getIndexes).get(0).uuid()
                        + "/page_data.lance";
        try (LanceFileReader file = LanceFileReader.open(pages, LanceJudge.ALLOCATOR)) {
            return LanceJudge.values(file.readAll(null, null, 8192), "values");
        }
    }

    private void judge(String literal, boolean checkPlan) {
        for (String filter :
                List.of("k = " + literal, "k > " + literal, "k <= " + literal, "k IS NULL")) {
            assertThat(lance.ids(new ScanOptions.Builder().filter(filter)))
                    .as(filter)
                    .isEqualTo(
                            lance.ids(
                                    new ScanOptions.Builder()
                                            .filter(filter)
                                            .useScalarIndex(false)));
            // Lance 7.0.0 uses no btree to compare decimals, not even its own.
            if (checkPlan && !filter.contains("DECIMAL")) {
                assertThat(lance.explain(filter)).contains("ScalarIndexQuery", "@k_idx");
            }
        }
    }

    @Test
    void segmentsAndFragmentsStayFewUnderSteadyAppends() throws Exception {
        createIds();
        for (int i = 0; i < 60; i++) {
            lance.appendIds(i * 10L, i * 10L + 10);
            for (List<MaintenanceTask> tasks = plan("id", MaintenanceStep.CONTINUOUS);
                    !tasks.isEmpty();
                    tasks = plan("id", MaintenanceStep.CONTINUOUS)) {
                run(tasks.get(0), () -> {});
            }
            assertThat(lance.get(Dataset::getIndexes)).hasSizeLessThanOrEqualTo(4);
            assertThat(lance.fragments()).isLessThanOrEqualTo(24);
        }
        assertThat(lance.ids(new ScanOptions.Builder().filter("id >= 5")))
                .isEqualTo(LanceJudge.range(5, 600));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void afterACrashBetweenACompactionAndItsRemapQueriesAreRightAndTheNextRunHeals(
            boolean cleanedUp) throws Exception {
        createIds();
        lance.appendIds(0, 10)
                .appendIds(10, 20)
                .createBTree("id")
                .run(dataset -> dataset.delete("id = 3"));
        assertThat(run(plan("id", Set.of(MaintenanceStep.COMPACT_ALL)).get(0), () -> {}))
                .startsWith("compacted 2");
        lance.run(dataset -> dataset.delete("id = 4"));
        lance.run(dataset -> dataset.delete("id = 19"));
        if (cleanedUp) {
            lance.removeOldVersions();
        }
        ScanOptions.Builder query = new ScanOptions.Builder().filter("id > 2 AND id < 12");
        assertThat(lance.ids(query)).isEqualTo(LanceJudge.range(5, 12));

        List<MaintenanceTask> healing = plan("id", MaintenanceStep.CONTINUOUS);
        assertThat(healing)
                .extracting(MaintenanceTask::kind)
                .containsExactly(
                        cleanedUp ? MaintenanceTask.Kind.BUILD : MaintenanceTask.Kind.REMAP);
        assertThatThrownBy(() -> run(healing.get(0), () -> checkState(false, "injected")))
                .hasMessageContaining("injected");
        assertThat(lance.ids(query)).isEqualTo(LanceJudge.range(5, 12));

        settle("id", MaintenanceStep.CONTINUOUS);
        assertThat(run(healing.get(0), () -> {})).isNull();
        int compacted = lance.get(Dataset::getFragments).get(0).getId();
        assertThat(lance.get(Dataset::getIndexes))
                .singleElement()
                .matches(index -> index.fragments().orElseThrow().equals(List.of(compacted)));
        assertThat(lance.ids(query)).isEqualTo(LanceJudge.range(5, 12));
    }

    @Test
    void aCompactionTakesOnlyWhatItsBudgetCarriesThoughRowsTurnWide() throws Exception {
        lance =
                new LanceJudge(folder.resolve("t"))
                        .create(
                                "2.1",
                                LanceJudge.idField(),
                                Field.nullable("b", new ArrowType.Binary()));
        for (int fragment = 0; fragment < 8; fragment++) {
            lance.append(
                    200,
                    batch -> {
                        for (int row = 0; row < 200; row++) {
                            ((VarBinaryVector) batch.getVector("b"))
                                    .setSafe(row, new byte[row < 100 ? 1 : 1500]);
                        }
                    });
        }
        settle("id", MaintenanceStep.BOUNDED);
        MaintenanceTask task = plan("id", Set.of(MaintenanceStep.COMPACT_ALL)).get(0);
        assertThat(task.fragments()).as("fragments of 150 kB, read at twice their size").hasSize(3);
        ByteBudget budget = new ByteBudget(1 << 20);
        try (Snapshot snapshot = lance.location().latest()) {
            Compactor.compact(snapshot, task.fragments(), budget);
        }
        assertThat(budget.peak()).isBetween(800_000L, budget.size());
        assertThat(lance.fragments()).isEqualTo(6);
    }

    @Test
    void theGaugesShowHowFarTheIndexIsBehind() throws Exception {
        createIds();
        lance.appendIds(0, 10).createBTree("id").appendIds(10, 13);
        MetricListener metrics = new MetricListener();
        ToLongFunction<String> gauge =
                name -> metrics.<Long>getGauge(name).orElseThrow().getValue();
        MaintenancePlanner planner =
                new MaintenancePlanner(
                        new MaintenanceScope(lance.location(), List.of("id"), 1 << 20),
                        metrics.getMetricGroup());
        MaintenanceTask build =
                planner.plan(MaintenanceStep.CONTINUOUS, List.of(), 2, false).get(0);
        assertThat(gauge.applyAsLong("unindexedRows")).isEqualTo(3);
        assertThat(gauge.applyAsLong("indexSegments")).isOne();
        Eventually.holds("the lag grows", () -> gauge.applyAsLong("indexLagMillis") > 0);

        run(build, () -> {});
        assertThat(planner.plan(MaintenanceStep.CONTINUOUS, List.of(), 2, false)).isEmpty();
        assertThat(gauge.applyAsLong("unindexedRows")).isZero();
        assertThat(gauge.applyAsLong("indexSegments")).isEqualTo(2);
        assertThat(gauge.applyAsLong("indexLagMillis")).isZero();
    }

    @Test
    void aResultThatAnotherWriterOutdatesLeavesNoFiles() throws Exception {
        createIds();
        lance.appendIds(0, 10).appendIds(10, 20);
        AtomicBoolean once = new AtomicBoolean();
        Runnable compact =
                () -> {
                    if (!once.getAndSet(true)) {
                        lance.run(Dataset::compact);
                    }
                };
        assertThat(run(plan("id", MaintenanceStep.BOUNDED).get(0), compact)).isNull();
        assertThat(folder.resolve("t/_indices")).isEmptyDirectory();
    }

    @Test
    void aConflictIsRetried() throws Exception {
        createIds();
        lance.appendIds(0, 10).createBTree("id");
        AtomicInteger attempts = new AtomicInteger();
        Commits.publish(
                lance.location(),
                Map.of(),
                latest -> {
                    Index current = latest.call("read", Dataset::getIndexes).get(0);
                    if (attempts.incrementAndGet() == 1) {
                        lance.createBTree("id");
                    }
                    return CreateIndex.builder()
                            .withNewIndices(List.of(current))
                            .withRemovedIndices(List.of(current))
                            .build();
                });
        assertThat(attempts).hasValue(2);
    }

    @Test
    void aVectorIndexSurvivesCompaction() throws Exception {
        Field element =
                Field.nullable("item", new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE));
        lance =
                new LanceJudge(folder.resolve("t"))
                        .create(
                                "2.1",
                                LanceJudge.idField(),
                                new Field(
                                        "v",
                                        FieldType.nullable(new ArrowType.FixedSizeList(1)),
                                        List.of(element)));
        for (int i = 0; i < 3; i++) {
            int first = 100 * i;
            lance.append(
                    100,
                    batch -> {
                        for (int row = 0; row < 100; row++) {
                            ((BigIntVector) batch.getVector("id")).setSafe(row, first + row);
                            ((FixedSizeListVector) batch.getVector("v")).setNotNull(row);
                            ((Float4Vector) batch.getVector("v").getChildrenFromFields().get(0))
                                    .setSafe(row, (float) (first + row));
                        }
                    });
        }
        IndexParams vectors =
                IndexParams.builder()
                        .setVectorIndexParams(VectorIndexParams.ivfFlat(1, DistanceType.L2))
                        .build();
        lance.run(
                dataset ->
                        dataset.createIndex(
                                IndexOptions.builder(List.of("v"), IndexType.IVF_FLAT, vectors)
                                        .build()));
        settle("id", MaintenanceStep.BOUNDED);
        lance.run(dataset -> dataset.delete("id = 150"));
        settle("id", Set.of(MaintenanceStep.COMPACT_ALL));

        int compacted = lance.get(Dataset::getFragments).get(0).getId();
        assertThat(lance.get(Dataset::getIndexes))
                .hasSize(2)
                .allMatch(index -> index.fragments().orElseThrow().equals(List.of(compacted)));
        Query near =
                new Query.Builder()
                        .setColumn("v")
                        .setKey(new float[] {150})
                        .setK(2)
                        .setUseIndex(true)
                        .build();
        assertThat(lance.ids(new ScanOptions.Builder().nearest(near))).containsExactly(149L, 151L);
        assertThat(lance.ids(new ScanOptions.Builder().filter("id = 151"))).containsExactly(151L);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "stable row ids",
                "deferred index remaps",
                "range-partitioned btree",
                "index version 7",
                "index version 8",
                "type is Bool"
            })
    void whatIsNotUnderstoodIsRefusedByName(String feature) throws Exception {
        lance = new LanceJudge(folder.resolve("t"));
        Schema schema =
                new Schema(
                        List.of(LanceJudge.idField(), Field.nullable("b", new ArrowType.Bool())));
        Dataset.write()
                .allocator(LanceJudge.ALLOCATOR)
                .uri(lance.path())
                .schema(schema)
                .enableStableRowIds(feature.startsWith("stable"))
                .execute()
                .close();
        lance.appendIds(0, 10).appendIds(10, 20).createBTree("id");
        Index index = lance.get(Dataset::getIndexes).get(0);
        if (feature.startsWith("deferred")) {
            lance.run(
                    dataset ->
                            dataset.compact(
                                    CompactionOptions.builder().withDeferIndexRemap(true).build()));
        } else if (feature.startsWith("range")) {
            LanceJudge.setLookupMetadata(
                    lance.path() + "/_indices/" + index.uuid(),
                    Map.of("range_partitioned", "true"));
        } else if (feature.startsWith("index")) {
            lance.commitIndexVersion(feature.endsWith("7") ? 7 : 8);
            if (feature.endsWith("8")) {
                // A restore is the one commit of this library that keeps a hidden index.
                try (Dataset dataset = lance.open()) {
                    for (int i = 0; i < 110; i++) {
                        dataset.restore();
                    }
                }
            }
        }
        long version = lance.version();
        assertThatThrownBy(
                        () ->
                                settle(
                                        feature.startsWith("type") ? "b" : "id",
                                        MaintenanceStep.BOUNDED))
                .hasMessageContaining(feature);
        if (feature.startsWith("index")) {
            try (Snapshot latest = lance.location().latest()) {
                assertThatThrownBy(
                                () ->
                                        new MaintenanceScope(lance.location(), List.of(), 1)
                                                .check(latest))
                        .as("a commit for any other column would drop it too")
                        .hasMessageContaining(feature);
            }
        }
        assertThat(lance.version()).isEqualTo(version);
    }

    @Test
    void eachReleasesStateStillOpens() throws IOException {
        String fields = "000174" + "00054255494c44" + "00016b" + "0000000100000004" + "00000000";
        byte[] first = HexFormat.of().parseHex(fields + "0000000000000009");
        byte[] second = HexFormat.of().parseHex(fields);
        MaintenanceTask task =
                new MaintenanceTask("t", MaintenanceTask.Kind.BUILD, "k", List.of(4), List.of());
        assertThat(MaintenanceTask.SERIALIZER.deserialize(1, first)).isEqualTo(task);
        assertThat(MaintenanceTask.SERIALIZER.deserialize(2, second)).isEqualTo(task);
        assertThat(MaintenanceTask.SERIALIZER.serialize(task)).isEqualTo(second);
        assertThat(TaskSupply.NO_STATE.deserialize(1, new byte[0])).isTrue();
        assertThatThrownBy(() -> MaintenanceTask.SERIALIZER.deserialize(3, second))
                .hasMessageStartingWith("The index maintenance task has version 3");
        assertThatThrownBy(() -> TaskSupply.NO_STATE.deserialize(2, new byte[0]))
                .hasMessageStartingWith("The index maintenance state has version 2");
    }
}
