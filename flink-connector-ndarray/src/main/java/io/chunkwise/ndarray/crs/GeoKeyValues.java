package io.chunkwise.ndarray.crs;

import org.apache.flink.annotation.Internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.DoubleStream;

/**
 * GeoTIFF keys that define a system without an EPSG code. The reader puts them in {@link
 * Dataset#CRS}, as in {@code GeoKeys 1024=1 3075=10}.
 */
@Internal
public record GeoKeyValues(SortedMap<Integer, String> values) {

    private static final String PREFIX = "GeoKeys ";
    private static final int USER_DEFINED = 32767;
    private static final int MODEL_TYPE = 1024;
    private static final int GEOGRAPHIC_MODEL = 2;
    private static final int GEOGRAPHIC_CRS = 2048;
    private static final int GEOGRAPHIC_CITATION = 2049;
    private static final int DATUM = 2050;
    private static final int ELLIPSOID = 2056;
    private static final int WGS_84_ELLIPSOID = 7030;
    private static final int SEMI_MAJOR_AXIS = 2057;
    private static final int SEMI_MINOR_AXIS = 2058;
    private static final int INVERSE_FLATTENING = 2059;
    private static final int PRIME_MERIDIAN = 2061;
    private static final int PROJECTED_CITATION = 3073;
    private static final int PROJECTION = 3074;
    private static final int METHOD = 3075;
    private static final int LINEAR_UNIT = 3076;
    private static final int LINEAR_UNIT_SIZE = 3077;
    private static final int UTM_NORTH = 16000;
    private static final int UTM_SOUTH = 16100;
    private static final int UTM_ZONES = 60;
    private static final Map<Integer, Double> UNIT_METRES =
            Map.of(9001, 1.0, 9002, 0.3048, 9003, 1200.0 / 3937, 9036, 1000.0);

    // Each method takes its parameters under one of several keys.
    private static final List<Integer> PARALLELS = List.of(3078, 3079);
    private static final List<Integer> LONGITUDE = List.of(3080, 3084, 3088, 3095);
    private static final List<Integer> LATITUDE = List.of(3081, 3085, 3089);
    private static final List<Integer> FALSE_EASTING = List.of(3082, 3086, 3090);
    private static final List<Integer> FALSE_NORTHING = List.of(3083, 3087, 3091);
    private static final List<Integer> SCALE = List.of(3092, 3093);

    /**
     * GDAL and ArcGIS read a citation that starts with this prefix as the system's well-known text.
     */
    private static final String WKT_CITATION = "ESRI PE String = ";

    /**
     * EPSG's name for the WGS 84 ellipsoid without a datum. PROJ takes a datum that is called
     * "unknown" for any other on the same ellipsoid, such as Jamaica's.
     */
    private static final String UNNAMED_DATUM = "Not_specified_based_on_WGS_84_spheroid";

    /** Empty unless the text is such a list. */
    public static Optional<GeoKeyValues> parse(String text) {
        if (!text.matches("(?s)" + PREFIX + "\\d{1,5}=.*")) {
            return Optional.empty();
        }
        SortedMap<Integer, String> values = new TreeMap<>();
        for (String key : text.substring(PREFIX.length()).split(" (?=\\d{4,5}=)", -1)) {
            int equals = key.indexOf('=');
            values.put(Integer.parseInt(key.substring(0, equals)), key.substring(equals + 1));
        }
        return Optional.of(new GeoKeyValues(values));
    }

    /** The keys for a system that is known only by its well-known text. */
    public static GeoKeyValues ofWkt(String wkt) {
        return new GeoKeyValues(
                new TreeMap<>(
                        Map.of(
                                MODEL_TYPE,
                                Integer.toString(USER_DEFINED),
                                PROJECTED_CITATION,
                                WKT_CITATION + wkt)));
    }

