package io.chunkwise.cli.geotiff;

import io.chunkwise.ndarray.rechunk.AxisMap;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Optional;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * Evenly spaced pixels that hold a coordinate's values. There may be more pixels than values, where
 * a filter has left out whole rows or columns.
 *
 * @param edge the coordinate of the first pixel's outer edge
 * @param step from one pixel to the next
 */
record PixelAxis(AxisMap places, int length, double edge, double step) {

    /**
     * How far, in pixels, a value may lie from its pixel's centre. Gaussian latitudes need 0.02.
     */
    private static final double TOLERANCE = 0.05;

    private static final int MOST_PIXELS = 1 << 24;

    /** For a dimension without a coordinate. */
    static PixelAxis ofIndexes(int length) {
        return new PixelAxis(AxisMap.unchanged(0, length), length, 0, 1);
    }

    /**
     * @param falling whether the first pixel has the greatest value
     * @return empty if the values are not numbers, or are unevenly spaced
     */
    static Optional<PixelAxis> of(List<@Nullable Object> coordinate, boolean falling) {
        if (!coordinate.stream().allMatch(Number.class::isInstance)) {
            return Optional.empty();
        }
        double sign = falling ? -1 : 1;
        double[] values =
                coordinate.stream()
                        .mapToDouble(value -> sign * ((Number) requireNonNull(value)).doubleValue())
                        .toArray();
        double[] sorted = DoubleStream.of(values).sorted().toArray();
        double shortest =
                IntStream.range(1, sorted.length)
                        .mapToDouble(i -> sorted[i] - sorted[i - 1])
                        .min()
                        .orElse(1);
        double span = sorted[sorted.length - 1] - sorted[0];
        if (!(span / shortest < MOST_PIXELS)) {
            return Optional.empty();
        }
        // Counting from value to value keeps the rounding of float32 coordinates from adding up.
        int steps =
                IntStream.range(1, sorted.length)
                        .map(i -> (int) Math.round((sorted[i] - sorted[i - 1]) / shortest))
                        .sum();
        double step = steps == 0 ? 1 : span / steps;
        double[] pixels =
                DoubleStream.of(values).map(value -> (value - sorted[0]) / step).toArray();
        if (DoubleStream.of(pixels)
                .anyMatch(pixel -> Math.abs(pixel - Math.rint(pixel)) > TOLERANCE)) {
            return Optional.empty();
        }
        return Optional.of(
                new PixelAxis(
                        AxisMap.of(
                                0,
                                DoubleStream.of(pixels)
                                        .mapToInt(pixel -> (int) Math.round(pixel))
                                        .toArray()),
                        steps + 1,
                        sign * (sorted[0] - step / 2),
                        sign * step));
    }

    /**
     * An axis of one pixel has no spacing of its own, so it takes the spacing of the other axis.
     */
    PixelAxis squaredWith(PixelAxis other) {
        double width = Math.copySign(other.step, step);
        return length > 1 ? this : new PixelAxis(places, 1, edge + step / 2 - width / 2, width);
    }

    boolean hasGaps() {
        return places.targets().size() < length;
    }
}
