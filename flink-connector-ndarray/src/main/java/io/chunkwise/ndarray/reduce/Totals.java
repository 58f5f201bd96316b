package io.chunkwise.ndarray.reduce;

import org.apache.flink.table.data.GenericRowData;

import java.util.Arrays;

/**
 * One measure's running results for each group of a tile. Arrays that it does not need are empty.
 */
final class Totals {

    /** The group's cells that do not count, which are mostly none, and so cheaper to keep. */
    final long[] missing;

    final double[] doubleSums;
    final double[] doubleMins;
    final double[] doubleMaxes;

    private final Reduction.Measure measure;
    private final long[] longSums;
    private final long[] longMins;
    private final long[] longMaxes;

    Totals(Reduction.Measure measure, int groups) {
        this.measure = measure;
        int doubles = measure.floating() ? groups : 0;
        int longs = !measure.floating() && measure.width() > 1 ? groups : 0;
        missing = new long[groups];
        doubleSums = new double[doubles];
        doubleMins = new double[measure.extremes() ? doubles : 0];
        doubleMaxes = new double[doubleMins.length];
        longSums = new long[longs];
        longMins = new long[measure.extremes() ? longs : 0];
        longMaxes = new long[longMins.length];
        Arrays.fill(doubleMins, Double.POSITIVE_INFINITY);
        Arrays.fill(doubleMaxes, Double.NEGATIVE_INFINITY);
        Arrays.fill(longMins, Long.MAX_VALUE);
        Arrays.fill(longMaxes, Long.MIN_VALUE);
    }

    static int bytesPerGroup(Reduction.Measure measure) {
        return Long.BYTES * (measure.extremes() ? 4 : 2);
    }

    boolean hasExtremes() {
        return measure.extremes();
    }

    void add(int group, double value) {
        doubleSums[group] += value;
        if (measure.extremes()) {
            include(group, value);
        }
    }

    /** Wraps around, as Flink's sums do. */
    void add(int group, long value) {
        longSums[group] += value;
        if (measure.extremes()) {
            longMins[group] = Math.min(longMins[group], value);
            longMaxes[group] = Math.max(longMaxes[group], value);
        }
    }

    /** Takes the value into the extremes alone. */
    void include(int group, double value) {
        if (value < doubleMins[group]) {
            doubleMins[group] = value;
        }
        if (value > doubleMaxes[group]) {
            doubleMaxes[group] = value;
        }
    }

    /** Fills in the measure's fields of a partial row, and returns the next field. */
    int write(int group, long cells, GenericRowData row, int first) {
        long count = cells - missing[group];
        int field = first;
        row.setField(field++, count);
        if (measure.sum()) {
            row.setField(field++, count == 0 ? null : value(doubleSums, longSums, group));
        }
        if (measure.extremes()) {
            row.setField(field++, count == 0 ? null : value(doubleMins, longMins, group));
            row.setField(field++, count == 0 ? null : value(doubleMaxes, longMaxes, group));
        }
        return field;
    }

    private Object value(double[] doubles, long[] longs, int group) {
        if (measure.floating()) {
            return doubles[group];
        }
        return longs[group];
    }
}
