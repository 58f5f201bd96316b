package io.chunkwise.ndarray.source;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.MemoryCap;
import io.chunkwise.expression.plan.BatchPlan;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Measure;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.ndarray.TestStore;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.scan.WholeGroups;
import io.chunkwise.ndarray.schema.TableBinding;
import io.chunkwise.ndarray.source.reader.ReaderSettings;
import io.chunkwise.testing.Eventually;
import io.chunkwise.testing.SourceDriver;

import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import static org.assertj.core.api.Assertions.assertThat;

/** Partial results across checkpoints, with the test in the scheduler's place. */
@Timeout(60)
class ReducingSourceTest {

    private static final int STEPS = 30;
    private static final int WIDTH = 500;
    private static final RowType COLUMNS =
            (RowType)
                    DataTypes.ROW(
                                    DataTypes.FIELD("x", DataTypes.INT()),
                                    DataTypes.FIELD("v", DataTypes.BIGINT()))
                            .getLogicalType();

    @TempDir static Path folder;

    private record Partial(int x, long count, long sum) {
        static Partial of(RowData row) {
            return new Partial(row.getInt(0), row.getLong(1), row.getLong(2));
        }
    }

    @BeforeAll
    static void writeStore() throws IOException {
        new TestStore(folder)
                .array("v", "step x", "<i4", STEPS, WIDTH)
                .chunks(2, 200)
                .write(at -> (1L << at[0]) + at[1]);
    }

    private static NdArraySource sumByX(long budget) {
        return sumByX(folder, budget, null);
    }

    private static NdArraySource sumByX(Path store, long budget, @Nullable WholeGroups groups) {
        Expression v = new Expression.Reference(1, COLUMNS.getTypeAt(1));
        Result result =
                new Result.Partials(
                        List.of(new Expression.Reference(0, COLUMNS.getTypeAt(0))),
                        List.of(
                                new Measure(Measure.Statistic.COUNT, v),
                                new Measure(Measure.Statistic.SUM, v)));
        return source(store, COLUMNS, result, budget, groups);
    }

    private static NdArraySource source(
            Path store, RowType columns, Result result, long budget, @Nullable WholeGroups groups) {
        Analysis analysis =
                new Analysis(new BatchPlan(List.of(), result), result.rowType(), List.of(), groups);
        return new NdArraySource(
                new Location(Storage.parse(store.toString()), ""),
                /* oneDataset= */ true,
                ScanSpec.of(new TableBinding("", columns, List.of(), false)).withAnalysis(analysis),
                new ReaderSettings(budget, 2),
                null,
                null);
    }

    private static void assertEachCellOnce(List<Partial> partials) {
        assertThat(
                        partials.stream()
                                .collect(
                                        Collectors.toMap(
                                                Partial::x,
                                                partial -> partial,
                                                (one, other) ->
                                                        new Partial(
                                                                one.x(),
                                                                one.count() + other.count(),
                                                                one.sum() + other.sum())))
                                .values())
                .hasSize(WIDTH)
                .allSatisfy(
                        total ->
                                assertThat(total)
                                        .isEqualTo(
                                                new Partial(
                                                        total.x(),
                                                        STEPS,
                                                        (1L << STEPS)
                                                                - 1
                                                                + (long) STEPS * total.x())));
        assertThat(MemoryCap.ofThisJvm().inFlight()).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 3_000, 30_000, 100_000, 1 << 26})
    void eachCellCountsOnceWhereverACheckpointFalls(long budget) throws Exception {
        assertEachCellOnce(acrossCheckpoints(sumByX(budget), new Random(budget), 12));
    }

    /** Each stack has enough groups to leave on its own. */
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void wholeGroupsLeaveOnceWhereverSplitsAreCutAndCheckpointsFall(long seed, @TempDir Path store)
            throws Exception {
        int steps = 3;
        int width = 20 * 8000;
        new TestStore(store)
                .array("v", "step x", "<i4", steps, width)
                .chunks(1, 8000)
                .write(at -> (1L << at[0]) + at[1]);

        List<Partial> groups =
                acrossCheckpoints(
                        sumByX(store, 1, new WholeGroups(List.of(0))), new Random(seed), 20);

        assertThat(groups.stream().sorted(Comparator.comparingInt(Partial::x)).toList())
                .isEqualTo(
                        IntStream.range(0, width)
                                .mapToObj(x -> new Partial(x, steps, 7 + 3L * x))
                                .toList());
    }

    private static List<Partial> acrossCheckpoints(
            NdArraySource source, Random random, int mostPolls) throws Exception {
        List<Partial> partials = new ArrayList<>();
        SourceDriver.Checkpoint checkpoint = null;
        for (int run = 0; run < 8; run++) {
            int readers = 1 + random.nextInt(3);
            try (var driver =
                    checkpoint == null
                            ? SourceDriver.start(source, readers, Partial::of)
                            : SourceDriver.restore(source, readers, Partial::of, checkpoint)) {
                int[] steps = {1 + random.nextInt(mostPolls)};
                Eventually.holds(
                        "some cells are reduced",
                        () ->
                                driver.poll(random.nextInt(readers))
                                                != InputStatus.NOTHING_AVAILABLE
                                        && --steps[0] == 0);
                checkpoint = driver.checkpoint();
                partials.addAll(driver.records());
            }
        }
        try (var driver = SourceDriver.restore(source, 2, Partial::of, checkpoint)) {
            List<Partial> last = driver.finishAll();
            assertThat(last).isNotEmpty();
            partials.addAll(last);
        }
        return partials;
    }

    /** A hash table of these groups would take several times the room that there is. */
    @Test
    void theGroupsOfAMapTakeNoMemoryForTheirKeys(@TempDir Path store) throws Exception {
        int side = 200;
        new TestStore(store)
                .array("v", "step y x", "<i4", 3, side, side)
                .chunks(1, side, side)
                .write(at -> 1);
        RowType columns =
                RowType.of(
                        new LogicalType[] {new IntType(), new IntType(), new IntType()},
                        new String[] {"y", "x", "v"});
        List<Expression> fields =
                IntStream.range(0, 3)
                        .<Expression>mapToObj(
                                column -> new Expression.Reference(column, new IntType()))
                        .toList();
        Result counts =
                new Result.Partials(
                        fields.subList(0, 2),
                        List.of(new Measure(Measure.Statistic.COUNT, fields.get(2))));
        NdArraySource source = source(store, columns, counts, 4L * side * side, null);

        try (var driver =
                SourceDriver.start(
                        source, 1, row -> List.of(row.getInt(0), row.getInt(1), row.getLong(2)))) {
            assertThat(driver.finishAll())
                    .isEqualTo(
                            IntStream.range(0, side * side)
                                    .mapToObj(cell -> List.of(cell / side, cell % side, 3L))
                                    .toList());
        }
    }

    @Test
    void eachGroupLeavesOnceIfAllFitInFourTimesTheBudget() throws Exception {
        try (var driver = SourceDriver.start(sumByX(16_000), 1, Partial::of)) {
            List<Partial> partials = driver.finishAll();
            assertThat(partials).hasSize(WIDTH);
        }
    }

    @Test
    void blocksOfAGroupFollowEachOtherSoThatFewPartialRowsLeaveEvenIfNotAllGroupsFit()
            throws Exception {
        List<Partial> partials;
        try (var driver = SourceDriver.start(sumByX(4_000), 1, Partial::of)) {
            partials = driver.finishAll();
        }
        assertEachCellOnce(partials);
        assertThat(partials.size()).isBetween(WIDTH + 1, 2 * WIDTH);
    }
}
