package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Measure;
import io.chunkwise.expression.plan.Result;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.CellMapping;
import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;

import org.apache.flink.table.data.RowData;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The partial results that a reader has gathered since it last emitted them. */
final class Aggregation {
    private static final int ROWS_PER_BATCH = 1024;

    private final Result.Partials plan;
    private final Grouping grouping;
    private final CellCounts cells = new CellCounts();
    private final List<RunningMeasure> accumulators;
    private int capacity;

    Aggregation(Result.Partials plan) {
        this.plan = plan;
        this.grouping = new Grouping(plan.keys());
        this.accumulators = plan.measures().stream().map(Accumulators::of).toList();
    }

    long bytes() {
        long bytes = grouping.bytes() + (long) Long.BYTES * capacity;
        for (RunningMeasure accumulator : accumulators) {
            bytes += accumulator.bytes(capacity);
        }
        return bytes;
    }

    /** Returns an action that adds the scope's current cells to their groups. */
    Runnable bind(Scope scope) {
        return new Adder(scope);
    }

    /** Emits a row for each group that has cells. */
    void emit(Consumer<RowData> output) {
        Vector[] fields = plan.fieldTypes().stream().map(Vector::new).toArray(Vector[]::new);
        VectorRow row = new VectorRow(fields);
        long[] counts = cells.counts();
        int groups = grouping.groups().size();
        for (int first = 0; first < groups; first += ROWS_PER_BATCH) {
            int size = Math.min(ROWS_PER_BATCH, groups - first);
            for (Vector field : fields) {
                field.reset(size);
            }
            int field = 0;
            for (; field < plan.keys().size(); field++) {
                grouping.groups().read(field, first, fields[field]);
            }
            for (int measure = 0; measure < accumulators.size(); measure++) {
                int end = field + plan.measures().get(measure).fieldTypes().size();
                accumulators
                        .get(measure)
                        .read(first, counts, Arrays.copyOfRange(fields, field, end));
                field = end;
            }
            for (int i = 0; i < size; i++) {
                if (counts[first + i] > 0) {
                    output.accept(row.at(i));
                }
            }
        }
    }

    private void makeRoom() {
        int groups = grouping.groups().size();
        if (groups > capacity) {
            capacity = Math.max(groups, capacity * 3 / 2);
            cells.grow(capacity);
            accumulators.forEach(accumulator -> accumulator.grow(capacity));
        }
    }

    /** The arguments of one or more measures, and their values for the current batch. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Arguments(
            List<BatchColumn> columns, Vector[] values, List<RunningMeasure> measures) {
        Arguments(List<BatchColumn> columns) {
            this(columns, new Vector[columns.size()], new ArrayList<>());
        }
    }

    /** Adds a batch to the measures, one run of consecutive cells at a time. */
    private final class Adder implements Runnable {
        private final BatchColumn groups;
        private final BatchColumn groupOfEachCell;
        private final CellMapping mapping;
        private final List<Arguments> arguments;
        private final boolean onlySumsAndCounts;
        private final GroupRun run = new GroupRun();
        private long movesAtLastCheck = -1;
        private boolean consecutive;

        Adder(Scope scope) {
            this.groups = grouping.bind(scope);
            this.groupOfEachCell = scope.map(groups, scope.axes());
            this.mapping = new CellMapping(groups.axes(), scope.axes());
            Map<List<BatchColumn>, Arguments> distinct = new LinkedHashMap<>();
            for (int i = 0; i < accumulators.size(); i++) {
                List<BatchColumn> columns = bindArguments(plan.measures().get(i), scope);
                if (!columns.isEmpty()) {
                    distinct.computeIfAbsent(columns, Arguments::new)
                            .measures()
                            .add(accumulators.get(i));
                }
            }
            this.arguments = List.copyOf(distinct.values());
            this.onlySumsAndCounts =
                    plan.measures().stream()
                            .map(Measure::statistic)
                            .allMatch(
                                    EnumSet.of(Measure.Statistic.SUM, Measure.Statistic.COUNT)
                                            ::contains);
        }

        /** Only a summary can tell a FLOAT from a DOUBLE, so the others need no widened copy. */
        private static List<BatchColumn> bindArguments(Measure measure, Scope scope) {
            boolean typed = measure.statistic() == Measure.Statistic.SUMMARY;
            return measure.arguments().stream()
                    .map(
                            argument ->
                                    scope.bindToCells(
                                            typed ? argument : argument.withoutWidening()))
                    .toList();
        }

        @Override
        public void run() {
            Vector numbers = groups.values();
            if (numbers.failure != null) {
                groupOfEachCell.values().requireNoFailure();
            }
            makeRoom();
            mapping.update();
            if (mapping.kind() == CellMapping.RunKind.REPEATED && fetchRunSums()) {
                addRunSums(numbers.longs);
                return;
            }
            fetchValues();
            if (mapping.kind() == CellMapping.RunKind.INDEXED) {
                Vector each = groupOfEachCell.values();
                add(run.set(GroupRun.Spread.LISTED, each.longs, 0, 0, each.size));
                return;
            }
            GroupRun.Spread spread =
                    mapping.kind() == CellMapping.RunKind.REPEATED
                            ? GroupRun.Spread.ONE
                            : isConsecutive(numbers)
                                    ? GroupRun.Spread.CONSECUTIVE
                                    : GroupRun.Spread.LISTED;
            int[] starts = mapping.starts();
            for (int i = 0; i < starts.length; i++) {
                add(
                        run.set(
                                spread,
                                numbers.longs,
                                starts[i],
                                i * mapping.runLength(),
                                mapping.runLength()));
            }
        }

        private void fetchValues() {
            for (Arguments next : arguments) {
                for (int i = 0; i < next.values().length; i++) {
                    next.values()[i] = next.columns().get(i).values().requireNoFailure();
                }
            }
        }

        /** Takes the sums of the runs as the arguments' values, if every argument offers them. */
        private boolean fetchRunSums() {
            if (!onlySumsAndCounts) {
                return false;
            }
            for (Arguments next : arguments) {
                Vector sums = next.columns().get(0).runSums(mapping.runLength());
                if (sums == null) {
                    return false;
                }
                next.values()[0] = sums;
            }
            return true;
        }

        /** The measures see each run as one cell. They count only NULLs, and there are none. */
        private void addRunSums(long[] numbers) {
            int[] starts = mapping.starts();
            for (int i = 0; i < starts.length; i++) {
                cells.add(run.set(GroupRun.Spread.ONE, numbers, starts[i], 0, mapping.runLength()));
                addToMeasures(run.set(GroupRun.Spread.ONE, numbers, starts[i], i, 1));
            }
        }

        private void add(GroupRun next) {
            cells.add(next);
            addToMeasures(next);
        }

        private void addToMeasures(GroupRun next) {
            for (int i = 0; i < arguments.size(); i++) {
                List<RunningMeasure> measures = arguments.get(i).measures();
                for (int measure = 0; measure < measures.size(); measure++) {
                    measures.get(measure).add(arguments.get(i).values(), next);
                }
            }
        }

        private boolean isConsecutive(Vector numbers) {
            if (movesAtLastCheck != groups.axes().moves()) {
                movesAtLastCheck = groups.axes().moves();
                consecutive = numbers.countsUp();
            }
            return consecutive;
        }
    }
}
