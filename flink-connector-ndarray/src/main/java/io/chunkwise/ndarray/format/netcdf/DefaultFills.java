package io.chunkwise.ndarray.format.netcdf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import java.util.List;

/** What the NetCDF library stores in cells that nobody wrote, if a variable names no fill value. */
final class DefaultFills {

    private static final double FLOAT = 9.9692099683868690e36;

    private DefaultFills() {}

    /** The default fill of an integer is a plausible value, so only that of a float is missing. */
    static List<Object> missingValues(ElementType type) {
        return type.kind() == ElementType.Kind.FLOAT && type.width() >= Float.BYTES
                ? List.of(FLOAT)
                : List.of();
    }

    /** The cell that pads a variable to the length of an unlimited dimension. */
    static Cells padding(ElementType type, Attributes attributes, int rank) {
        Object declared = attributes.get("_FillValue");
        String text = attributes.text("_FillValue");
        if (type.kind() == ElementType.Kind.TEXT) {
            return Cells.repeating(text, rank);
        }
        byte[] cell = new byte[type.width()];
        boolean isLong = type.width() == Long.BYTES;
        if (!type.isNumber()) {
            cell = type.encode(text);
        } else if (type.kind() == ElementType.Kind.FLOAT) {
            type.putDouble(
                    cell, 0, declared instanceof Number number ? number.doubleValue() : FLOAT);
        } else if (declared instanceof Number number) {
            type.putLong(cell, 0, number.longValue());
        } else if (type.kind() == ElementType.Kind.UINT) {
            type.putLong(cell, 0, isLong ? -2 : -1);
        } else {
            type.putLong(cell, 0, (-1L << (type.width() * Byte.SIZE - 1)) + (isLong ? 2 : 1));
        }
        return Cells.repeating(cell, rank);
    }
}
