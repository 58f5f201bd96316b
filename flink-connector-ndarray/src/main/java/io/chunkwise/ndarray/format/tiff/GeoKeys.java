package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.ndarray.format.file.MetadataAllowance;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The GeoTIFF keys, which name the coordinate reference system. */
final class GeoKeys {

    private static final int MODEL_TYPE = 1024;
    private static final int RASTER_TYPE = 1025;
    private static final int GEOGRAPHIC_CRS = 2048;
    private static final int PROJECTED_CRS = 3072;
    private static final int PROJECTION = 3074;
    private static final int PROJECTION_METHOD = 3075;
    private static final Set<Integer> CITATIONS = Set.of(1026, 2049, 3073, 4097);
    private static final String GEOGRAPHIC_MODEL = "2";
    private static final String PIXEL_IS_POINT = "2";
    private static final String USER_DEFINED = "32767";
    private static final int SHORTS_IN_KEY = 4;

    private final Map<Integer, String> keys = new TreeMap<>();

    GeoKeys(TiffDirectory directory) throws IOException {
        TiffTag tag = TiffTag.GEO_KEY_DIRECTORY;
        MetadataAllowance allowance = new MetadataAllowance(directory.file());
        String texts = directory.text(TiffTag.GEO_ASCII_PARAMS);
        long count = directory.count(tag) == 0 ? 0 : directory.integerAt(tag, 3) & 0xffff;
        for (long at = SHORTS_IN_KEY; at <= count * SHORTS_IN_KEY; at += SHORTS_IN_KEY) {
            long location = directory.integerAt(tag, at + 1);
            int length = (int) directory.integerAt(tag, at + 2) & 0xffff;
            int value = (int) directory.integerAt(tag, at + 3) & 0xffff;
            allowance.spend((long) length * Double.BYTES);
            StringJoiner text = new StringJoiner(",");
            if (location == TiffTag.GEO_ASCII_PARAMS.code) {
                text.add(
                        texts.substring(
                                        Math.min(value, texts.length()),
                                        Math.min(value + length, texts.length()))
                                .replaceFirst("\\|$", ""));
            } else if (location == TiffTag.GEO_DOUBLE_PARAMS.code) {
                for (int i = 0; i < length; i++) {
                    text.add(
                            Double.toString(
                                    directory.doubleAt(
                                            TiffTag.GEO_DOUBLE_PARAMS, (long) value + i)));
                }
            } else {
                text.add(Integer.toString(value));
            }
            keys.put((int) directory.integerAt(tag, at), text.toString());
        }
    }

    /** Whether the transform gives a pixel's centre rather than its corner. */
    boolean pixelIsPoint() {
        return PIXEL_IS_POINT.equals(keys.get(RASTER_TYPE));
    }

    /** An EPSG code if there is one, else the keys that define the system; empty if none do. */
    String crs() {
        boolean geographic =
                GEOGRAPHIC_MODEL.equals(keys.get(MODEL_TYPE))
                        || (!keys.containsKey(MODEL_TYPE) && !keys.containsKey(PROJECTED_CRS));
        String code = keys.getOrDefault(geographic ? GEOGRAPHIC_CRS : PROJECTED_CRS, "0");
        if (!code.equals("0") && !code.equals(USER_DEFINED)) {
            return "EPSG:" + code;
        }
        // Citations are only names, unless nothing else says what the projection is.
        boolean defined =
                geographic || keys.containsKey(PROJECTION) || keys.containsKey(PROJECTION_METHOD);
        String definition =
                keys.entrySet().stream()
                        .filter(
                                key ->
                                        key.getKey() != RASTER_TYPE
                                                && !(defined && CITATIONS.contains(key.getKey())))
                        .map(key -> key.getKey() + "=" + key.getValue())
                        .collect(Collectors.joining(" "));
        return definition.isEmpty() ? "" : "GeoKeys " + definition;
    }
}
