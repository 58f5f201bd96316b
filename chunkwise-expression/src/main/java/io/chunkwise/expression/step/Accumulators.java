package io.chunkwise.expression.step;

import io.chunkwise.expression.plan.Expression;
import io.chunkwise.expression.plan.Measure;
import io.chunkwise.expression.vector.Vector;

import java.util.Arrays;

import static java.util.Objects.requireNonNull;

/**
 * The accumulator of each statistic. Each takes in its values by the <i>run</i>, which is a stretch
 * of consecutive cells; see {@link GroupRun}.
 */
final class Accumulators {
    private Accumulators() {}

    static RunningMeasure of(Measure measure) {
        Expression value = measure.value();
        Vector.Kind kind = value == null ? Vector.Kind.LONGS : Vector.Kind.of(value.type());
        boolean greatest = measure.statistic() == Measure.Statistic.MAX;
        return switch (measure.statistic()) {
            case COUNT -> new Count();
            case SUMMARY -> new Summaries(requireNonNull(measure.summaries()));
            case SUM ->
                    switch (kind) {
                        case DOUBLES -> new FloatSum();
                        case LONGS -> new IntegerSum();
                        case OBJECTS -> new DecimalSum();
                    };
            case MOMENTS -> new Moments();
            case MIN, MAX ->
                    switch (kind) {
                        case DOUBLES -> new FloatExtreme(greatest);
                        case LONGS -> new IntegerExtreme(greatest);
                        case OBJECTS -> new ObjectExtreme(greatest);
                    };
        };
    }

    private static double[] grown(double[] values, int capacity, double initial) {
        double[] grown = Arrays.copyOf(values, capacity);
        Arrays.fill(grown, values.length, capacity, initial);
        return grown;
    }

    private static final class Count extends Accumulator {
        @Override
        void addValues(Vector values, GroupRun run) {}

        @Override
        void write(int group, long count, Vector[] fields, int cell) {
            fields[0].longs[cell] = count;
        }
    }

    /** Keeps one 64-bit word for each group, and gives NULL for a group without values. */
    private abstract static class OneWordAccumulator extends Accumulator {
        abstract Object result(int group);

        @Override
        int bytesPerGroup() {
            return super.bytesPerGroup() + Long.BYTES;
        }

        @Override
        void write(int group, long count, Vector[] fields, int cell) {
            fields[0].set(cell, count == 0 ? null : result(group));
        }
    }

    private static final class FloatSum extends OneWordAccumulator {

        private final GroupDoubles sums = new GroupDoubles(0);

        @Override
        public void grow(int capacity) {
            super.grow(capacity);
            sums.grow(capacity);
        }

        @Override
        void addValues(Vector values, GroupRun run) {
            double[] doubles = values.doubles;
            int from = run.firstCell;
            switch (run.spread) {
                case ONE -> sums.all()[run.group(0)] += sum(doubles, from, from + run.length);
                case CONSECUTIVE -> {
                    if (run.length == values.size) {
                        addEach(doubles, sums.window(run.group(0), run.length), run.length);
                    } else {
                        addEach(doubles, from, sums.all(), run.group(0), run.length);
                    }
                }
                case LISTED -> addListed(doubles, from, run.groups, run.groupsAt, run.length);
            }
        }

        /** Keeps four sums, because each addition waits for the one before. */
        private static double sum(double[] values, int from, int to) {
            double a = 0;
            double b = 0;
            double c = 0;
            double d = 0;
            int i = from;
            for (; i < to - 3; i += 4) {
                a += values[i];
                b += values[i + 1];
                c += values[i + 2];
                d += values[i + 3];
            }
            for (; i < to; i++) {
                a += values[i];
            }
            return (a + b) + (c + d);
        }

        private static void addEach(double[] values, double[] sums, int length) {
            for (int i = 0; i < length; i++) {
                sums[i] += values[i];
            }
        }

        private static void addEach(
                double[] values, int from, double[] sums, int first, int length) {
            for (int i = 0; i < length; i++) {
                sums[first + i] += values[from + i];
            }
        }

        private void addListed(double[] values, int from, long[] groups, int groupsAt, int length) {
            double[] all = sums.all();
            for (int i = 0; i < length; i++) {
                all[(int) groups[groupsAt + i]] += values[from + i];
            }
        }

        @Override
        Object result(int group) {
            return sums.all()[group];
        }
    }

    /** Wraps around, as Flink's sums do. */
    private static final class IntegerSum extends OneWordAccumulator {
        private long[] sums = {};

        @Override
        public void grow(int capacity) {
            super.grow(capacity);
            sums = Arrays.copyOf(sums, capacity);
        }

        @Override
        void addValues(Vector values, GroupRun run) {
            if (run.spread == GroupRun.Spread.ONE) {
                long sum = 0;
                for (int i = 0; i < run.length; i++) {
                    sum += values.longs[run.firstCell + i];
                }
                sums[run.group(0)] += sum;
            } else {
                for (int i = 0; i < run.length; i++) {
                    sums[run.group(i)] += values.longs[run.firstCell + i];
                }
            }
        }

        @Override
        Object result(int group) {
            return sums[group];
        }
    }

