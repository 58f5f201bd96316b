package io.chunkwise.cli.picture;

import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.ndarray.cf.CfCalendar;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** Where the indexes of a dimension lie along an axis of a picture. */
final class Positions {

    private final OutputVariable coordinate;
    private final List<@Nullable Object> values;
    private final double[] positions;

    /** The indexes, from the least position to the greatest. */
    private final int[] order;

    Positions(OutputVariable coordinate) throws IOException {
        this.coordinate = coordinate;
        this.values = coordinate.values();
        this.positions =
                IntStream.range(0, values.size())
                        .mapToDouble(
                                i ->
                                        values.get(i) instanceof Number number
                                                ? number.doubleValue()
                                                : i)
                        .toArray();
        this.order =
                IntStream.range(0, positions.length)
                        .boxed()
                        .sorted(Comparator.comparingDouble(i -> positions[i]))
                        .mapToInt(Integer::intValue)
                        .toArray();
    }

    int count() {
        return order.length;
    }

    /** The index that is at this place in the order of positions. */
    int index(int rank) {
        return order[rank];
    }

    double at(int rank) {
        return positions[order[rank]];
    }

    /** From the outer edge of the first cell to that of the last. */
    double extent() {
        return edge(count()) - edge(0);
    }

    /**
     * @param toEdges whether the axis reaches the outer edges of the cells, and not just their
     *     centres
     */
    Scale scale(int ticks, boolean toEdges) {
        double least = toEdges || count() == 1 ? edge(0) : at(0);
        double most = toEdges || count() == 1 ? edge(count()) : at(count() - 1);
        Field field = coordinate.field();
        return switch (field.kind()) {
            case TIME ->
                    Scale.ofTimes(
                            coordinate.name(),
                            least,
                            most,
                            Math.max(2, ticks * 2 / 3),
                            field.calendar());
            case TEXT ->
                    Scale.ofNames(
                            coordinate.name(),
                            least,
                            most,
                            ticks,
                            values.stream().map(String::valueOf).toList());
            case BOOLEAN, INTEGER, UNSIGNED_LONG ->
                    Scale.ofNumbers(
                            Picture.title(coordinate),
                            least,
                            most,
                            (int) Math.max(1, Math.min(ticks, most - least)));
            case FLOAT -> Scale.ofNumbers(Picture.title(coordinate), least, most, ticks);
        };
    }

    /** For each pixel from the least position on, the index that it shows; -1 in a gap. */
    int[] indexesOfPixels(int pixels) {
        double[] spacings =
                IntStream.range(1, count())
                        .mapToDouble(rank -> at(rank) - at(rank - 1))
                        .sorted()
                        .toArray();
        double shortest = spacings.length == 0 ? 1 : spacings[0];
        // On an even axis, a longer step means that a filter has left cells out.
        boolean even =
                spacings.length > 0
                        && spacings[spacings.length / 2] < 1.01 * shortest
                        && DoubleStream.of(spacings)
                                .allMatch(
                                        spacing ->
                                                Math.abs(
                                                                spacing / shortest
                                                                        - Math.rint(
                                                                                spacing / shortest))
                                                        < 0.01 * spacing / shortest);
        int[] indexes = new int[pixels];
        for (int pixel = 0, rank = 0; pixel < pixels; pixel++) {
            double position = edge(0) + (pixel + 0.5) / pixels * extent();
            while (rank + 1 < count() && position > edge(rank + 1)) {
                rank++;
            }
            indexes[pixel] =
                    even && Math.abs(position - at(rank)) > 0.51 * shortest ? -1 : order[rank];
        }
        return indexes;
    }

    /** The boundary before a cell, which is half way to its neighbour. */
    private double edge(int rank) {
        if (count() == 1) {
            double room =
                    coordinate.field().kind() == ValueKind.TIME ? CfCalendar.MICROS_PER_DAY : 1;
            return at(0) + (rank - 0.5) * room;
        }
        if (rank == 0) {
            return at(0) - (at(1) - at(0)) / 2;
        }
        return rank == count()
                ? at(rank - 1) + (at(rank - 1) - at(rank - 2)) / 2
                : (at(rank - 1) + at(rank)) / 2;
    }
}
