package io.chunkwise.ndarray.crs;

import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * The datum and the ellipsoid on which latitudes and longitudes lie.
 *
 * @param code the EPSG code of the geographic system, or 0
 * @param inverseFlattening 0 for a sphere
 */
record GeographicSystem(
        int code,
        String datum,
        double semiMajorAxis,
        double inverseFlattening,
        double primeMeridian) {

    static final GeographicSystem WGS_84 =
            new GeographicSystem(4326, "WGS_1984", 6378137, 298.257223563, 0);

    private static final double GRS_80_FLATTENING = 298.257222101;

    private static final List<GeographicSystem> KNOWN =
            List.of(
                    WGS_84,
                    new GeographicSystem(
                            4269, "North_American_Datum_1983", 6378137, GRS_80_FLATTENING, 0),
                    new GeographicSystem(
                            4267, "North_American_Datum_1927", 6378206.4, 294.978698213898, 0),
                    new GeographicSystem(
                            4258,
                            "European_Terrestrial_Reference_System_1989",
                            6378137,
                            GRS_80_FLATTENING,
                            0));

    static Optional<GeographicSystem> known(int code) {
        return KNOWN.stream().filter(earth -> earth.code == code).findFirst();
    }

    /** From the flattening if it is given, else from the shorter axis, else a sphere. */
    static GeographicSystem of(
            int code,
            double semiMajorAxis,
            OptionalDouble inverseFlattening,
            OptionalDouble semiMinorAxis,
            double primeMeridian) {
        double shorter = semiMajorAxis - semiMinorAxis.orElse(semiMajorAxis);
        return new GeographicSystem(
                code,
                "unknown",
                semiMajorAxis,
                inverseFlattening.orElse(shorter == 0 ? 0 : semiMajorAxis / shorter),
                primeMeridian);
    }

    String wkt() {
        return "GEOGCS[\"%s\",DATUM[\"%s\",SPHEROID[\"unknown\",%s,%s]],PRIMEM[\"%s\",%s],UNIT[\"degree\",0.0174532925199433]%s]"
                .formatted(
                        datum,
                        datum,
                        semiMajorAxis,
                        inverseFlattening,
                        primeMeridian == 0 ? "Greenwich" : "unknown",
                        primeMeridian,
                        code == 0 ? "" : ",AUTHORITY[\"EPSG\",\"" + code + "\"]");
    }
}
