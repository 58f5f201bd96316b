package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.expression.eval.GeneratedFunctions;
import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.rechunk.Patch;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.CellBuffer;
import io.chunkwise.ndarray.sink.zarr.CellEncoder;
import io.chunkwise.ndarray.sink.zarr.Tile;

import org.apache.flink.table.data.RowData;

import java.io.IOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Computes the sink's columns for batches of an aggregate's groups, and puts each in its cell. Not
 * thread-safe.
 */
final class GroupScatter {

    private static final int BATCH_GROUPS = 1024;

    private final BlockInput input;
    private final KeyPlaces places;
    private final CellEncoder[] keyEncoders;
    private final CellEncoder[] encoders;
    private final LongAdder groupCounter;

    /** The partial results of the current batch. */
    private final Vector[] partials;

    private final RowData.FieldGetter[] getters;
    private final Axis batch = new Axis(0);
    private final List<BatchColumn> columns;
    private int batchSize;

    /**
     * @param encoders of the variables that are written
     * @param groupCounter counts the groups
     */
    GroupScatter(
            BlockInput input,
            KeyPlaces places,
            CellEncoder[] encoders,
            GeneratedFunctions functions,
            LongAdder groupCounter) {
        this.input = input;
        this.places = places;
        this.keyEncoders = input.sink().encoders(input.sink().store().coordinates());
        this.encoders = encoders;
        this.groupCounter = groupCounter;
        this.partials =
                requireNonNull(input.aggregate()).fieldTypes().stream()
                        .map(type -> new Vector(type).reset(BATCH_GROUPS))
                        .toArray(Vector[]::new);
        this.getters = new RowData.FieldGetter[partials.length];
        Map<Integer, BatchColumn> fields = new HashMap<>();
        for (int field = 0; field < partials.length; field++) {
            Vector values = partials[field];
            getters[field] = RowData.createFieldGetter(values.type, field);
            fields.put(
                    field,
                    new BatchColumn(Axes.of(batch), values.type) {
                        @Override
                        protected Vector compute(Vector into) {
                            return values;
                        }
                    });
        }
        Scope scope = new Scope(Axes.of(batch), fields, functions);
        this.columns = input.values().stream().map(scope::bindToCells).toList();
    }

    /**
     * Takes the groups that a reader has gathered, which all lie in the box, and hands them over as
     * one patch.
     */
    void handOver(ScanPartReader reader, Box box, Patch.Consumer consumer) throws IOException {
        List<ArraySpec> variables = Stream.of(encoders).map(CellEncoder::spec).toList();
        int[] shape = box.axes().stream().mapToInt(axis -> (int) axis.size()).toArray();
        BitSet filled = new BitSet();
        try (Tile cells = Tile.allocate(variables, (int) box.size())) {
            cells.fill(0, (int) box.size());
            reader.takeGroups(
                    group -> {
                        add(group);
                        if (batchSize == BATCH_GROUPS) {
                            scatter(box, cells, filled);
                        }
                    });
            if (batchSize > 0) {
                scatter(box, cells, filled);
            }
            if (!filled.isEmpty()) {
                consumer.accept(
                        new Patch(
                                box.get(0),
                                shape,
                                cells.buffers().stream()
                                        .map(
                                                buffer ->
                                                        buffer.asBox(
                                                                Cells.packedStrides(
                                                                        shape,
                                                                        buffer.spec().width())))
                                        .toList()));
            }
        }
    }

    private void add(RowData group) {
        for (int field = 0; field < partials.length; field++) {
            Vector values = partials[field];
            if (group.isNullAt(field)) {
                values.set(batchSize, null);
                continue;
            }
            switch (values.kind) {
                case LONGS -> values.longs[batchSize] = group.getLong(field);
                case DOUBLES -> values.doubles[batchSize] = group.getDouble(field);
                case OBJECTS -> values.objects[batchSize] = getters[field].getFieldOrNull(group);
            }
        }
        batchSize++;
    }

    private void scatter(Box box, Tile cells, BitSet filled) {
        Stream.of(partials).forEach(values -> values.size = batchSize);
        batch.move(batchSize);
        VectorRow row =
                new VectorRow(
                        columns.stream()
                                .map(column -> column.values().requireNoFailure())
                                .toArray(Vector[]::new));
        int[] targets = cellsOf(row, box);
        for (int cell : targets) {
            // Groups such as 0.0 and -0.0 differ in SQL, but are one key of a grid.
            checkState(
                    !filled.get(cell),
                    "%s: two rows have the same key, but a cell holds one.",
                    input.sink().path());
            filled.set(cell);
        }
        for (int variable = 0; variable < encoders.length; variable++) {
            ArraySpec spec = encoders[variable].spec();
            try (CellBuffer encoded = new CellBuffer(spec, batchSize)) {
                encoders[variable].encodeAll(
                        row.vector(input.sink().rowType().getFieldIndex(spec.name())), encoded, 0);
                for (int group = 0; group < batchSize; group++) {
                    encoded.copyTo(group, cells.buffers().get(variable), targets[group], 1);
                }
            }
        }
        groupCounter.add(batchSize);
        batchSize = 0;
        Stream.of(partials).forEach(values -> values.reset(BATCH_GROUPS));
    }

    /** The number in the box of each group's cell. */
    private int[] cellsOf(VectorRow groups, Box box) {
        int[] cells = new int[batchSize];
        for (int axis = 0; axis < keyEncoders.length; axis++) {
            KeyValues keys = new KeyValues(keyEncoders[axis].spec());
            for (int group = 0; group < batchSize; group++) {
                keys.add(keyEncoders[axis], groups.at(group));
            }
            int[] along = places.of(axis, keys);
            int start = (int) box.axis(axis).first();
            int length = (int) box.axis(axis).size();
            Arrays.setAll(cells, group -> cells[group] * length + along[group] - start);
        }
        return cells;
    }
}
