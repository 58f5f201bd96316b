package io.chunkwise.expression.step;

import io.chunkwise.expression.eval.Scope;
import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Operation;
import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Axes;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.BatchColumn;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.types.logical.BigIntType;

import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.stream.Stream;

/**
 * Joins cells with a small table.
 *
 * <p>Matching involves only the axes on which the join's keys and conditions depend, and is done
 * again only when one of those axes has moved. The stage looks up candidates by the hash of the
 * keys, and then filters them like any other cells, one group of conditions after another. So a
 * range of latitudes is tested once for each latitude and row, and longitudes only for the pairs
 * that are left.
 */
final class JoinStage implements Runnable {
    /** A cell may match any number of rows, so pairs go on in batches of about this many cells. */
    private static final int MOST_CELLS = 1 << 14;

    private static final long MOST_REMEMBERED_BYTES = 6 << 20;

    private final Step.Join join;
    private final SmallTable table;
    private final Axes matchedAxes;
    private final Axes keyAxes;
    private final List<BatchColumn> keys;
    private final Pairs candidates;
    private final Pairs results;
    private final BitSet matchedCells = new BitSet();

    /** The cells' columns on which a match depends. */
    private final List<BatchColumn> decidingColumns;

    private final Map<BatchSignature, Matches> matchesBySignature = new HashMap<>();
    private long rememberedBytes;
    private long movesAtLastMatch = -1;

    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    private record Matches(int[] cells, long[] rows) {}

    JoinStage(
            Step.Join join,
            SmallTable table,
            Scope scope,
            Function<Scope, Runnable> bindLaterSteps) {
        this.join = join;
        this.table = table;
        List<Expression> keyValues = join.keys().stream().map(Step.JoinKey::value).toList();
        this.keyAxes = axesOf(keyValues, scope);
        this.matchedAxes = keyAxes.union(axesOf(join.conditions(), scope));
        this.keys = keyValues.stream().map(key -> scope.map(scope.bind(key), keyAxes)).toList();
        this.decidingColumns =
                columnsOf(
                                Stream.concat(keyValues.stream(), join.conditions().stream())
                                        .toList(),
                                scope)
                        .toList();
        this.results = new Pairs(scope.axes(), matchedAxes);
        this.candidates = new Pairs(matchedAxes, keyAxes);
        results.laterSteps = bindLaterSteps.apply(results.scopeAfter(scope));
        candidates.laterSteps = bindTests(tests(scope), candidates.scopeAfter(scope));
    }

    @Override
    public void run() {
        if (matchedAxes.moves() == movesAtLastMatch && results.batches <= 1) {
            if (results.batches == 1) {
                results.laterSteps.run();
            }
            return;
        }
        movesAtLastMatch = matchedAxes.moves();
        results.begin();
        BatchSignature signature = BatchSignature.ifSmall(decidingColumns, matchedAxes);
        Matches known = signature == null ? null : matchesBySignature.get(signature);
        if (known != null) {
            for (int i = 0; i < known.cells().length; i++) {
                results.add(known.cells()[i], known.rows()[i]);
            }
        } else {
            match();
            if (signature != null
                    && results.batches == 0
                    && rememberedBytes < MOST_REMEMBERED_BYTES) {
                matchesBySignature.put(
                        signature,
                        new Matches(
                                Arrays.copyOf(results.cells, results.count),
                                Arrays.copyOf(results.rows, results.count)));
                rememberedBytes +=
                        signature.bytes() + (long) (Integer.BYTES + Long.BYTES) * results.count;
            }
        }
        results.passOn();
    }

    private void match() {
        matchedCells.clear();
        candidates.begin();
        findCandidates();
        candidates.passOn();
        if (join.kind() != Step.JoinKind.INNER) {
            boolean wanted = join.kind() == Step.JoinKind.SEMI;
            for (int cell = 0, size = matchedAxes.size(); cell < size; cell++) {
                if (matchedCells.get(cell) == wanted) {
                    results.add(cell, SmallTable.NO_ROW);
                }
            }
        }
    }

    private void findCandidates() {
        Vector[] values =
                keys.stream().map(key -> key.values().requireNoFailure()).toArray(Vector[]::new);
        for (int cell = 0, size = keyAxes.size(); cell < size; cell++) {
            long hash = SmallTable.hash(values, cell);
            for (long row = table.first(hash); row != SmallTable.NO_ROW; row = table.next(row)) {
                candidates.add(cell, row);
            }
        }
    }

