package io.chunkwise.ndarray.function;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;

import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Envelope;

/** One side of a polygon's bounding box, which the planner compares with coordinates to prune. */
@Internal
public final class PolygonSide extends ScalarFunction {
    private static final long serialVersionUID = 1L;

    public static final int WEST = 0;
    public static final int EAST = 1;
    public static final int SOUTH = 2;
    public static final int NORTH = 3;

    /**
     * Widens the box to allow for the rounding error of adding 360 degrees to a longitude, which is
     * far smaller.
     */
    private static final double MARGIN = 1e-9;

    /**
     * @param onGlobe whether to shift the box by multiples of 360 degrees, so that its west side
     *     lies from -180 to 180
     */
    public @Nullable Double eval(
            @DataTypeHint(value = "STRING", bridgedTo = StringData.class)
                    @Nullable StringData polygon,
            Integer side,
            Boolean onGlobe) {
        if (polygon == null) {
            return null;
        }
        Envelope box =
                (onGlobe ? new InPolygon.OnGlobe() : new InPolygon.OnPlane()).area(polygon).box();
        double turn = onGlobe ? InPolygon.TURN * Math.rint(box.getMinX() / InPolygon.TURN) : 0;
        return switch (side) {
            case WEST -> box.getMinX() - turn - MARGIN;
            case EAST -> box.getMaxX() - turn + MARGIN;
            case SOUTH -> box.getMinY();
            default -> box.getMaxY();
        };
    }
}
