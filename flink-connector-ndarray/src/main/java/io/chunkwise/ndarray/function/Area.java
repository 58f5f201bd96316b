package io.chunkwise.ndarray.function;

import io.chunkwise.core.memory.LruCache;

import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.binary.BinaryStringData;

import org.jspecify.annotations.Nullable;
import org.locationtech.jts.algorithm.locate.IndexedPointInAreaLocator;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Envelope;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.Location;
import org.locationtech.jts.geom.util.PolygonExtracter;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKTReader;
import org.locationtech.jts.io.geojson.GeoJsonReader;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * The polygons of one WKT or GeoJSON text, indexed for point tests. Several threads may use one
 * instance.
 */
final class Area {
    private static final int MOST_KEPT = 4096;
    private static final int MOST_QUOTED = 60;

    /** An area that is asked about fewer points is not worth the memory of a mask. */
    private static final int POINTS_BEFORE_MASK = 4096;

    private static volatile SoftReference<LruCache<StringData, Area>> areasByText =
            new SoftReference<>(null);

    private final Envelope box = new Envelope();
    private final List<Part> parts = new ArrayList<>();
    private final AtomicInteger pointsAsked = new AtomicInteger();
    private volatile @Nullable AreaMask mask;

    /** Each polygon has its own index, since a shared index would take an overlap for a hole. */
    private record Part(Geometry polygon, Envelope box, IndexedPointInAreaLocator locator) {}

    private Area(String text) {
        Geometry geometry = parse(text);
        for (Object found : PolygonExtracter.getPolygons(geometry)) {
            Geometry polygon = (Geometry) found;
            parts.add(
                    new Part(
                            polygon,
                            polygon.getEnvelopeInternal(),
                            new IndexedPointInAreaLocator(polygon)));
            box.expandToInclude(polygon.getEnvelopeInternal());
        }
        checkArgument(
                !parts.isEmpty() || geometry.isEmpty(), "'%s' holds no polygon.", excerpt(text));
        checkArgument(
                Double.isFinite(box.getArea()),
                "'%s' has a coordinate that is not finite.",
                excerpt(text));
    }

    /** Parses each text once, while memory allows. */
    static Area of(StringData text) {
        LruCache<StringData, Area> cache = areasByText.get();
        if (cache == null) {
            cache = new LruCache<>(MOST_KEPT);
            areasByText = new SoftReference<>(cache);
        }
        try {
            // The text may be a view of bytes that its owner will overwrite.
            return cache.get(((BinaryStringData) text).copy(), () -> new Area(text.toString()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Geometry parse(String text) {
        try {
            return text.stripLeading().startsWith("{")
                    ? new GeoJsonReader().read(text)
                    : new WKTReader().read(text);
        } catch (ParseException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "'" + excerpt(text) + "' is no polygon in WKT or GeoJSON: " + e.getMessage());
        }
    }

    private static String excerpt(String text) {
        return text.length() > MOST_QUOTED ? text.substring(0, MOST_QUOTED) + "..." : text;
    }

    /** The bounding box of all the polygons, which the caller must not change. */
    Envelope box() {
        return box;
    }

    /** Whether a point lies inside or on an edge. */
    boolean covers(double x, double y) {
        if (!box.covers(x, y)) {
            return false;
        }
        AreaMask known = mask;
        if (known != null) {
            return known.covers(x, y);
        }
        if (pointsAsked.incrementAndGet() == POINTS_BEFORE_MASK) {
            mask = new AreaMask(box, parts.stream().map(Part::polygon).toList(), this::locate);
        }
        return locate(new Coordinate(x, y));
    }

    private boolean locate(Coordinate point) {
        for (Part part : parts) {
            if (part.box().covers(point) && part.locator().locate(point) != Location.EXTERIOR) {
                return true;
            }
        }
        return false;
    }
}
