package io.chunkwise.ndarray.function;

import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Envelope;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.util.LinearComponentExtracter;

import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;

/**
 * Tiles over an area's bounding box, which remember whether they lie inside. A tile that no edge
 * touches has one answer for all its points, so that is worked out once, and serves every time step
 * of any grid. Threads that race to work it out write the same byte.
 */
final class AreaMask {
    private static final int SIDE = 512;

    // A tile is 0 until it is known to be one of these.
    private static final byte INSIDE = 1;
    private static final byte OUTSIDE = 2;
    private static final byte ON_EDGE = 3;

    private final Envelope box;
    private final double columnsPerUnit;
    private final double rowsPerUnit;
    private final Predicate<Coordinate> exactTest;
    private final byte[] tiles = new byte[SIDE * SIDE];

    AreaMask(Envelope box, List<Geometry> polygons, Predicate<Coordinate> exactTest) {
        this.box = box;
        this.columnsPerUnit = SIDE / box.getWidth();
        this.rowsPerUnit = SIDE / box.getHeight();
        this.exactTest = exactTest;
        for (Geometry polygon : polygons) {
            for (Object ring : LinearComponentExtracter.getLines(polygon)) {
                Coordinate[] corners = ((Geometry) ring).getCoordinates();
                for (int i = 1; i < corners.length; i++) {
                    markEdge(corners[i - 1], corners[i]);
                }
            }
        }
    }

    /**
     * Walks an edge in steps of at most one tile, and marks the tiles around each step, so that no
     * tile on the edge is missed.
     */
    private void markEdge(Coordinate from, Coordinate to) {
        int steps =
                1
                        + Math.max(
                                Math.abs(column(to.x) - column(from.x)),
                                Math.abs(row(to.y) - row(from.y)));
        for (int step = 0; step <= steps; step++) {
            int column = column(from.x + (to.x - from.x) * step / steps);
            int row = row(from.y + (to.y - from.y) * step / steps);
            for (int near = Math.max(0, row - 1); near < Math.min(SIDE, row + 2); near++) {
                Arrays.fill(
                        tiles,
                        near * SIDE + Math.max(0, column - 1),
                        near * SIDE + Math.min(SIDE, column + 2),
                        ON_EDGE);
            }
        }
    }

    /** The point must lie in the box. */
    boolean covers(double x, double y) {
        int tile = row(y) * SIDE + column(x);
        byte known = tiles[tile];
        if (known == INSIDE || known == OUTSIDE) {
            return known == INSIDE;
        }
        boolean inside = exactTest.test(new Coordinate(x, y));
        if (known != ON_EDGE) {
            tiles[tile] = inside ? INSIDE : OUTSIDE;
        }
        return inside;
    }

    private int column(double x) {
        return Math.min(SIDE - 1, (int) ((x - box.getMinX()) * columnsPerUnit));
    }

    private int row(double y) {
        return Math.min(SIDE - 1, (int) ((y - box.getMinY()) * rowsPerUnit));
    }
}
