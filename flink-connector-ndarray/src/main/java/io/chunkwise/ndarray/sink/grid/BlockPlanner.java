package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.ByteBudget;
import io.chunkwise.core.merge.SpillFolder;
import io.chunkwise.core.source.PullReader;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;
import io.chunkwise.ndarray.batch.AlignedDataset;
import io.chunkwise.ndarray.batch.CoordinateScan;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Selection;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.scan.AlignedTable;
import io.chunkwise.ndarray.scan.Analysis;
import io.chunkwise.ndarray.scan.ScanPlan;
import io.chunkwise.ndarray.scan.ScanSpec;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;
import io.chunkwise.ndarray.sink.zarr.CellEncoder;
import io.chunkwise.ndarray.sink.zarr.SinkSpec;
import io.chunkwise.ndarray.source.NdArraySource;
import io.chunkwise.ndarray.source.enumerator.BoundedDiscovery;
import io.chunkwise.ndarray.source.reader.AnalysisRun;
import io.chunkwise.ndarray.source.reader.BlockConsumer;
import io.chunkwise.ndarray.source.split.ScanSplit;
import io.chunkwise.ndarray.source.split.Slice;

import org.apache.flink.annotation.Internal;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.types.logical.LogicalType;

import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * Finds out whether the sink can write a grid straight from a scan's blocks, and where their cells
 * go. That works if each key follows one dimension, and no two cells have the same keys unless the
 * query aggregates them. Only coordinates are read.
 *
 * <p>On any failure the sink takes rows instead, and that path reports what is wrong with the
 * query's keys.
 */
@Internal
public final class BlockPlanner {

    private static final Logger LOG = LoggerFactory.getLogger(BlockPlanner.class);

    private final SinkSpec sink;
    private final NdArraySource source;
    private final ClassLoader classes;
    private final List<AlignedTable> aligned;
    private final Result.@Nullable Partials aggregate;
    private final List<Expression> values;
    private final List<Expression> conjuncts = new ArrayList<>();
    private final Storage storage = new Storage();

    /** The numbers of the conjuncts that, in some dataset, depend on more than one dimension. */
    private final Set<Integer> perCellConjuncts = new ConcurrentSkipListSet<>();

    private final Map<List<Object>, ScanPart.Key> sharedKeys = new ConcurrentHashMap<>();

