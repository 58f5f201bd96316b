package io.chunkwise.ndarray.format.netcdf;

import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.DefaultFill;
import io.chunkwise.ndarray.model.ElementType;

import java.util.List;

/** What the NetCDF library stores in cells that nobody wrote, if a variable names no fill value. */
final class DefaultFills {

    private static final double FLOAT = 9.9692099683868690e36;

    private DefaultFills() {}

    /**
     * The default fill, if it means "missing" for this type. That of a byte is an ordinary value,
     * as it is to NetCDF's own tools.
     */
    static List<Object> missingValues(ElementType type, Attributes attributes) {
        if (type.kind() == ElementType.Kind.FLOAT) {
            return type.width() >= Float.BYTES ? List.of(FLOAT) : List.of();
        }
        return type.isNumber() && type.width() > 1 && attributes.get("_FillValue") == null
                ? List.of(new DefaultFill(integer(type)))
                : List.of();
    }

    /** The default fill of an integer type, as {@link ElementType#longAt} reads it. */
    private static long integer(ElementType type) {
        int bits = type.width() * Byte.SIZE;
        int further = bits == Long.SIZE ? 1 : 0;
        return type.kind() == ElementType.Kind.UINT
                ? (-1L >>> (Long.SIZE - bits)) - further
                : (-1L << (bits - 1)) + 1 + further;
    }

    /** The cell that pads a variable to the length of an unlimited dimension. */
    static Cells padding(ElementType type, Attributes attributes, int rank) {
        Object declared = attributes.get("_FillValue");
        String text = attributes.text("_FillValue");
        if (type.kind() == ElementType.Kind.TEXT) {
            return Cells.repeating(text, rank);
        }
        byte[] cell = new byte[type.width()];
        if (!type.isNumber()) {
            cell = type.encode(text);
        } else if (type.kind() == ElementType.Kind.FLOAT) {
            type.putDouble(
                    cell, 0, declared instanceof Number number ? number.doubleValue() : FLOAT);
        } else {
            type.putLong(
                    cell,
                    0,
                    declared instanceof Number number ? number.longValue() : integer(type));
        }
        return Cells.repeating(cell, rank);
    }
}
