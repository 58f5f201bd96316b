package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;

import java.util.List;

/** A conformal map between degrees on the Earth and metres on a plane. */
sealed interface Projection {

    double x(double latitude, double longitude);

    double y(double latitude, double longitude);

    double latitude(double x, double y);

    /** The longitude, which is not normalised to any range. */
    double longitude(double x, double y);

    /** The attributes of its CF grid mapping. */
    Attributes mapping();

    static Projection lambert(Earth earth, double meridian, double parallel1, double parallel2) {
        double first = Math.toRadians(parallel1);
        double second = Math.toRadians(parallel2);
        double cone =
                parallel1 == parallel2
                        ? Math.sin(first)
                        : Math.log(earth.parallelRadius(first) / earth.parallelRadius(second))
                                / Math.log(earth.snyderT(first) / earth.snyderT(second));
        double apexDistance = earth.parallelRadius(first) / cone;
        return new Conic(
                earth,
                meridian,
                cone,
                apexDistance / Math.pow(earth.snyderT(first), cone),
                apexDistance,
                Attributes.NONE
                        .with("grid_mapping_name", "lambert_conformal_conic")
                        .with("standard_parallel", List.of(parallel1, parallel2))
                        .with("longitude_of_central_meridian", meridian)
                        .with("latitude_of_projection_origin", parallel1));
    }

    /**
     * A polar stereographic map is a conic one whose cone is opened out flat, with its apex at a
     * pole.
     */
    static Projection polarStereographic(
            Earth earth, double meridian, double trueLatitude, boolean south) {
        double cone = south ? -1 : 1;
        // At the pole itself the scale is 0 divided by 0, so take it just beside.
        double parallel = Math.toRadians(Math.min(Math.abs(trueLatitude), 90 - 1e-4));
        return new Conic(
                earth,
                meridian,
                cone,
                cone * earth.parallelRadius(parallel) / earth.snyderT(parallel),
                0,
                Attributes.NONE
                        .with("grid_mapping_name", "polar_stereographic")
                        .with("standard_parallel", cone * Math.abs(trueLatitude))
                        .with("straight_vertical_longitude_from_pole", meridian)
                        .with("latitude_of_projection_origin", cone * 90));
    }

    static Projection mercator(Earth earth, double meridian, double trueLatitude) {
        return new Mercator(
                earth, meridian, trueLatitude, earth.parallelRadius(Math.toRadians(trueLatitude)));
    }

    private static double radiansFrom(double meridian, double longitude) {
        return Math.toRadians(Math.IEEEremainder(longitude - meridian, 360));
    }

    /**
     * @param cone the angle on the map for each angle of longitude; negative in the south
     * @param apexToEquator the distance from the apex to the equator, with the cone's sign
     * @param apexY where the apex is on the map
     */
    record Conic(
            Earth earth,
            double meridian,
            double cone,
            double apexToEquator,
            double apexY,
            Attributes mappingAttributes)
            implements Projection {

        @Override
        public double x(double latitude, double longitude) {
            return fromApex(latitude) * Math.sin(cone * radiansFrom(meridian, longitude));
        }

        @Override
        public double y(double latitude, double longitude) {
            return apexY - fromApex(latitude) * Math.cos(cone * radiansFrom(meridian, longitude));
        }

        private double fromApex(double latitude) {
            return apexToEquator * Math.pow(earth.snyderT(Math.toRadians(latitude)), cone);
        }

        @Override
        public double latitude(double x, double y) {
            double distance = Math.sqrt(x * x + (apexY - y) * (apexY - y));
            return Math.toDegrees(
                    earth.latitude(Math.pow(distance / Math.abs(apexToEquator), 1 / cone)));
        }

        @Override
        public double longitude(double x, double y) {
            double sign = Math.signum(cone);
            return meridian + Math.toDegrees(Math.atan2(sign * x, sign * (apexY - y)) / cone);
        }

        @Override
        public Attributes mapping() {
            return earth.addTo(mappingAttributes);
        }
    }

    /**
     * @param radius of the circle of latitude at which the scale is true
     */
    record Mercator(Earth earth, double meridian, double trueLatitude, double radius)
            implements Projection {

        @Override
        public double x(double latitude, double longitude) {
            return radius * radiansFrom(meridian, longitude);
        }

        @Override
        public double y(double latitude, double longitude) {
            return -radius * Math.log(earth.snyderT(Math.toRadians(latitude)));
        }

        @Override
        public double latitude(double x, double y) {
            return Math.toDegrees(earth.latitude(Math.exp(-y / radius)));
        }

        @Override
        public double longitude(double x, double y) {
            return meridian + Math.toDegrees(x / radius);
        }

        @Override
        public Attributes mapping() {
            return earth.addTo(
                    Attributes.NONE
                            .with("grid_mapping_name", "mercator")
                            .with("standard_parallel", trueLatitude)
                            .with("longitude_of_projection_origin", meridian));
        }
    }
}