    /** Says why the sink cannot take blocks, and needs the query's rows. */
    private static final class RowsNeededException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        RowsNeededException(String reason) {
            super(reason);
        }
    }

    private BlockPlanner(
            SinkSpec sink,
            NdArraySource source,
            List<Expression> aggregateColumns,
            ClassLoader classes) {
        this.sink = sink;
        this.source = source;
        this.classes = classes;
        Analysis analysis = source.spec().analysis();
        if (analysis == null) {
            List<LogicalType> types = source.spec().producedType().getChildren();
            this.aligned = List.of();
            this.aggregate = null;
            this.values =
                    IntStream.range(0, types.size())
                            .<Expression>mapToObj(
                                    column -> new Expression.Reference(column, types.get(column)))
                            .toList();
            return;
        }
        require(
                analysis.plan().steps().stream().allMatch(Step.Filter.class::isInstance),
                "it has steps other than filters and aligned joins");
        this.aligned = analysis.aligned();
        Result result = analysis.plan().result();
        this.aggregate = result instanceof Result.Partials partials ? partials : null;
        this.values = result instanceof Result.Rows rows ? rows.fields() : aggregateColumns;
        require(!values.isEmpty(), "its result is not known cell by cell");
        analysis.plan().steps().forEach(step -> addConjuncts(((Step.Filter) step).condition()));
    }

    /**
     * @param sink the sink as {@link SinkSpec#fitted} to its store
     * @param source the source whose rows the sink would otherwise receive
     * @param aggregateColumns the sink's columns in terms of the source's partial results, if it
     *     has any
     * @return empty if the sink must take rows; the log then says why
     */
    public static Optional<BlockInput> plan(
            SinkSpec sink,
            NdArraySource source,
            List<Expression> aggregateColumns,
            int writers,
            ClassLoader classes) {
        try {
            return Optional.of(
                    new BlockPlanner(sink, source, aggregateColumns, classes).plan(writers));
        } catch (IOException | RuntimeException e) {
            LOG.info("{} takes rows, and not blocks: {}.", sink.name(), e.getMessage());
            return Optional.empty();
        }
    }

    private BlockInput plan(int writers) throws IOException {
        require(source.spec().limit() == PullReader.NO_LIMIT, "it has a limit");
        for (ArraySpec variable : sink.store().variables()) {
            int column = sink.rowType().getFieldIndex(variable.name());
            require(
                    !variable.holdsStrings() && variable.length() == 0,
                    "'" + variable.name() + "' holds strings or arrays");
            require(
                    variable.fill() != null
                            && variable.coding().axes().size() == sink.store().dimensions().size(),
                    "the store's '" + variable.name() + "' lacks a fill value or a dimension");
            require(
                    sink.rowType().getTypeAt(column).isNullable()
                            || !values.get(column).type().isNullable(),
                    "'" + variable.name() + "' must be checked for NULL");
        }
        List<Expression> keys = keyExpressions();
        ScanSpec scan = source.spec().withAnalysis(null);
        List<ScanPart> parts;
        try {
            parts =
                    Openers.map(
                                    new BoundedDiscovery(source.location(), scan, null)
                                            .look(1, Long.MIN_VALUE)
                                            .slices(),
                                    slice -> part(slice, keys))
                            .stream()
                            .flatMap(Optional::stream)
                            .toList();
        } finally {
            // These reads need no check for changes, because the tasks read the same pinned data
            // and check their own reads.
            storage.abandonChecks();
        }
        if (aggregate == null) {
            requireDisjoint(parts);
        } else {
            require(
                    AggregatedCells.independentShares(sink, parts) >= writers,
                    "its aggregate is too small to share among " + writers + " writers");
        }
        return new BlockInput(
                sink,
                scan,
                aligned,
                source.settings(),
                aggregate,
                values,
                perCellConjuncts.isEmpty()
                        ? null
                        : all(perCellConjuncts.stream().map(conjuncts::get).toList()),
                parts);
    }

    /** The sink's keys in terms of the scan's columns. An aggregate must group by just those. */
    private List<Expression> keyExpressions() {
        List<Expression> keys =
                sink.store().dimensions().stream()
                        .map(name -> values.get(sink.rowType().getFieldIndex(name)))
                        .toList();
        if (aggregate == null) {
            return keys;
        }
        List<Expression> groupBy = aggregate.keys();
        List<Integer> fields =
                keys.stream()
                        .map(key -> key instanceof Expression.Reference field ? field.column() : -1)
                        .toList();
        require(
                fields.stream()
                        .sorted()
                        .toList()
                        .equals(IntStream.range(0, groupBy.size()).boxed().toList()),
                "its keys are not those of the GROUP BY");
        return fields.stream().map(groupBy::get).toList();
    }

    /** Finds one dataset's candidate cells and their keys. Empty if the dataset gives no rows. */
    private Optional<ScanPart> part(Slice slice, List<Expression> keyExpressions)
            throws IOException {
        byte[] pinned = AnalysisRun.pin(new ScanSplit(0, List.of(Slice.unopened(slice.entry()))));
        ScanSpec scan =
                BlockInput.withAnalysis(
                        source.spec(), aligned, List.of(), new Result.Batches(List.of()));
        ScanPlan plan = ScanPartReader.plan(storage, scan, slice.entry());
        if (plan == null || plan.selected().isEmpty()) {
            return Optional.empty();
        }
        require(
                plan.grid().dimensions().stream()
                        .allMatch(dimension -> dimension.length() <= AlignedDataset.LONGEST_AXIS),
                "a dimension is too long");
        Box cells = candidates(plan, requireNonNull(scan.analysis()));
        if (cells == null || cells.size() == 0) {
            return Optional.empty();
        }
        List<ScanPart.Key> keys = new ArrayList<>();
        for (ArraySpec coordinate : sink.store().coordinates()) {
            keys.add(key(coordinate, keyExpressions.get(keys.size()), plan, cells));
        }
        for (int axis = 0; axis < cells.rank(); axis++) {
            int own = axis;
            long following = keys.stream().filter(key -> key.axis() == own).count();
            if (following == 0 && aggregate != null && cells.axis(axis).size() > 1) {
                keys.add(
                        intern(
                                new ScanPart.Key(
                                        axis,
                                        indexes(cells, axis),
                                        new byte[0],
                                        plan.numbering().blockShape()[axis]),
                                ""));
                continue;
            }
            require(
                    following == 1 || cells.axis(axis).size() == 1,
                    following
                            + " keys follow the dimension '"
                            + plan.grid().dimensions().get(axis).name()
                            + "'");
        }
        return Optional.of(new ScanPart(pinned, cells.get(0), keys));
    }

    /** The cells that the joins match, and that the conditions on single dimensions accept. */
    private @Nullable Box candidates(ScanPlan plan, Analysis analysis) throws IOException {
        Box cells;
        try (SpillFolder unused = SpillFolder.of(new Configuration(), 0);
                AnalysisRun run =
                        new AnalysisRun(
                                analysis,
                                new ByteBudget(source.settings().budgetBytes()),
                                classes,
                                unused);
                BlockConsumer joins = run.open(plan, storage, storage, new LongAdder())) {
            cells = joins.narrow(plan.selected().orElseThrow()).orElse(null);
        }
        Map<Integer, List<Expression>> byAxis = new TreeMap<>();
        for (int number = 0; number < conjuncts.size(); number++) {
            OptionalInt axis = axisOf(conjuncts.get(number), plan);
            if (axis.isPresent()) {
                byAxis.computeIfAbsent(axis.getAsInt(), absent -> new ArrayList<>())
                        .add(conjuncts.get(number));
            } else {
                perCellConjuncts.add(number);
            }
        }
        for (Map.Entry<Integer, List<Expression>> tests : byAxis.entrySet()) {
            @Nullable Object[] truths = evaluateAlongAxis(all(tests.getValue()), plan);
            IndexRanges.Builder accepted = new IndexRanges.Builder();
            IntStream.range(0, truths.length)
                    .filter(index -> truths[index] instanceof Long truth && truth != 0)
                    .forEach(index -> accepted.add(index, index + 1L));
            if (cells == null || accepted.rangeCount() == 0) {
                return null;
            }
            cells =
                    tests.getKey() == ScanPart.CONSTANT
                            ? cells
                            : new Selection.AxisIndexes(tests.getKey(), accepted.build())
                                    .narrow(cells);
        }
        return cells;
    }

    private ScanPart.Key key(ArraySpec coordinate, Expression expression, ScanPlan plan, Box cells)
            throws IOException {
        int axis =
                axisOf(expression, plan)
                        .orElseThrow(
                                () ->
                                        new RowsNeededException(
                                                "the key '"
                                                        + coordinate.name()
                                                        + "' does not follow one dimension"));
        int[] indexes = axis == ScanPart.CONSTANT ? new int[1] : indexes(cells, axis);
        @Nullable Object[] all = evaluateAlongAxis(expression, plan);
        CellEncoder encoder = sink.encoders(List.of(coordinate))[0];
        Vector value = new Vector(expression.type());
        Vector[] fields = new Vector[values.size()];
        Arrays.fill(fields, value);
        VectorRow row = new VectorRow(fields);
        KeyValues keys = new KeyValues(coordinate);
        for (int index : indexes) {
            value.reset(1).set(0, all[index]);
            keys.add(encoder, row);
        }
        require(
                aggregate != null || new KeyLookup(keys).distinct() == indexes.length,
                "the key '" + coordinate.name() + "' repeats a value");
        DataOutputSerializer out = new DataOutputSerializer(1 << 10);
        keys.write(out);
        // Several keys may follow a dimension with one index, and then none needs to move along it.
        int moving = indexes.length == 1 ? ScanPart.CONSTANT : axis;
        ScanPart.Key key =
                moving == ScanPart.CONSTANT
                        ? new ScanPart.Key(moving, new int[1], out.getCopyOfBuffer(), 1)
                        : new ScanPart.Key(
                                axis,
                                indexes,
                                out.getCopyOfBuffer(),
                                plan.numbering().blockShape()[axis]);
        return intern(key, coordinate.name());
    }

    private static int[] indexes(Box cells, int axis) {
        return cells.axis(axis).stream().mapToInt(index -> (int) index).toArray();
    }

    /** One instance for all datasets that agree on a key, which keeps the job's plan small. */
    private ScanPart.Key intern(ScanPart.Key key, String name) {
        return sharedKeys.computeIfAbsent(
                List.of(
                        name,
                        key.axis(),
                        IntBuffer.wrap(key.indexes()),
                        ByteBuffer.wrap(key.values()),
                        key.blockLength()),
                absent -> key);
    }

    /**
     * Requires that no two datasets fill the same cell. Along each key, any two must have the same
     * values or none in common, and they must differ along some key.
     */
    private void requireDisjoint(List<ScanPart> parts) throws IOException {
        String problem = "the keys of its datasets overlap";
        for (int axis = 0; axis < sink.store().coordinates().size(); axis++) {
            ArraySpec coordinate = sink.store().coordinates().get(axis);
            KeyValues union = new KeyValues(coordinate);
            Set<ByteBuffer> seen = new HashSet<>();
            for (ScanPart part : parts) {
                if (seen.add(ByteBuffer.wrap(part.keys().get(axis).values()))) {
                    union.addAll(part.keys().get(axis).read(coordinate));
                }
            }
            require(new KeyLookup(union).distinct() == union.size(), problem);
        }
        require(
                parts.stream()
                                .map(
                                        part ->
                                                part.keys().stream()
                                                        .map(key -> ByteBuffer.wrap(key.values()))
                                                        .toList())
                                .distinct()
                                .count()
                        == parts.size(),
                problem);
    }

    /**
     * The one dimension of the scan's own dataset on which an expression depends, or {@link
     * ScanPart#CONSTANT}.
     */
    private static OptionalInt axisOf(Expression expression, ScanPlan plan) {
        List<Dimension> dimensions = Analysis.dimensionsOf(List.of(expression), plan.produced());
        if (dimensions.size() > 1
                || expression.columns().anyMatch(column -> column >= plan.produced().size())) {
            return OptionalInt.empty();
        }
        return OptionalInt.of(
                dimensions.isEmpty()
                        ? ScanPart.CONSTANT
                        : plan.grid().dimensions().indexOf(dimensions.get(0)));
    }

    private @Nullable Object[] evaluateAlongAxis(Expression expression, ScanPlan plan)
            throws IOException {
        return CoordinateScan.keys(
                storage, plan.grid(), plan.produced(), List.of(expression), classes);
    }

    private void addConjuncts(Expression condition) {
        if (condition instanceof Expression.Call call && call.operation() == Operation.AND) {
            call.operands().forEach(this::addConjuncts);
        } else {
            conjuncts.add(condition);
        }
    }

    private static Expression all(List<Expression> conditions) {
        return conditions.stream()
                .reduce((first, second) -> Expression.Call.test(Operation.AND, first, second))
                .orElseThrow();
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new RowsNeededException(otherwise);
        }
    }
}
