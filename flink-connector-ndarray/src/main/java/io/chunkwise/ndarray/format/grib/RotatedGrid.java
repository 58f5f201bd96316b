package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;

import java.util.List;

/** A regular grid on a globe that is turned so that its south pole lies at the given place. */
record RotatedGrid(Degrees rows, Degrees columns, double poleLatitude, double poleLongitude)
        implements HorizontalGrid {

    static HorizontalGrid of(
            Degrees rows,
            Degrees columns,
            double poleLatitude,
            double poleLongitude,
            boolean turnedAboutPole) {
        return turnedAboutPole
                ? new Unsupported("a rotated grid that is also turned about its own pole")
                : new RotatedGrid(rows, columns, poleLatitude, poleLongitude);
    }

    @Override
    public List<Dimension> dimensions() {
        return List.of(new Dimension("y", rows.count()), new Dimension("x", columns.count()));
    }

    @Override
    public List<Coordinate> coordinates() {
        double tilt = Math.toRadians(90 + poleLatitude);
        double sin = Math.sin(tilt);
        double cos = Math.cos(tilt);
        return List.of(
                Coordinate.latitude(dimensions(), index -> latitude(index, sin, cos)),
                Coordinate.longitude(dimensions(), index -> longitude(index, sin, cos)),
                new Coordinate(
                        "rlat",
                        dimensions().subList(0, 1),
                        Coordinate.FLOAT64,
                        Coordinate.standard("grid_latitude", "degrees"),
                        index -> rows.at(index[0])),
                new Coordinate(
                        "rlon",
                        dimensions().subList(1, 2),
                        Coordinate.FLOAT64,
                        Coordinate.standard("grid_longitude", "degrees"),
                        index -> columns.at(index[0])));
    }

    @Override
    public Attributes mapping() {
        return Attributes.NONE
                .with("grid_mapping_name", "rotated_latitude_longitude")
                .with("grid_north_pole_latitude", -poleLatitude)
                .with("grid_north_pole_longitude", Math.IEEEremainder(poleLongitude - 180, 360));
    }

    private double latitude(long[] index, double sinTilt, double cosTilt) {
        double row = Math.toRadians(rows.at(index[0]));
        double column = Math.toRadians(columns.at(index[1]));
        double z = cosTilt * Math.sin(row) + sinTilt * Math.cos(row) * Math.cos(column);
        return Math.toDegrees(Math.asin(Math.max(-1, Math.min(1, z))));
    }

    /** From -180 to 180, as in ecCodes. */
    private double longitude(long[] index, double sinTilt, double cosTilt) {
        double row = Math.toRadians(rows.at(index[0]));
        double column = Math.toRadians(columns.at(index[1]));
        double x = cosTilt * Math.cos(row) * Math.cos(column) - sinTilt * Math.sin(row);
        double y = Math.cos(row) * Math.sin(column);
        return Math.IEEEremainder(Math.toDegrees(Math.atan2(y, x)) + poleLongitude, 360);
    }
}
