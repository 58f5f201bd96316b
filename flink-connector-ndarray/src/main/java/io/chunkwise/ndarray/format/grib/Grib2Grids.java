package io.chunkwise.ndarray.format.grib;

/** Reads GRIB 2's grid definition section. */
final class Grib2Grids {

    private static final int LAT_LON = 0;
    private static final int ROTATED = 1;
    private static final int MERCATOR = 10;
    private static final int POLAR_STEREOGRAPHIC = 20;
    private static final int LAMBERT = 30;
    private static final int GAUSSIAN = 40;

    private static final int SOUTH_POLE = 0x80;

    private final Section section;
    private final int template;
    private final Scanning scanning;

    Grib2Grids(Section section) throws MalformedMessageException {
        this.section = section;
        this.template = section.u16(13);
        this.scanning =
                new Scanning(
                        switch (template) {
                            case LAT_LON, ROTATED, GAUSSIAN -> section.u8(72);
                            case MERCATOR -> section.u8(60);
                            case POLAR_STEREOGRAPHIC, LAMBERT -> section.u8(65);
                            default -> 0;
                        });
    }

    Scanning scanning() {
        return scanning;
    }

    HorizontalGrid grid() throws MalformedMessageException {
        HorizontalGrid grid = gridOfTemplate();
        long stated = section.unsigned(7, 4);
        if (!(grid instanceof HorizontalGrid.Unsupported)
                && (grid.points() != stated || stated == 0)) {
            throw new MalformedMessageException(
                    "its grid has " + grid.points() + " points, but claims " + stated);
        }
        return grid;
    }

    private HorizontalGrid gridOfTemplate() throws MalformedMessageException {
        boolean reduced = section.u8(11) > 0;
        if (reduced && (template == LAT_LON || template == ROTATED)) {
            return new HorizontalGrid.Unsupported("a reduced latitude-longitude grid");
        }
        return switch (template) {
            case LAT_LON -> new LatLonGrid(latitudes(), longitudes(columns()));
            case GAUSSIAN -> gaussian(reduced);
            case ROTATED ->
                    RotatedGrid.of(
                            latitudes(),
                            longitudes(columns()),
                            angle(73),
                            angle(77),
                            section.ieeeFloat(81) != 0 && !section.isMissing(81, 4));
            case MERCATOR ->
                    section.unsigned(61, 4) != 0 && !section.isMissing(61, 4)
                            ? new HorizontalGrid.Unsupported("an oblique Mercator grid")
                            : layout(65)
                                    .toGrid(Projection.mercator(earth(), degrees(43), degrees(48)));
            case LAMBERT ->
                    layout(56)
                            .toGrid(
                                    Projection.lambert(
                                            earth(), degrees(52), degrees(66), degrees(70)));
            case POLAR_STEREOGRAPHIC ->
                    layout(56)
                            .toGrid(
                                    Projection.polarStereographic(
                                            earth(),
                                            degrees(52),
                                            degrees(48),
                                            (section.u8(64) & SOUTH_POLE) != 0));
            default -> new HorizontalGrid.Unsupported(name() + " (template 3." + template + ")");
        };
    }

    private String name() {
        return switch (template) {
            case 2, 3, 42, 43 -> "a stretched grid";
            case 12 -> "a transverse Mercator grid";
            case 31 -> "an Albers equal-area grid";
            case 41 -> "a rotated Gaussian grid";
            case 50, 51, 52, 53 -> "spherical harmonics";
            case 90 -> "a space view grid";
            case 100 -> "a triangular grid";
            case 101 -> "an unstructured grid";
            case 140 -> "a Lambert azimuthal equal-area grid";
            case 150 -> "a HEALPix grid";
            case 204 -> "a curvilinear grid";
            case 32768, 32769 -> "a rotated Arakawa grid";
            default -> "a grid of another kind";
        };
    }

    private HorizontalGrid gaussian(boolean reduced) throws MalformedMessageException {
        GaussianLatitudes rows =
                GaussianLatitudes.of(rows(), section.unsigned(68, 4), angle(47), angle(56));
        if (rows.count() == 0 || section.u8(11) > Integer.BYTES) {
            throw new MalformedMessageException("its Gaussian grid is invalid");
        }
        return reduced
                ? ReducedGaussianGrid.read(
                        section, 73, section.u8(11), rows, longitudes(2), scanning)
                : new LatLonGrid(rows, longitudes(columns()));
    }

    private long columns() throws MalformedMessageException {
        return section.unsigned(31, 4);
    }

    private long rows() throws MalformedMessageException {
        return section.unsigned(35, 4);
    }

    private Degrees latitudes() throws MalformedMessageException {
        return Degrees.Regular.latitudes(rows(), angle(47), angle(56), angle(68));
    }

    private Degrees.Regular longitudes(long count) throws MalformedMessageException {
        return Degrees.Regular.longitudes(count, angle(51), angle(60), scanning.westward());
    }

    /**
     * Reads a projected grid's layout. Its two steps start at the octet {@code steps}, and are
     * stored in millimetres.
     */
    private ProjectedGrid.Layout layout(int steps) throws MalformedMessageException {
        return new ProjectedGrid.Layout(
                columns(),
                rows(),
                degrees(39),
                degrees(43),
                Math.abs(section.signed(steps, 4)) / 1e3,
                Math.abs(section.signed(steps + 4, 4)) / 1e3,
                scanning);
    }

    /** Code table 3.2. */
    private Earth earth() throws MalformedMessageException {
        Earth earth =
                switch (section.u8(15)) {
                    case 0 -> Earth.GRIB1_SPHERE;
                    case 1 -> Earth.sphere(section.decimal(16));
                    case 2 -> Earth.IAU_1965;
                    case 3 -> Earth.of(1e3 * section.decimal(21), 1e3 * section.decimal(26));
                    case 4, 5, 10 -> Earth.of(6_378_137, 6_356_752.314);
                    case 6 -> Earth.sphere(6_371_229);
                    case 7 -> Earth.of(section.decimal(21), section.decimal(26));
                    case 8 -> Earth.sphere(6_371_200);
                    case 9 -> Earth.of(6_377_563.396, 6_356_256.909);
                    default -> Earth.sphere(Double.NaN);
                };
        if (!earth.isValid()) {
            throw new MalformedMessageException("its shape of the Earth is invalid");
        }
        return earth;
    }

    /** An angle of a latitude-longitude grid, which may state a unit of its own. */
    private double angle(int octet) throws MalformedMessageException {
        long basic = section.orMissing(39, 4);
        long subdivisions = section.orMissing(43, 4);
        return basic > 0 && subdivisions > 0
                ? (double) section.signed(octet, 4) * basic / subdivisions
                : degrees(octet);
    }

    private double degrees(int octet) throws MalformedMessageException {
        return section.signed(octet, 4) / 1e6;
    }
}
