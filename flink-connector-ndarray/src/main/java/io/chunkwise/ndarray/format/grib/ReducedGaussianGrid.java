package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Dimension;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * A Gaussian grid whose rows have fewer points toward the poles. Its one dimension is {@code
 * values}.
 *
 * @param circles for each row, the number of points on its whole circle of latitude
 */
record ReducedGaussianGrid(
        GaussianLatitudes latitudes, List<Integer> circles, double west, double east, long points)
        implements HorizontalGrid {

    /** GRIB 1 rounds the bounds to thousandths of a degree. */
    private static final double ROUNDING = 1e-3;

    /**
     * @param list the octet at which the section lists the circles
     * @param width the number of octets in each item of that list
     */
    static HorizontalGrid read(
            Section section,
            int list,
            int width,
            GaussianLatitudes latitudes,
            Degrees.Regular bounds,
            Scanning scanning)
            throws MalformedMessageException {
        if (!scanning.isEastwardRows()) {
            return new Unsupported("a reduced grid that is not scanned eastward by rows");
        }
        List<Integer> circles = new ArrayList<>();
        for (int row = 0; row < latitudes.count(); row++) {
            circles.add((int) Math.min(MOST_POINTS, section.unsigned(list + row * width, width)));
        }
        double west = bounds.first();
        double finestStep = 360.0 / Math.max(1, Collections.max(circles));
        // Some writers state the eastern bound of a global grid for a coarser row than the finest.
        double east = bounds.last() - west + 2 * finestStep >= 360 ? west + 360 : bounds.last();
        long points = circles.stream().mapToLong(circle -> pointsInRow(circle, west, east)).sum();
        return new ReducedGaussianGrid(latitudes, List.copyOf(circles), west, east, points);
    }

    private static long firstInRow(int circle, double west) {
        return (long) Math.ceil((west - ROUNDING) * circle / 360);
    }

    private static long pointsInRow(int circle, double west, double east) {
        long last = (long) Math.floor((east + ROUNDING) * circle / 360);
        return Math.max(0, Math.min(circle, last - firstInRow(circle, west) + 1));
    }

    @Override
    public List<Dimension> dimensions() {
        return List.of(new Dimension("values", points));
    }

    @Override
    public List<Coordinate> coordinates() {
        long[] ends =
                circles.stream().mapToLong(circle -> pointsInRow(circle, west, east)).toArray();
        Arrays.parallelPrefix(ends, Long::sum);
        // A latitude takes thousands of steps to find, and many points share it.
        Map<Integer, Double> found = new ConcurrentHashMap<>();
        return List.of(
                Coordinate.latitude(
                        dimensions(),
                        index -> found.computeIfAbsent(rowOf(ends, index[0]), latitudes::at)),
                Coordinate.longitude(dimensions(), index -> longitude(ends, index[0])));
    }

    private double longitude(long[] ends, long point) {
        int row = rowOf(ends, point);
        int circle = circles.get(row);
        return (firstInRow(circle, west) + point - (row == 0 ? 0 : ends[row - 1])) * 360.0 / circle;
    }

    /** The first row that ends after the point. Rows may be empty, so ends may repeat. */
    private static int rowOf(long[] ends, long point) {
        int found = Arrays.binarySearch(ends, point);
        int row = found < 0 ? -found - 1 : found;
        while (ends[row] <= point) {
            row++;
        }
        return row;
    }
}
