package io.chunkwise.ndarray.crs;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.WellKnownText;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** A coordinate reference system, as the attributes of a CF grid mapping variable. */
@Internal
public record GridMapping(Attributes attributes) {

    /** The attribute by which a variable names its grid mapping. */
    public static final String REFERENCE = "grid_mapping";

    /** The attribute in which GDAL looks for the system of a Zarr array. */
    public static final String ZARR_ATTRIBUTE = "_CRS";

    private static final String NAME = "grid_mapping_name";
    private static final String WKT = "crs_wkt";

    /** GDAL's attribute for a code. Its other attributes must hold well-known text. */
    private static final String CODE = "srid";

    private static final Pattern EPSG =
            Pattern.compile("(?i)(?:epsg:|.*/def/crs/EPSG/0/)(\\d{1,9})");

    /**
     * @param stated an EPSG code, well-known text, or {@link GeoKeyValues}
     * @return empty if it is none of those, or cannot be translated
     */
    public static Optional<GridMapping> ofText(String stated) {
        Matcher code = EPSG.matcher(stated);
        if (code.matches()) {
            return Optional.of(
                    new GridMapping(Attributes.NONE.with(CODE, "EPSG:" + code.group(1))));
        }
        return GeoKeyValues.parse(stated)
                .map(GeoKeyValues::wkt)
                .orElse(Optional.of(stated).filter(text -> text.matches("(?s)[A-Z_]+\\[.*]")))
                .map(wkt -> new GridMapping(Attributes.NONE.with(WKT, wkt)));
    }

    /** The name of a variable's grid mapping, or the first if it lists several; else empty. */
    public static String nameIn(Attributes variable) {
        return variable.text(REFERENCE).strip().replaceFirst("(?s)[:\\s].*", "");
    }

    /** Whether a coordinate runs along an axis of its grid mapping, whatever its name. */
    public static boolean isAxis(Attributes coordinate) {
        return coordinate
                .text("standard_name")
                .matches("projection_[xy]_coordinate|grid_l(at|ong)itude");
    }

    /**
     * The projection's CF name, such as "polar_stereographic"; empty if the system is given in
     * another way.
     */
    public String projectionName() {
        return attributes.text(NAME);
    }

    public OptionalInt epsgCode() {
        return Stream.of(
                        WellKnownText.epsgCode(statedWkt()).orElse(""),
                        attributes.text(CODE),
                        attributes.text("epsg_code"))
                .map(EPSG::matcher)
                .filter(Matcher::matches)
                .mapToInt(code -> Integer.parseInt(code.group(1)))
                .findFirst();
    }

    /**
     * The system as well-known text, unless only its code is known or it cannot be translated.
     *
     * @param coordinateUnits the {@code units} of the projected coordinates
     */
    public Optional<String> wkt(String coordinateUnits) {
        if (!statedWkt().isEmpty()) {
            return Optional.of(statedWkt());
        }
        if (projectionName().equals("latitude_longitude")) {
            return Optional.of(earth().wkt());
        }
        if (projectionName().equals("geostationary")) {
            return Optional.of(geostationary(coordinateUnits));
        }
        double unit = coordinateUnits.matches("km|kilomet(er|re)s?") ? 1000 : 1;
        List<Double> parallels = numbers("standard_parallel").boxed().toList();
        return ProjectionMethod.ofCf(projectionName(), !parallels.isEmpty())
                .map(
                        method ->
                                new ProjectionParameters(
                                                method,
                                                // Well-known text gives a polar projection's
                                                // standard parallel as its latitude.
                                                method == ProjectionMethod.POLAR_STEREOGRAPHIC
                                                                && !parallels.isEmpty()
                                                        ? parallels.get(0)
                                                        : number(
                                                                0, "latitude_of_projection_origin"),
                                                number(
                                                        0,
                                                        "longitude_of_central_meridian",
                                                        "longitude_of_projection_origin",
                                                        "straight_vertical_longitude_from_pole"),
                                                parallels,
                                                number(
                                                        1,
                                                        "scale_factor_at_central_meridian",
                                                        "scale_factor_at_projection_origin"),
                                                number(0, "false_easting"),
                                                number(0, "false_northing"),
                                                unit)
                                        .wkt(earth()));
    }

    /** The value of {@link #ZARR_ATTRIBUTE}, unless the system cannot be translated. */
    public Optional<Map<String, String>> forZarr(String coordinateUnits) {
        OptionalInt code = epsgCode();
        return code.isPresent()
                ? Optional.of(
                        Map.of("url", "http://www.opengis.net/def/crs/EPSG/0/" + code.getAsInt()))
                : wkt(coordinateUnits).map(wkt -> Map.of("wkt", wkt));
    }

    private String statedWkt() {
        return attributes.text(WKT).isEmpty()
                ? attributes.text("spatial_ref")
                : attributes.text(WKT);
    }

    /** CF gives a satellite's scan angles, and the projection wants them times its height. */
    private String geostationary(String coordinateUnits) {
        GeographicSystem earth = earth();
        double height = number(0, "perspective_point_height");
        double longitude = number(0, "longitude_of_projection_origin");
        double unit = coordinateUnits.startsWith("rad") ? height : 1;
        boolean sweepsX =
                attributes.text("sweep_angle_axis").equals("x")
                        || attributes.text("fixed_angle_axis").equals("y");
        // Version 1 of well-known text has no parameter for the sweep.
        String definition =
                "+proj=geos +sweep=%s +lon_0=%s +h=%s +a=%s +rf=%s +to_meter=%s"
                        .formatted(
                                sweepsX ? "x" : "y",
                                longitude,
                                height,
                                earth.semiMajorAxis(),
                                earth.inverseFlattening(),
                                unit);
        return ProjectionParameters.wkt(
                earth,
                "Geostationary_Satellite",
                new TreeMap<>(Map.of("central_meridian", longitude, "satellite_height", height)),
                unit,
                ",EXTENSION[\"PROJ4\",\"" + definition + "\"]");
    }

    private GeographicSystem earth() {
        OptionalDouble major = numbers("semi_major_axis", "earth_radius").findFirst();
        return major.isEmpty()
                ? GeographicSystem.WGS_84
                : GeographicSystem.of(
                        0,
                        major.getAsDouble(),
                        numbers("inverse_flattening").findFirst(),
                        numbers("semi_minor_axis").findFirst(),
                        number(0, "longitude_of_prime_meridian"));
    }

    private double number(double absent, String... names) {
        return numbers(names).findFirst().orElse(absent);
    }

    /** The numbers in these attributes. A float is taken as the decimal that it prints as. */
    private DoubleStream numbers(String... names) {
        return Stream.of(names)
                .flatMap(name -> attributes.list(name).stream())
                .filter(Number.class::isInstance)
                .mapToDouble(value -> Double.parseDouble(value.toString()));
    }
}