    private Axes axesOf(List<Expression> expressions, Scope scope) {
        return scope.axes()
                .covering(
                        columnsOf(expressions, scope)
                                .map(BatchColumn::axes)
                                .reduce(Axes.NONE, Axes::union));
    }

    private Stream<BatchColumn> columnsOf(List<Expression> expressions, Scope scope) {
        return expressions.stream()
                .flatMapToInt(Expression::columns)
                .filter(column -> !join.isTableColumn(column))
                .distinct()
                .mapToObj(scope::column);
    }

    /**
     * The tests that a candidate must pass. Tests that depend on the same axes are joined by AND.
     */
    private List<Expression> tests(Scope scope) {
        Map<Axes, Expression> byAxes = new LinkedHashMap<>();
        BinaryOperator<Expression> and =
                (one, other) -> Expression.Call.test(Operation.AND, one, other);
        for (Step.JoinKey key : join.keys()) {
            Expression field =
                    new Expression.Reference(
                            join.firstColumn() + key.field(), join.table().getTypeAt(key.field()));
            byAxes.merge(keyAxes, sameKey(key.value(), field), and);
        }
        for (Expression condition : join.conditions()) {
            byAxes.merge(axesOf(List.of(condition), scope).union(keyAxes), condition, and);
        }
        return List.copyOf(byAxes.values());
    }

    /** NaN matches itself, as in Flink's hash joins, and -0.0 matches 0.0. */
    private static Expression sameKey(Expression one, Expression other) {
        Expression identical = Expression.Call.test(Operation.IDENTICAL, one, other);
        return Vector.Kind.of(one.type()) == Vector.Kind.DOUBLES
                ? Expression.Call.test(
                        Operation.OR, identical, Expression.Call.test(Operation.EQUAL, one, other))
                : identical;
    }

    private Runnable bindTests(List<Expression> tests, Scope scope) {
        if (!tests.isEmpty()) {
            return FilterStage.of(
                    tests.get(0), scope, later -> bindTests(tests.subList(1, tests.size()), later));
        }
        BatchColumn cells = scope.map(numbers(matchedAxes, cell -> cell), scope.axes());
        BatchColumn rows =
                scope.map(
                        numbers(Axes.of(candidates.axis), pair -> candidates.rows[pair]),
                        scope.axes());
        boolean takesRows = join.kind() == Step.JoinKind.INNER || join.kind() == Step.JoinKind.LEFT;
        return () -> {
            Vector cell = cells.values();
            Vector row = rows.values();
            for (int i = 0; i < cell.size; i++) {
                matchedCells.set((int) cell.longs[i]);
                if (takesRows) {
                    results.add((int) cell.longs[i], row.longs[i]);
                }
            }
        };
    }

    private static BatchColumn numbers(Axes axes, IntToLongFunction number) {
        return new BatchColumn(axes, new BigIntType(false)) {
            @Override
            protected Vector compute(Vector into) {
                for (int i = 0; i < into.size; i++) {
                    into.longs[i] = number.applyAsLong(i);
                }
                return into;
            }
        };
    }

    /**
     * Pairs of a cell and a row of the table. The pairs form a new axis, which stands in for the
     * axes of their cells.
     */
    private final class Pairs {
        final Axis axis;
        final Axes otherAxes;
        Runnable laterSteps = () -> {};
        int[] cells = new int[16];
        long[] rows = new long[16];

        /** How many batches have been passed on since {@link #begin}. */
        int batches;

        /** The pairs that wait to be passed on. */
        int count;

        private int pairsPerBatch;

        Pairs(Axes all, Axes paired) {
            this.axis = all.newAxis(paired);
            this.otherAxes = all.without(paired);
        }

        Scope scopeAfter(Scope scope) {
            Map<Integer, BatchColumn> fields = new HashMap<>();
            for (int field = 0; field < join.table().getFieldCount(); field++) {
                fields.put(join.firstColumn() + field, table.column(field, axis, () -> rows));
            }
            return scope.over(otherAxes.union(Axes.of(axis)), fields);
        }

        void begin() {
            batches = 0;
            pairsPerBatch = Math.max(1, MOST_CELLS / otherAxes.size());
        }

        void add(int cell, long row) {
            if (count == pairsPerBatch) {
                passOn();
            }
            if (count == cells.length) {
                cells = Arrays.copyOf(cells, 2 * count);
                rows = Arrays.copyOf(rows, 2 * count);
            }
            cells[count] = cell;
            rows[count++] = row;
        }

        void passOn() {
            if (count > 0) {
                axis.pick(() -> cells, count);
                count = 0;
                batches++;
                laterSteps.run();
            }
        }
    }
}
