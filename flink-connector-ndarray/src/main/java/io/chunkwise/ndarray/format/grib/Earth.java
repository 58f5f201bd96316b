package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;

/**
 * The figure of the Earth, with its axes in metres. The formulas are those of Snyder's "Map
 * Projections: A Working Manual", and their angles are in radians.
 */
record Earth(double major, double minor, double eccentricity) {

    static final Earth GRIB1_SPHERE = sphere(6_367_470);
    static final Earth IAU_1965 = of(6_378_160, 6_356_775);

    /** The iterations in {@link #latitude}. Each gains two digits. */
    private static final int LATITUDE_STEPS = 6;

    static Earth sphere(double radius) {
        return of(radius, radius);
    }

    static Earth of(double major, double minor) {
        return new Earth(major, minor, Math.sqrt(1 - (minor / major) * (minor / major)));
    }

    boolean isValid() {
        return minor > 0 && major >= minor;
    }

    /** The radius of a circle of latitude. */
    double parallelRadius(double latitude) {
        double sine = eccentricity * Math.sin(latitude);
        return major * Math.cos(latitude) / Math.sqrt(1 - sine * sine);
    }

    /** Snyder's t, which falls from 1 at the equator to 0 at the north pole. */
    double snyderT(double latitude) {
        return Math.tan(Math.PI / 4 - latitude / 2) / flattening(latitude);
    }

    /** The inverse of {@link #snyderT}. */
    double latitude(double t) {
        double latitude = Math.PI / 2 - 2 * Math.atan(t);
        for (int step = 0; eccentricity > 0 && step < LATITUDE_STEPS; step++) {
            latitude = Math.PI / 2 - 2 * Math.atan(t * flattening(latitude));
        }
        return latitude;
    }

    private double flattening(double latitude) {
        double sine = eccentricity * Math.sin(latitude);
        return Math.pow((1 - sine) / (1 + sine), eccentricity / 2);
    }

    Attributes addTo(Attributes mapping) {
        return eccentricity == 0
                ? mapping.with("earth_radius", major)
                : mapping.with("semi_major_axis", major).with("semi_minor_axis", minor);
    }
}
