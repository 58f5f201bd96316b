package io.chunkwise.ndarray.crs;

import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The map projections that can be translated, as CF, GeoTIFF and well-known text name them. */
enum ProjectionMethod {
    TRANSVERSE_MERCATOR(
            "transverse_mercator", 1, "Transverse_Mercator", Origin.NATURAL, 0, /* scaled= */ true),
    MERCATOR("mercator", 7, "Mercator_1SP", Origin.NATURAL, 0, /* scaled= */ true),
    MERCATOR_WITH_PARALLEL("mercator", 7, "Mercator_2SP", Origin.NATURAL, 1, /* scaled= */ false),
    LAMBERT_CONIC(
            "lambert_conformal_conic",
            8,
            "Lambert_Conformal_Conic_2SP",
            Origin.NATURAL,
            2,
            /* scaled= */ false),
    LAMBERT_CONIC_WITH_SCALE(
            "", 9, "Lambert_Conformal_Conic_1SP", Origin.NATURAL, 0, /* scaled= */ true),
    LAMBERT_AZIMUTHAL(
            "lambert_azimuthal_equal_area",
            10,
            "Lambert_Azimuthal_Equal_Area",
            Origin.CENTRE,
            0,
            /* scaled= */ false),
    ALBERS(
            "albers_conical_equal_area",
            11,
            "Albers_Conic_Equal_Area",
            Origin.CENTRE,
            2,
            /* scaled= */ false),
    AZIMUTHAL_EQUIDISTANT(
            "azimuthal_equidistant",
            12,
            "Azimuthal_Equidistant",
            Origin.CENTRE,
            0,
            /* scaled= */ false),
    STEREOGRAPHIC("stereographic", 14, "Stereographic", Origin.NATURAL, 0, /* scaled= */ true),
    POLAR_STEREOGRAPHIC(
            "polar_stereographic",
            15,
            "Polar_Stereographic",
            Origin.NATURAL,
            0,
            /* scaled= */ true),
    OBLIQUE_STEREOGRAPHIC("", 16, "Oblique_Stereographic", Origin.NATURAL, 0, /* scaled= */ true),
    EQUIRECTANGULAR("", 17, "Equirectangular", Origin.NATURAL, 1, /* scaled= */ false),
    ORTHOGRAPHIC("orthographic", 21, "Orthographic", Origin.NATURAL, 0, /* scaled= */ false),
    SINUSOIDAL("sinusoidal", 24, "Sinusoidal", Origin.CENTRE, 0, /* scaled= */ false),
    CYLINDRICAL_EQUAL_AREA(
            "lambert_cylindrical_equal_area",
            28,
            "Cylindrical_Equal_Area",
            Origin.NATURAL,
            1,
            /* scaled= */ false);

    /** What well-known text calls the latitude and the longitude of a projection's origin. */
    enum Origin {
        NATURAL("latitude_of_origin", "central_meridian"),
        CENTRE("latitude_of_center", "longitude_of_center");

        final String latitude;
        final String longitude;

        Origin(String latitude, String longitude) {
            this.latitude = latitude;
            this.longitude = longitude;
        }
    }

    private final String cfName;
    private final int geoTiffCode;
    final String wktName;
    final Origin origin;
    final int parallels;
    final boolean scaled;

    ProjectionMethod(
            String cfName,
            int geoTiffCode,
            String wktName,
            Origin origin,
            int parallels,
            boolean scaled) {
        this.cfName = cfName;
        this.geoTiffCode = geoTiffCode;
        this.wktName = wktName;
        this.origin = origin;
        this.parallels = parallels;
        this.scaled = scaled;
    }

    static Optional<ProjectionMethod> ofCf(String name, boolean hasParallel) {
        return find(method -> !name.isEmpty() && method.cfName.equals(name), hasParallel);
    }

    static Optional<ProjectionMethod> ofGeoTiff(int code, boolean hasParallel) {
        return find(method -> method.geoTiffCode == code, hasParallel);
    }

    private static Optional<ProjectionMethod> find(
            Predicate<ProjectionMethod> named, boolean hasParallel) {
        return Stream.of(values())
                .filter(named)
                .findFirst()
                .map(method -> method == MERCATOR && hasParallel ? MERCATOR_WITH_PARALLEL : method);
    }
}
