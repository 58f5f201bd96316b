package io.chunkwise.cli.describe;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.collection.CellSample;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.grid.Region;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

import static java.util.Objects.requireNonNull;

/** The range of a coordinate's numbers or times, and the steps between them. */
final class CoordinateRange {

    /** Of a coordinate with more chunks or cells, only the first and the last chunk are read. */
    private static final int MOST_CHUNKS = 256;

    private static final long MOST_CELLS = 1 << 24;
    private static final int RUN = 4096;

    /** Steps that differ by less than this part of the largest value differ by rounding alone. */
    private static final double FLOAT_PRECISION = 3e-7;

    private final Field field;
    private final boolean readsAllChunks;
    private @Nullable Number lowest;
    private @Nullable Number highest;
    private @Nullable Number previous;
    private double smallestStep = Double.POSITIVE_INFINITY;
    private double largestStep = Double.NEGATIVE_INFINITY;
    private long count;

    private CoordinateRange(Field field, boolean readsAllChunks) {
        this.field = field;
        this.readsAllChunks = readsAllChunks;
    }

    /** Null if the field holds neither numbers nor times, or has no value. */
    static @Nullable CoordinateRange of(Storage storage, Field field) throws IOException {
        Box cells = Box.whole(field.variable().dimensions());
        if (!List.of(ValueKind.INTEGER, ValueKind.FLOAT, ValueKind.TIME).contains(field.kind())
                || !CellSample.isPossible(field.variable())
                || cells.size() == 0) {
            return null;
        }
        int[] shape = field.variable().chunks().chunkShape();
        Box chunks = cells.tiles(shape);
        long count = chunks.size();
        CoordinateRange range =
                new CoordinateRange(
                        field, count <= 2 || (count <= MOST_CHUNKS && cells.size() <= MOST_CELLS));
        LongStream ordinals =
                range.readsAllChunks ? LongStream.range(0, count) : LongStream.of(0, count - 1);
        for (long ordinal : ordinals.toArray()) {
            Box chunk = cells.within(chunks.get(ordinal), shape);
            range.previous = range.readsAllChunks ? range.previous : null;
            range.count +=
                    CellSample.read(
                            storage, field.variable(), chunk, region -> range.add(region, chunk));
        }
        return range.lowest == null ? null : range;
    }

    /** Returns the number of values that are not missing. */
    private long add(Region region, Box chunk) {
        int last = chunk.rank() - 1;
        IndexRanges line = last < 0 ? IndexRanges.of(0, 1) : chunk.axis(last);
        int stride = last < 0 ? 0 : region.cells().stride(last);
        Values values = new Values((int) Math.min(RUN, line.size()));
        long present = 0;
        for (long done = 0; done < chunk.size(); ) {
            int run = (int) Math.min(RUN, line.size() - done % line.size());
            field.read(
                    region.cells(),
                    CellSample.position(region, chunk.get(done)),
                    stride,
                    run,
                    values);
            for (int i = 0; i < run; i++) {
                if (!values.nulls[i] && Double.isFinite(values.doubles[i])) {
                    present++;
                    add(
                            field.kind() == ValueKind.FLOAT
                                    ? (Number) values.doubles[i]
                                    : (Number) values.longs[i]);
                }
            }
            done += run;
        }
        return present;
    }

    private void add(Number value) {
        lowest = lowest == null || difference(value, lowest) < 0 ? value : lowest;
        highest = highest == null || difference(value, highest) > 0 ? value : highest;
        if (previous != null) {
            smallestStep = Math.min(smallestStep, difference(value, previous));
            largestStep = Math.max(largestStep, difference(value, previous));
        }
        previous = value;
    }

    /** Times in microseconds have more digits than a double, though their steps do not. */
    private static double difference(Number one, Number other) {
        return one instanceof Long
                ? (double) (one.longValue() - other.longValue())
                : one.doubleValue() - other.doubleValue();
    }

    String lowest() {
        return text(lowest);
    }

    String highest() {
        return text(highest);
    }

    /** Such as "80 to -80, step -20", from the first value to the last if they are in order. */
    @Override
    public String toString() {
        if (count == 1 && readsAllChunks) {
            return lowest();
        }
        String partial = readsAllChunks ? "" : " (in the first and last chunks)";
        if (field.dimensions().size() != 1 || smallestStep > largestStep) {
            return lowest() + " to " + highest() + partial;
        }
        String span =
                smallestStep < 0 && largestStep <= 0
                        ? highest() + " to " + lowest()
                        : lowest() + " to " + highest();
        return span + ", " + steps() + partial;
    }

    private String steps() {
        if (smallestStep < 0 && largestStep > 0) {
            return "not in order";
        }
        double low = requireNonNull(lowest).doubleValue();
        double high = requireNonNull(highest).doubleValue();
        double rounding =
                field.kind() != ValueKind.FLOAT
                        ? 0
                        : Math.max(Math.abs(low), Math.abs(high))
                                * (isFloat32() ? FLOAT_PRECISION : 1e-13);
        if (largestStep - smallestStep > rounding) {
            return "steps of " + step(smallestStep) + " to " + step(largestStep);
        }
        double mean =
                readsAllChunks && rounding > 0
                        ? (high - low) / (double) (count - 1)
                        : Math.abs(largestStep);
        return "step "
                + step(Math.copySign(shortest(mean, rounding / (double) (count - 1)), largestStep));
    }

    /** The number with the fewest digits that is within the tolerance. */
    private static double shortest(double value, double tolerance) {
        for (int digits = 1; ; digits++) {
            double rounded = new BigDecimal(value).round(new MathContext(digits)).doubleValue();
            if (Math.abs(rounded - value) <= tolerance) {
                return rounded;
            }
        }
    }

    private String step(double size) {
        if (field.kind() != ValueKind.TIME) {
            return plain(new BigDecimal(size).round(new MathContext(6, RoundingMode.HALF_EVEN)));
        }
        Duration step = Duration.ofNanos(1000).multipliedBy((long) size);
        long seconds = step.getSeconds();
        if (step.getNano() != 0 || seconds % 60 != 0 || seconds == 0) {
            return plain(BigDecimal.valueOf((long) size, 6)) + " s";
        }
        return seconds % 3600 != 0
                ? step.toMinutes() + " min"
                : seconds % 86_400 != 0 ? step.toHours() + " h" : step.toDays() + " d";
    }

    private String text(@Nullable Number value) {
        Number known = requireNonNull(value);
        if (field.kind() == ValueKind.TIME) {
            return field.calendar().format(known.longValue());
        }
        String digits = isFloat32() ? Float.toString(known.floatValue()) : known.toString();
        return Math.abs(known.doubleValue()) < 1e21 ? plain(new BigDecimal(digits)) : digits;
    }

    private boolean isFloat32() {
        return field.kind() == ValueKind.FLOAT && field.type().width() <= Float.BYTES;
    }

    private static String plain(BigDecimal number) {
        return number.stripTrailingZeros().toPlainString();
    }
}
