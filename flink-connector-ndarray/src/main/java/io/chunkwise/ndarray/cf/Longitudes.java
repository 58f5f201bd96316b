package io.chunkwise.ndarray.cf;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.DerivedChunks;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.annotation.Internal;

import com.fasterxml.jackson.core.io.NumberOutput;

import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Gives a dataset's longitudes in one convention. The cells stay where they are, so the axis may
 * jump; filters prune an unsorted axis as well as a sorted one.
 */
@Internal
public final class Longitudes {

    private static final int TURN = 360;
    private static final Pattern UNITS = Pattern.compile("(?i)degrees?[_ ]?e(ast)?");
    private static final Pattern NAME = Pattern.compile("(?i)lon|longitude");
    private static final Set<String> ENCODING =
            Set.of("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned");

    private Longitudes() {}

    /** Whether CF's attributes, its name or the image's CRS say that a field is a longitude. */
    public static boolean isLongitude(Field field, Dataset dataset) {
        Attributes attributes = field.variable().attributes();
        boolean named =
                NAME.matcher(field.name()).matches()
                        || (field.name().equals("x")
                                && dataset.attributes().text(Dataset.CRS).equals("EPSG:4326"));
        return (field.kind() == ValueKind.FLOAT || field.kind() == ValueKind.INTEGER)
                && field.role() != Field.Role.BOUNDS
                && !attributes.text("units").startsWith("rad")
                && (named
                        || UNITS.matcher(attributes.text("units")).matches()
                        || attributes.text("standard_name").equals("longitude"));
    }

    /**
     * The bounds of cells stay as they are stored, since a cell may lie across the meridian at
     * which the range wraps around.
     */
    public static Dataset inRange(Storage storage, Dataset dataset, LongitudeRange range) {
        if (range == LongitudeRange.STORED) {
            return dataset;
        }
        int west = range == LongitudeRange.SIGNED ? -TURN / 2 : 0;
        return dataset.withVariables(
                Fields.of(dataset).stream()
                        .map(
                                field ->
                                        isLongitude(field, dataset)
                                                        && field.refusal(dataset.path()).isEmpty()
                                                ? wrapped(storage, dataset, field, west)
                                                : field.variable())
                        .toList());
    }

    private static Variable wrapped(Storage storage, Dataset dataset, Field field, int west) {
        ElementType type =
                field.kind() == ValueKind.INTEGER
                        ? new ElementType(
                                ElementType.Kind.INT, Math.max(Integer.BYTES, field.type().width()))
                        : field.isPacked()
                                ? new ElementType(ElementType.Kind.FLOAT, Double.BYTES)
                                : field.type();
        Map<String, Object> attributes =
                new LinkedHashMap<>(field.variable().attributes().values());
        attributes.keySet().removeAll(ENCODING);
        return new Variable(
                field.name(),
                field.dimensions(),
                type,
                new Attributes(attributes),
                field.kind() == ValueKind.INTEGER ? List.of(Integer.MIN_VALUE) : List.of(),
                new WrappedChunks(storage, dataset, field, type, west));
    }

    private static final class WrappedChunks extends DerivedChunks {

        private final Field field;
        private final ElementType type;
        private final int west;

        WrappedChunks(Storage storage, Dataset dataset, Field field, ElementType type, int west) {
            super(storage, dataset.path(), field.variable(), type);
            this.field = field;
            this.type = type;
            this.west = west;
        }

        @Override
        public int[] chunkShape() {
            return field.variable().chunks().chunkShape();
        }

        @Override
        protected Box sourceBox(long[] position) {
            return Box.whole(field.dimensions()).within(position, chunkShape());
        }

        @Override
        protected void derive(long[] position, Region from, Cells into) {
            Box box = sourceBox(position);
            Values value = new Values(1);
            for (long ordinal = 0, count = box.size(); ordinal < count; ordinal++) {
                long[] index = box.get(ordinal);
                long source = from.base();
                long target = 0;
                for (int axis = 0; axis < index.length; axis++) {
                    source += index[axis] * from.cells().stride(axis);
                    target += (index[axis] - box.axis(axis).first()) * into.stride(axis);
                }
                field.read(from.cells(), (int) source, 0, 1, value);
                if (field.kind() == ValueKind.INTEGER) {
                    type.putLong(
                            into.bytes(),
                            (int) target,
                            value.nulls[0]
                                    ? Integer.MIN_VALUE
                                    : west + Math.floorMod(value.longs[0] - west, TURN));
                } else {
                    type.putDouble(
                            into.bytes(),
                            (int) target,
                            value.nulls[0] ? Double.NaN : wrap(value.doubles[0]));
                }
            }
        }

        private double wrap(double degrees) {
            double shift = TURN * Math.floor((degrees - west) / TURN);
            if (shift == 0 || !Double.isFinite(shift)) {
                return degrees;
            }
            double wrapped = degrees - shift;
            if (field.dimensions().size() <= 1) {
                // In decimal, so that 359.9 becomes the -0.1 that a filter asks for.
                String digits =
                        type.width() == Double.BYTES
                                ? NumberOutput.toString(degrees, true)
                                : NumberOutput.toString((float) degrees, true);
                wrapped = new BigDecimal(digits).subtract(BigDecimal.valueOf(shift)).doubleValue();
            }
            // A value just west of the range can round to the eastern end, which the range
            // excludes.
            return type.round(wrapped) < west + TURN ? wrapped : west;
        }
    }
}