    /** The result is NaN only if all values are NaN. */
    private static final class FloatExtreme extends OneWordAccumulator {
        /** A minimum is kept as the maximum of the negated values. */
        private final double sign;

        private final GroupDoubles maxima = new GroupDoubles(Double.NaN);

        FloatExtreme(boolean greatest) {
            this.sign = greatest ? 1 : -1;
        }

        @Override
        public void grow(int capacity) {
            super.grow(capacity);
            maxima.grow(capacity);
        }

        @Override
        void addValues(Vector values, GroupRun run) {
            double[] doubles = values.doubles;
            int from = run.firstCell;
            int first = run.group(0);
            if (run.spread == GroupRun.Spread.CONSECUTIVE && run.length == values.size) {
                addEach(doubles, maxima.window(first, run.length), run.length);
                return;
            }
            double[] all = maxima.all();
            switch (run.spread) {
                case ONE -> {
                    for (int i = 0; i < run.length; i++) {
                        add(all, first, sign * doubles[from + i]);
                    }
                }
                case CONSECUTIVE -> {
                    for (int i = 0; i < run.length; i++) {
                        add(all, first + i, sign * doubles[from + i]);
                    }
                }
                case LISTED -> {
                    for (int i = 0; i < run.length; i++) {
                        add(all, run.group(i), sign * doubles[from + i]);
                    }
                }
            }
        }

        private void addEach(double[] values, double[] window, int length) {
            double factor = sign;
            for (int i = 0; i < length; i++) {
                add(window, i, factor * values[i]);
            }
        }

        private static void add(double[] maxima, int at, double value) {
            if (!(value <= maxima[at]) && !Double.isNaN(value)) {
                maxima[at] = value;
            }
        }

        @Override
        Object result(int group) {
            return sign * maxima.all()[group];
        }
    }

    private static final class IntegerExtreme extends OneWordAccumulator {
        /** Flips all bits for a minimum, which reverses the order of longs. */
        private final long flip;

        private long[] maxima = {};

        IntegerExtreme(boolean greatest) {
            this.flip = greatest ? 0 : -1;
        }

        @Override
        public void grow(int capacity) {
            super.grow(capacity);
            int before = maxima.length;
            maxima = Arrays.copyOf(maxima, capacity);
            Arrays.fill(maxima, before, capacity, Long.MIN_VALUE);
        }

        @Override
        void addValues(Vector values, GroupRun run) {
            for (int i = 0; i < run.length; i++) {
                int group = run.group(i);
                maxima[group] = Math.max(maxima[group], values.longs[run.firstCell + i] ^ flip);
            }
        }

        @Override
        Object result(int group) {
            return maxima[group] ^ flip;
        }
    }

    /**
     * Sums the distances from each group's first value, and their squares. Unlike the values' own
     * squares, these lose no digits when the mean is far larger than the spread.
     */
    private static final class Moments extends Accumulator {
        private double[] origins = {};
        private double[] sums = {};
        private double[] squares = {};

        @Override
        int bytesPerGroup() {
            return super.bytesPerGroup() + 3 * Double.BYTES;
        }

        @Override
        public void grow(int capacity) {
            super.grow(capacity);
            origins = grown(origins, capacity, Double.NaN);
            sums = Arrays.copyOf(sums, capacity);
            squares = Arrays.copyOf(squares, capacity);
        }

        @Override
        void addValues(Vector values, GroupRun run) {
            double[] doubles = values.doubles;
            int from = run.firstCell;
            int first = run.group(0);
            switch (run.spread) {
                case ONE -> addAll(first, doubles, from, from + run.length);
                case CONSECUTIVE -> addEach(doubles, from, first, run.length);
                case LISTED -> {
                    for (int i = 0; i < run.length; i++) {
                        add(run.group(i), doubles[from + i]);
                    }
                }
            }
        }

        private void add(int group, double value) {
            double distance = value - origin(group, value);
            sums[group] += distance;
            squares[group] += distance * distance;
        }

        private void addEach(double[] values, int from, int first, int length) {
            double[] allOrigins = origins;
            double[] allSums = sums;
            double[] allSquares = squares;
            for (int i = 0; i < length; i++) {
                double value = values[from + i];
                double distance = value - allOrigins[first + i];
                if (Double.isNaN(distance)) {
                    distance = value - origin(first + i, value);
                }
                allSums[first + i] += distance;
                allSquares[first + i] += distance * distance;
            }
        }

        private void addAll(int group, double[] values, int from, int to) {
            double origin = origin(group, values[from]);
            double sum = 0;
            double square = 0;
            for (int i = from; i < to; i++) {
                double distance = values[i] - origin;
                sum += distance;
                square += distance * distance;
            }
            sums[group] += sum;
            squares[group] += square;
        }

        private double origin(int group, double value) {
            if (Double.isNaN(origins[group])) {
                origins[group] = value;
            }
            return origins[group];
        }

        @Override
        void write(int group, long count, Vector[] fields, int cell) {
            double offset = count == 0 ? 0 : sums[group] / count;
            fields[0].longs[cell] = count;
            fields[1].doubles[cell] = count == 0 ? 0 : origins[group] + offset;
            fields[2].doubles[cell] = Math.max(0, squares[group] - sums[group] * offset);
        }
    }
}