    /**
     * The keys for a file to be written. The TIFF reader drops citations, so this adds the one that
     * names the datum if the keys give only the WGS 84 ellipsoid.
     */
    public SortedMap<Integer, String> withDatumName() {
        SortedMap<Integer, String> named = new TreeMap<>(values);
        if (code(GEOGRAPHIC_CRS) == 0 && code(DATUM) == 0 && code(ELLIPSOID) == WGS_84_ELLIPSOID) {
            named.putIfAbsent(
                    GEOGRAPHIC_CITATION, "GCS Name = unknown|Datum = " + UNNAMED_DATUM + "|");
        }
        return named;
    }

    /** Empty if the keys use a projection or an ellipsoid that is not known here. */
    Optional<String> wkt() {
        String citation = values.getOrDefault(PROJECTED_CITATION, "");
        if (citation.startsWith(WKT_CITATION)) {
            return Optional.of(citation.substring(WKT_CITATION.length()));
        }
        return earth().flatMap(
                        earth ->
                                code(MODEL_TYPE) == GEOGRAPHIC_MODEL
                                        ? Optional.of(earth.wkt())
                                        : projection().map(projection -> projection.wkt(earth)));
    }

    private Optional<GeographicSystem> earth() {
        int code = code(GEOGRAPHIC_CRS);
        double meridian = number(PRIME_MERIDIAN).orElse(0);
        OptionalDouble major = number(SEMI_MAJOR_AXIS);
        Optional<GeographicSystem> known = GeographicSystem.known(code);
        if (known.isEmpty() && major.isPresent() && code(ELLIPSOID) != WGS_84_ELLIPSOID) {
            return Optional.of(
                    GeographicSystem.of(
                            code,
                            major.getAsDouble(),
                            number(INVERSE_FLATTENING),
                            number(SEMI_MINOR_AXIS),
                            meridian));
        }
        if (known.isEmpty() && code(ELLIPSOID) == WGS_84_ELLIPSOID) {
            return Optional.of(
                    new GeographicSystem(
                            code,
                            UNNAMED_DATUM,
                            GeographicSystem.WGS_84.semiMajorAxis(),
                            GeographicSystem.WGS_84.inverseFlattening(),
                            meridian));
        }
        return known;
    }

    private Optional<ProjectionParameters> projection() {
        double unit =
                number(LINEAR_UNIT_SIZE).orElse(UNIT_METRES.getOrDefault(code(LINEAR_UNIT), 1.0));
        boolean south = code(PROJECTION) > UTM_SOUTH;
        int zone = code(PROJECTION) - (south ? UTM_SOUTH : UTM_NORTH);
        if (zone >= 1 && zone <= UTM_ZONES) {
            return Optional.of(
                    new ProjectionParameters(
                            ProjectionMethod.TRANSVERSE_MERCATOR,
                            0,
                            6 * zone - 183,
                            List.of(),
                            0.9996,
                            500_000 / unit,
                            south ? 10_000_000 / unit : 0,
                            unit));
        }
        List<Double> parallels = numbers(PARALLELS).boxed().toList();
        return ProjectionMethod.ofGeoTiff(code(METHOD), !parallels.isEmpty())
                .map(
                        method ->
                                new ProjectionParameters(
                                        method,
                                        numbers(LATITUDE).findFirst().orElse(0),
                                        numbers(LONGITUDE).findFirst().orElse(0),
                                        parallels,
                                        numbers(SCALE).findFirst().orElse(1),
                                        numbers(FALSE_EASTING).findFirst().orElse(0),
                                        numbers(FALSE_NORTHING).findFirst().orElse(0),
                                        unit));
    }

    /** 0 unless the key holds a code. */
    private int code(int key) {
        int code = (int) number(key).orElse(0);
        return code == USER_DEFINED ? 0 : code;
    }

    private OptionalDouble number(int key) {
        return numbers(List.of(key)).findFirst();
    }

    private DoubleStream numbers(List<Integer> keys) {
        return keys.stream()
                .map(key -> values.getOrDefault(key, ""))
                .filter(text -> text.matches("-?\\d+(\\.\\d+)?(E-?\\d+)?"))
                .mapToDouble(Double::parseDouble);
    }
}
