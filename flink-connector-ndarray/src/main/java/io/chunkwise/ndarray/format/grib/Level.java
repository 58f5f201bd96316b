package io.chunkwise.ndarray.format.grib;

import io.chunkwise.ndarray.model.Attributes;

import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A surface or a layer, named and measured as in ecCodes.
 *
 * @param bound a layer's other surface; NaN if there is none
 */
record Level(String type, double value, double bound) {

    static final String HECTOPASCALS = "isobaricInhPa";
    static final String PASCALS = "isobaricInPa";

    private static final int NO_SURFACE = 255;
    private static final int ISOBARIC = 100;
    private static final int POTENTIAL_VORTICITY = 109;

    /** Layers of snow, soil, sea ice and ocean go by the number of their lower surface. */
    private static final Set<Integer> NUMBERED_BY_BOTTOM = Set.of(114, 151, 152, 168);

    private static final Set<Integer> GRIB1_LAYERS =
            Set.of(101, 104, 106, 108, 110, 112, 114, 116, 120, 121, 128, 141);

    /**
     * The names of level types, by the key "edition centre firstSurface secondSurface". The centre
     * 0 and the second surface "*" match any.
     */
    private static final Map<String, String> TYPES =
            CodeTables.rows("levels").stream()
                    .collect(Collectors.toMap(row -> row.get(0), row -> row.get(1)));

    /**
     * @param octets two octets, which hold either one value or the two surfaces of a layer
     */
    static Level ofGrib1(int centre, int type, int octets) {
        String name = typeName(1, centre, type, NO_SURFACE);
        return GRIB1_LAYERS.contains(type)
                ? new Level(name, octets >> Byte.SIZE, octets & 0xff)
                : new Level(name, octets, Double.NaN);
    }

    /** The values are in SI units, and NaN where they are missing. */
    static Level ofGrib2(int centre, int firstType, double first, int secondType, double second) {
        double value = Double.isNaN(first) ? 0 : inUsualUnits(firstType, first);
        if (firstType == ISOBARIC && secondType == NO_SURFACE) {
            return value > 0 && value < 1
                    ? new Level(PASCALS, first, Double.NaN)
                    : new Level(HECTOPASCALS, value, Double.NaN);
        }
        String name = typeName(2, centre, firstType, secondType);
        double bound = secondType == NO_SURFACE ? Double.NaN : inUsualUnits(secondType, second);
        return firstType == secondType && NUMBERED_BY_BOTTOM.contains(firstType) && bound >= 0
                ? new Level(name, bound, value)
                : new Level(name, value, bound);
    }

    static boolean isTypeName(String name) {
        return TYPES.containsValue(name);
    }

    private static double inUsualUnits(int type, double value) {
        return switch (type) {
            case ISOBARIC -> value / 100;
            case POTENTIAL_VORTICITY -> Degrees.tidy(value * 1e6);
            default -> value;
        };
    }

    private static String typeName(int edition, int centre, int first, int second) {
        for (int table : new int[] {0, centre}) {
            String key = edition + " " + table + " " + first + " ";
            String name = TYPES.getOrDefault(key + second, TYPES.get(key + "*"));
            if (name != null) {
                return name;
            }
        }
        return "level" + first + (second == NO_SURFACE ? "" : "_" + second);
    }

    /** Pressure levels are listed from the ground up, as in cfgrib. */
    static Comparator<Level> order(String type) {
        Comparator<Level> rising =
                Comparator.comparingDouble(Level::value).thenComparingDouble(Level::bound);
        return type.equals(HECTOPASCALS) || type.equals(PASCALS) ? rising.reversed() : rising;
    }

    static Attributes attributes(String type) {
        return switch (type) {
            case HECTOPASCALS -> vertical("air_pressure", "hPa", "down");
            case PASCALS -> vertical("air_pressure", "Pa", "down");
            case "heightAboveGround" -> vertical("height", "m", "up");
            case "heightAboveSea" -> vertical("altitude", "m", "up");
            case "depthBelowSea" -> vertical("depth", "m", "down");
            case "theta" -> vertical("air_potential_temperature", "K", "up");
            case "hybrid" -> vertical("model_level_number", "1", "down");
            default -> Attributes.NONE.with("long_name", "level of the type " + type);
        };
    }

    private static Attributes vertical(String standardName, String units, String positive) {
        return Coordinate.standard(standardName, units).with("positive", positive);
    }
}
