package io.chunkwise.ndarray.crs;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A projection with its parameters. Angles are in degrees.
 *
 * @param parallels the standard parallels; a single one is used twice if the method needs two
 * @param unitMetres the length of the unit of the coordinates, and of the false origin
 */
record ProjectionParameters(
        ProjectionMethod method,
        double latitude,
        double longitude,
        List<Double> parallels,
        double scale,
        double falseEasting,
        double falseNorthing,
        double unitMetres) {

    /** As well-known text of version 1, which every GDAL reads. */
    String wkt(GeographicSystem earth) {
        Map<String, Double> parameters = new LinkedHashMap<>();
        for (int i = 0; i < method.parallels; i++) {
            parameters.put(
                    "standard_parallel_" + (i + 1),
                    parallels.isEmpty() ? 0 : parallels.get(Math.min(i, parallels.size() - 1)));
        }
        parameters.put(method.origin.latitude, latitude);
        parameters.put(method.origin.longitude, longitude);
        if (method.scaled) {
            parameters.put("scale_factor", scale);
        }
        parameters.put("false_easting", falseEasting);
        parameters.put("false_northing", falseNorthing);
        return wkt(earth, method.wktName, parameters, unitMetres, "");
    }

    /**
     * @param extension any further elements, each behind a comma
     */
    static String wkt(
            GeographicSystem earth,
            String method,
            Map<String, Double> parameters,
            double unitMetres,
            String extension) {
        StringBuilder text =
                new StringBuilder(
                        "PROJCS[\"unknown\"," + earth.wkt() + ",PROJECTION[\"" + method + "\"]");
        parameters.forEach(
                (name, value) -> text.append(",PARAMETER[\"%s\",%s]".formatted(name, value)));
        return text
                + ",UNIT[\"%s\",%s]%s]"
                        .formatted(unitMetres == 1 ? "metre" : "unknown", unitMetres, extension);
    }
}
