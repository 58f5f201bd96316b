package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;

import java.util.List;

/** Equal steps on a map. As in cfgrib, the dimensions {@code y} and {@code x} are indexes. */
record ProjectedGrid(Projection projection, Metres rows, Metres columns) implements HorizontalGrid {

    /** The positions along one of the map's axes. */
    record Metres(long count, double first, double step) {

        double at(long index) {
            return first + index * step;
        }
    }

    /** What the headers of every projected grid state. The steps are in metres. */
    record Layout(
            long columns,
            long rows,
            double firstLatitude,
            double firstLongitude,
            double columnStep,
            double rowStep,
            Scanning scanning) {

        ProjectedGrid toGrid(Projection projection) throws MalformedMessageException {
            double x = projection.x(firstLatitude, firstLongitude);
            double y = projection.y(firstLatitude, firstLongitude);
            if (!Double.isFinite(x + y)) {
                throw new MalformedMessageException("its projection is invalid");
            }
            return new ProjectedGrid(
                    projection,
                    new Metres(rows, y, scanning.northward() ? rowStep : -rowStep),
                    new Metres(columns, x, scanning.westward() ? -columnStep : columnStep));
        }
    }

    @Override
    public List<Dimension> dimensions() {
        return List.of(new Dimension("y", rows.count()), new Dimension("x", columns.count()));
    }

    @Override
    public List<Coordinate> coordinates() {
        return List.of(
                Coordinate.latitude(
                        dimensions(),
                        index -> projection.latitude(columns.at(index[1]), rows.at(index[0]))),
                Coordinate.longitude(dimensions(), this::longitude),
                new Coordinate(
                        "projection_y",
                        dimensions().subList(0, 1),
                        Coordinate.FLOAT64,
                        Coordinate.standard("projection_y_coordinate", "m"),
                        index -> rows.at(index[0])),
                new Coordinate(
                        "projection_x",
                        dimensions().subList(1, 2),
                        Coordinate.FLOAT64,
                        Coordinate.standard("projection_x_coordinate", "m"),
                        index -> columns.at(index[0])));
    }

    /** From 0 to 360, as in ecCodes. */
    private double longitude(long[] index) {
        double degrees =
                Degrees.tidy(projection.longitude(columns.at(index[1]), rows.at(index[0])));
        return degrees - 360 * Math.floor(degrees / 360);
    }

    @Override
    public Attributes mapping() {
        return projection.mapping();
    }
}
