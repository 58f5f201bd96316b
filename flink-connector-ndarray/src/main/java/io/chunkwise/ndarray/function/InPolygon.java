package io.chunkwise.ndarray.function;

import io.chunkwise.expression.plan.BatchFunction;
import io.chunkwise.expression.vector.Vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.functions.ScalarFunction;

import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Envelope;

import java.util.IdentityHashMap;
import java.util.function.Function;
import java.util.function.IntConsumer;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/** Whether a point lies in a polygon of WKT or GeoJSON, or on its edge. */
@Internal
public abstract class InPolygon extends ScalarFunction implements BatchFunction {
    private static final long serialVersionUID = 1L;
    static final double TURN = 360;

    private transient @Nullable ParsedPolygon last;

    private record ParsedPolygon(StringData text, Area area) {}

    abstract Area area(StringData text);

    abstract boolean covers(Area area, double x, double y);

    @SuppressWarnings("ReferenceEquality") // A literal is one object, and hashing it takes long.
    public @Nullable Boolean eval(
            @Nullable Double x,
            @Nullable Double y,
            @DataTypeHint(value = "STRING", bridgedTo = StringData.class)
                    @Nullable StringData polygon) {
        if (x == null || y == null || polygon == null) {
            return null;
        }
        ParsedPolygon parsed =
                last != null && last.text() == polygon
                        ? last
                        : new ParsedPolygon(polygon, area(polygon));
        last = parsed;
        return covers(parsed.area(), x, y);
    }

    @Override
    public IntConsumer onBatch(Vector[] arguments, Vector into) {
        // All cells that are tested against one polygon share the object that holds its text.
        IdentityHashMap<Object, Area> areas = new IdentityHashMap<>();
        Function<Object, Area> parse = text -> area((StringData) text);
        return cell -> {
            Area area = areas.computeIfAbsent(requireNonNull(arguments[2].objects[cell]), parse);
            into.longs[cell] =
                    covers(area, arguments[0].doubles[cell], arguments[1].doubles[cell]) ? 1 : 0;
        };
    }

    /** {@code IN_POLYGON_XY(x, y, polygon)}, for projected coordinates. */
    public static final class OnPlane extends InPolygon {
        private static final long serialVersionUID = 1L;

        @Override
        Area area(StringData text) {
            return Area.of(text);
        }

        @Override
        boolean covers(Area area, double x, double y) {
            return area.covers(x, y);
        }
    }

    /**
     * {@code IN_POLYGON(lon, lat, polygon)}, where the point and the polygon may use different
     * ranges of longitude.
     */
    public static final class OnGlobe extends InPolygon {
        private static final long serialVersionUID = 1L;

        /** Outlines that are drawn around the cells at a pole reach a little past it. */
        private static final Envelope DEGREES = new Envelope(-2 * TURN, 2 * TURN, -100, 100);

        @Override
        Area area(StringData text) {
            Area area = Area.of(text);
            checkArgument(
                    area.box().isNull() || DEGREES.covers(area.box()),
                    "IN_POLYGON takes degrees, with longitude first, but a polygon spans %s. For projected coordinates, use IN_POLYGON_XY.",
                    area.box());
            return area;
        }

        @Override
        boolean covers(Area area, double lon, double lat) {
            Envelope box = area.box();
            double turns = Math.ceil((box.getMinX() - lon) / TURN);
            // A polygon that reaches around the globe may hold the point at either of its ends.
            return area.covers(lon + turns * TURN, lat)
                    || area.covers(lon + (turns + 1) * TURN, lat);
        }
    }
}
