package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Block;
import io.chunkwise.ndarray.row.ColumnReader;

import org.jspecify.annotations.Nullable;

import java.io.IOException;

/** Adds runs of one dataset to a measure's totals, by the fastest way that is right for them. */
final class BoundMeasure {

    private final Reduction.Measure measure;
    private final @Nullable BlockColumn column;
    private final @Nullable FormulaValues computed;
    private final @Nullable RunFilter filter;
    private final int[] narrowed;

    BoundMeasure(Reduction.Measure measure, BoundColumns columns) {
        this.measure = measure;
        Formula value = measure.value();
        this.column =
                value == null || value.code() != null
                        ? null
                        : columns.column(value.columns().get(0));
        this.computed =
                value == null || value.code() == null
                        ? null
                        : new FormulaValues(columns.formula(value));
        this.filter = RunFilter.bindUnlessAll(measure.filter(), columns);
        this.narrowed = new int[filter == null ? 0 : ColumnReader.RUN];
    }

    void prepare(Block block) throws IOException {
        if (filter != null) {
            filter.prepare(block);
        }
        if (computed != null) {
            computed.prepare(block);
        }
    }

    /** Whether it needs nothing but the number of accepted cells. */
    boolean countsEveryCell() {
        return measure.value() == null && filter == null;
    }

    /** Whether it can add runs like this one several {@link Run#layers} at a time. */
    boolean takesLayers(Run run) {
        return countsEveryCell()
                || (filter == null
                        && column != null
                        && column.stored != null
                        && column.isContiguous(run));
    }

    /**
     * @param mask the cells that the reduction's filter accepts
     * @param whole whether that is all of them
     */
    void add(Run run, int[] mask, boolean whole, Grouping grouping, Totals totals)
            throws IOException {
        if (filter == null) {
            addValues(run, mask, whole, grouping, totals);
            return;
        }
        if (whole && measure.value() == null && grouping.foldsRuns()) {
            totals.missing[grouping.first(run)] += run.length - filter.count(run, narrowed);
            return;
        }
        System.arraycopy(mask, 0, narrowed, 0, run.length);
        filter.narrow(run, narrowed);
        int kept = RunFilter.count(narrowed, run.length);
        if (grouping.foldsRuns()) {
            totals.missing[grouping.first(run)] += RunFilter.count(mask, run.length) - kept;
        } else {
            int[] groups = grouping.each(run);
            for (int i = 0; i < run.length; i++) {
                totals.missing[groups[i]] += mask[i] - narrowed[i];
            }
        }
        if (kept > 0) {
            addValues(run, narrowed, kept == run.length, grouping, totals);
        }
    }

    private void addValues(Run run, int[] mask, boolean whole, Grouping grouping, Totals totals)
            throws IOException {
        if (computed != null) {
            scatter(
                    computed.read(run, mask),
                    measure.floating(),
                    run.length,
                    mask,
                    totals,
                    grouping.each(run));
        }
        if (column == null) {
            return;
        }
        StoredNumbers stored = whole && column.isContiguous(run) ? column.stored : null;
        if (stored != null && grouping.foldsRuns()) {
            stored.fold(
                    column.bytes(), column.position(run), run.length, totals, grouping.first(run));
        } else if (stored != null && grouping.spreadsRuns()) {
            stored.spreadLayers(
                    column.bytes(),
                    column.position(run),
                    column.layerStride(run),
                    run,
                    totals,
                    grouping.first(run));
        } else if (column.floating && !measure.extremes() && grouping.foldsRuns()) {
            foldDoubles(column.decode(run), run.length, mask, totals, grouping.first(run));
        } else {
            scatter(
                    column.decode(run),
                    column.floating,
                    run.length,
                    mask,
                    totals,
                    grouping.each(run));
        }
    }

    private static void foldDoubles(
            Values values, int length, int[] mask, Totals totals, int group) {
        double sum = 0;
        int missing = 0;
        for (int i = 0; i < length; i++) {
            if (values.nulls[i]) {
                missing += mask[i];
            } else if (mask[i] != 0) {
                sum += values.doubles[i];
            }
        }
        totals.missing[group] += missing;
        totals.doubleSums[group] += sum;
    }

    private void scatter(
            Values values, boolean doubles, int length, int[] mask, Totals totals, int[] groups) {
        boolean floating = measure.floating();
        boolean onlyCounts = measure.width() == 1;
        for (int i = 0; i < length; i++) {
            if (mask[i] == 0) {
                continue;
            }
            if (values.nulls[i]) {
                totals.missing[groups[i]]++;
            } else if (floating) {
                totals.add(groups[i], doubles ? values.doubles[i] : (double) values.longs[i]);
            } else if (!onlyCounts) {
                totals.add(groups[i], values.longs[i]);
            }
        }
    }
}
