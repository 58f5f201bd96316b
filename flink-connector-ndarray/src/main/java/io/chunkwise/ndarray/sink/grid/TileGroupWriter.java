package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.rechunk.AxisMap;
import io.chunkwise.ndarray.rechunk.CellKind;
import io.chunkwise.ndarray.rechunk.CellSource;
import io.chunkwise.ndarray.rechunk.JoinedCells;
import io.chunkwise.ndarray.rechunk.PlacedCells;
import io.chunkwise.ndarray.rechunk.Rechunker;
import io.chunkwise.ndarray.rechunk.TileGroups;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.CellEncoder;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.sink.zarr.StagedBatch;

import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.TaskManagerOptions;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;

import static java.util.Objects.requireNonNull;

/**
 * Writes its share of a grid's {@link TileGroups}, by computing the blocks of a {@link BlockInput}
 * that each group needs. It emits one row, which holds the serialized {@link StagedBatch}.
 */
final class TileGroupWriter extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<Tuple2<Long, byte[]>, RowData> {

    private static final long serialVersionUID = 1L;
    private static final Logger LOG = LoggerFactory.getLogger(TileGroupWriter.class);

    private final BlockInput input;

    TileGroupWriter(BlockInput input) {
        this.input = input;
    }

    /**
     * Pairs the {@link GridPlan} with the bytes that each writer may hold. One task decides that
     * for all, because writers with different heaps must still arrive at the same groups.
     */
    static final class MemoryShare extends AbstractStreamOperator<Tuple2<Long, byte[]>>
            implements OneInputStreamOperator<byte[], Tuple2<Long, byte[]>> {

        private static final long serialVersionUID = 1L;

        private final long budgetBytes;
        private final int writers;

        MemoryShare(long budgetBytes, int writers) {
            this.budgetBytes = budgetBytes;
            this.writers = writers;
        }

        @Override
        public void processElement(StreamRecord<byte[]> plan) {
            int slots =
                    getContainingTask()
                            .getEnvironment()
                            .getTaskManagerInfo()
                            .getConfiguration()
                            .get(TaskManagerOptions.NUM_TASK_SLOTS);
            output.collect(
                    new StreamRecord<>(
                            Tuple2.of(
                                    Rechunker.workerBytes(budgetBytes, writers, Math.max(2, slots)),
                                    plan.getValue())));
        }
    }

    @Override
    public void processElement(StreamRecord<Tuple2<Long, byte[]>> record)
            throws IOException, InterruptedException {
        SinkSpec spec = input.sink();
        GridPlan plan = GridPlan.read(spec, new DataInputDeserializer(record.getValue().f1));
        ByteBudget budget = new ByteBudget(record.getValue().f0);
        budget.registerMetrics(getMetricGroup());
        int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
        try (SpillFolder scratch =
                        SpillFolder.of(
                                getContainingTask()
                                        .getEnvironment()
                                        .getTaskManagerInfo()
                                        .getConfiguration(),
                                subtask);
                TileWriter writer = new TileWriter(spec, plan, budget)) {
            if (subtask == 0) {
                writer.writeCoordinates();
            }
            List<TileGrid> grids = plan.tileGrids();
            for (int i = 0; i < grids.size(); i++) {
                long cells = write(plan, grids.get(i), writer, budget, scratch);
                writer.countRows(i == 0 ? cells : 0);
            }
            Object batch = StagedBatch.SERIALIZER.serialize(writer.finish());
            output.collect(new StreamRecord<>(GenericRowData.of(batch)));
        }
    }

    /** Returns how many cells it computed. */
    private long write(
            GridPlan plan, TileGrid grid, TileWriter writer, ByteBudget budget, SpillFolder scratch)
            throws IOException, InterruptedException {
        List<ArraySpec> variables = grid.set().variables();
        TaskInfo task = getRuntimeContext().getTaskInfo();
        // The groups start at the first tile that gets new cells.
        long oldTiles = plan.start() / grid.side(0);
        long skipped = oldTiles * grid.side(0);
        List<Long> shape = new ArrayList<>(plan.layout().extent().shape());
        shape.set(0, shape.get(0) - skipped);
        LongAdder computed = new LongAdder();
        try (ScanPartReader reader =
                        new ScanPartReader(
                                input,
                                input.aggregate() == null
                                        ? input.scanComputing(
                                                variables.stream().map(input::valueOf).toList())
                                        : input.aggregateScan(),
                                getUserCodeClassloader(),
                                scratch);
                GeneratedFunctions functions = new GeneratedFunctions(getUserCodeClassloader())) {
            KeyPlaces places = new KeyPlaces(plan, (int) skipped);
            CellEncoder[] encoders = input.sink().encoders(variables);
            CellSource cells =
                    input.aggregate() == null
                            ? joinParts(
                                    places,
                                    part -> new ComputedCells(part, reader, encoders, computed))
                            : new AggregatedCells(
                                    input,
                                    shape,
                                    places,
                                    reader,
                                    new GroupScatter(input, places, encoders, functions, computed));
            TileGroups groups =
                    TileGroups.plan(
                            cells,
                            shape,
                            grid.set().chunking().tile(),
                            variables.stream().mapToLong(ArraySpec::cellBytes).sum(),
                            budget.size(),
                            task.getNumberOfParallelSubtasks());
            if (task.getIndexOfThisSubtask() == 0) {
                LOG.info(
                        "{} takes blocks, and writes {} groups of {} files {}.",
                        input.sink().name(),
                        groups.count(),
                        groups.group(),
                        groups.spills() ? "through local disk" : "from memory");
            }
            List<CellKind> kinds =
                    variables.stream()
                            .map(
                                    variable ->
                                            new CellKind(
                                                    variable.type(),
                                                    Cells.repeating(
                                                            variable.element(
                                                                    requireNonNull(
                                                                            variable.fill())),
                                                            0)))
                            .toList();
            Rechunker rechunker = new Rechunker(cells, kinds, groups, scratch);
            for (long group = task.getIndexOfThisSubtask();
                    group < groups.count();
                    group += task.getNumberOfParallelSubtasks()) {
                rechunker.write(
                        group,
                        budget,
                        (position, tile, blank) -> {
                            if (!blank || !grid.set().canOmitTiles()) {
                                position[0] += oldTiles;
                                writer.write(grid, position, grid.set().view(tile));
                            }
                        });
            }
            reader.confirmReads();
        }
        return computed.sum();
    }

    /**
     * One source for the whole grid, with each dataset's cells moved to the places of their keys.
     */
    private CellSource joinParts(KeyPlaces places, Function<ScanPart, CellSource> cells)
            throws IOException {
        IdentityHashMap<ScanPart.Key, AxisMap> known = new IdentityHashMap<>();
        List<PlacedCells> placed = new ArrayList<>();
        for (ScanPart part : input.parts()) {
            List<AxisMap> maps = new ArrayList<>();
            for (ScanPart.Key key : part.keys()) {
                if (!known.containsKey(key)) {
                    known.put(key, AxisMap.of(maps.size(), places.of(maps.size(), key)));
                }
                maps.add(requireNonNull(known.get(key)));
            }
            placed.add(new PlacedCells(cells.apply(part), maps));
        }
        return new JoinedCells(placed);
    }
}
