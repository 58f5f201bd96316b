package io.chunkwise.expression.step;

import io.chunkwise.expression.plan.Step;
import io.chunkwise.expression.vector.Axis;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import java.util.Comparator;
import java.util.PriorityQueue;

import static java.util.Objects.requireNonNull;

/**
 * Remembers the best keys so far, and picks the cells whose keys may be as good. It holds no rows,
 * so nothing is lost in a failure, and Flink's sort alone decides between close keys.
 */
final class TopThreshold {
    private final Step.Top top;

    /**
     * The lowest ranks so far, with the highest of them first. A key's <i>rank</i> is its value as
     * a double, negated for a descending order, so a low rank sorts early.
     */
    private final PriorityQueue<Double> bestRanks = new PriorityQueue<>(Comparator.reverseOrder());

    /** Whether different keys may have one rank, or further keys decide between equal ones. */
    private final boolean keepsTies;

    private final double sign;
    private double[] convertedKeys = {};
    private int[] cells = {};
    private long nullsPassed;
    private long nansPassed;

    TopThreshold(Step.Top top) {
        this.top = top;
        this.sign = top.descending() ? -1 : 1;
        this.keepsTies =
                top.keepsTies()
                        || top.key().type().is(LogicalTypeRoot.BIGINT)
                        || top.key().type().is(LogicalTypeFamily.TIMESTAMP);
    }

    /** Moves the axis to the cells that may be among the best. */
    void pick(Vector keys, Axis axis) {
        cells = cells.length < keys.size ? new int[keys.size] : cells;
        double[] values = asDoubles(keys);
        int count = 0;
        double threshold = threshold();
        for (int i = 0; (i = skipWorse(values, i, keys.size, threshold)) < keys.size; i++) {
            double rank = rankOf(values[i]);
            if (rank > threshold || (rank == threshold && !keepsTies && !Double.isInfinite(rank))) {
                continue;
            }
            boolean hasEnoughAlike =
                    keys.flagsAt(i) != 0
                            ? nullsPassed++ >= top.count()
                            : Double.isNaN(values[i]) && nansPassed++ >= top.count();
            if (hasEnoughAlike && !top.keepsTies()) {
                continue;
            }
            cells[count++] = i;
            bestRanks.add(rank);
            if (bestRanks.size() > top.count()) {
                bestRanks.remove();
            }
            threshold = threshold();
        }
        // Later cells of the batch may have beaten earlier ones.
        int kept = 0;
        for (int i = 0; i < count; i++) {
            cells[kept] = cells[i];
            kept += rankOf(values[cells[i]]) > threshold ? 0 : 1;
        }
        axis.pick(() -> cells, kept);
    }

    /** NaN sorts after all numbers. Here it ties with infinity, and such ties are all kept. */
    private double rankOf(double value) {
        return sign * (Double.isNaN(value) ? Double.POSITIVE_INFINITY : value);
    }

    /** The next cell that may reach the threshold, or that is NaN. */
    private int skipWorse(double[] values, int from, int size, double threshold) {
        double factor = sign;
        for (int i = from; i < size; i++) {
            if (!(factor * values[i] > threshold)) {
                return i;
            }
        }
        return size;
    }

    /**
     * The worst of the best ranks. Until there are enough keys it is NaN, which every rank passes.
     */
    private double threshold() {
        return bestRanks.size() < top.count() ? Double.NaN : bestRanks.element();
    }

    /** NULLs become infinite, and so tie with infinite values. Such ties are all kept. */
    private double[] asDoubles(Vector keys) {
        if (keys.kind == Vector.Kind.DOUBLES && !keys.flagged) {
            return keys.doubles;
        }
        convertedKeys = convertedKeys.length < keys.size ? new double[keys.size] : convertedKeys;
        double nullValue =
                sign * (top.nullsFirst() ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY);
        for (int i = 0; i < keys.size; i++) {
            convertedKeys[i] =
                    keys.flagsAt(i) != 0
                            ? nullValue
                            : switch (keys.kind) {
                                case DOUBLES -> keys.doubles[i];
                                case LONGS -> (double) keys.longs[i];
                                case OBJECTS ->
                                        (double)
                                                ((TimestampData) requireNonNull(keys.objects[i]))
                                                        .getMillisecond();
                            };
        }
        return convertedKeys;
    }
}
