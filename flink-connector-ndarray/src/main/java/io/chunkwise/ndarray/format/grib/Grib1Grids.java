package io.chunkwise.ndarray.format.grib;

/** Reads GRIB 1's grid description section. */
final class Grib1Grids {

    private static final int LAT_LON = 0;
    private static final int MERCATOR = 1;
    private static final int LAMBERT = 3;
    private static final int GAUSSIAN = 4;
    private static final int POLAR_STEREOGRAPHIC = 5;
    private static final int ROTATED = 10;

    private static final int OBLATE = 0x40;
    private static final int SOUTH_POLE = 0x80;

    /** The latitude at which the steps of a polar stereographic grid are true. */
    private static final double POLAR_TRUE_LATITUDE = 60;

    private final Section section;
    private final Scanning scanning;

    private Grib1Grids(Section section, Scanning scanning) {
        this.section = section;
        this.scanning = scanning;
    }

    static HorizontalGrid read(Section section, Scanning scanning)
            throws MalformedMessageException {
        HorizontalGrid grid = new Grib1Grids(section, scanning).grid();
        if (grid.points() == 0) {
            throw new MalformedMessageException("its grid has no points");
        }
        return grid;
    }

    private HorizontalGrid grid() throws MalformedMessageException {
        int type = section.u8(6);
        boolean reduced = section.isMissing(7, 2) || section.isMissing(9, 2);
        if (reduced && (type == LAT_LON || type == ROTATED)) {
            return new HorizontalGrid.Unsupported("a reduced latitude-longitude grid");
        }
        return switch (type) {
            case LAT_LON -> new LatLonGrid(latitudes(), longitudes(section.u16(7)));
            case GAUSSIAN -> gaussian(reduced);
            case ROTATED ->
                    RotatedGrid.of(
                            latitudes(),
                            longitudes(section.u16(7)),
                            degrees(33),
                            degrees(36),
                            section.ibmFloat(39) != 0);
            case MERCATOR ->
                    layout(29).toGrid(Projection.mercator(earth(), degrees(14), degrees(24)));
            case LAMBERT ->
                    layout(21)
                            .toGrid(
                                    Projection.lambert(
                                            earth(), degrees(18), degrees(29), degrees(32)));
            case POLAR_STEREOGRAPHIC ->
                    layout(21)
                            .toGrid(
                                    Projection.polarStereographic(
                                            earth(),
                                            degrees(18),
                                            POLAR_TRUE_LATITUDE,
                                            (section.u8(27) & SOUTH_POLE) != 0));
            default -> new HorizontalGrid.Unsupported(nameOf(type));
        };
    }

    private static String nameOf(int type) {
        return switch (type) {
            case 8 -> "an Albers equal-area grid";
            case 13 -> "an oblique Lambert grid";
            case 14 -> "a rotated Gaussian grid";
            case 20, 24, 30, 34 -> "a stretched grid";
            case 50, 60, 70, 80 -> "spherical harmonics";
            case 90 -> "a space view grid";
            default -> "the grid of type " + type;
        };
    }

    private HorizontalGrid gaussian(boolean reduced) throws MalformedMessageException {
        GaussianLatitudes rows =
                GaussianLatitudes.of(section.u16(9), section.u16(26), degrees(11), degrees(18));
        // The list of the rows' lengths follows the vertical coordinate's parameters.
        return reduced
                ? ReducedGaussianGrid.read(
                        section,
                        section.u8(5) + 4 * section.u8(4),
                        2,
                        rows,
                        longitudes(2),
                        scanning)
                : new LatLonGrid(rows, longitudes(section.u16(7)));
    }

    private Degrees latitudes() throws MalformedMessageException {
        return Degrees.Regular.latitudes(
                section.u16(9), degrees(11), degrees(18), section.u16(26) / 1e3);
    }

    private Degrees.Regular longitudes(int count) throws MalformedMessageException {
        return Degrees.Regular.longitudes(count, degrees(14), degrees(21), scanning.westward());
    }

    private ProjectedGrid.Layout layout(int steps) throws MalformedMessageException {
        return new ProjectedGrid.Layout(
                section.u16(7),
                section.u16(9),
                degrees(11),
                degrees(14),
                (double) Math.abs(section.signed(steps, 3)),
                (double) Math.abs(section.signed(steps + 3, 3)),
                scanning);
    }

    private Earth earth() throws MalformedMessageException {
        return (section.u8(17) & OBLATE) != 0 ? Earth.IAU_1965 : Earth.GRIB1_SPHERE;
    }

    private double degrees(int octet) throws MalformedMessageException {
        return section.signed(octet, 3) / 1e3;
    }
}
