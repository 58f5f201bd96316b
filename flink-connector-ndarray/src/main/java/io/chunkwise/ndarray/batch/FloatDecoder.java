package io.chunkwise.ndarray.batch;

import io.chunkwise.expression.vector.Vector;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.cf.Values;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Decodes the layouts that hold most gridded data straight into a vector of doubles, in one pass.
 * All other columns go through a {@link ColumnReader}.
 */
abstract class FloatDecoder {
    private static final VarHandle FLOATS =
            MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle DOUBLES =
            MethodHandles.byteArrayViewVarHandle(double[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle SHORTS =
            MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);

    /**
     * A {@link LookupTable} pays only if the variable has several cells for each of the table's
     * entries.
     */
    private static final int CELLS_PER_TABLE_ENTRY = 8;

    /**
     * Returns null unless the column is a nullable float that takes a variable's values, with no
     * value to convert or refuse.
     */
    static @Nullable FloatDecoder of(Column column) {
        if (!(column.origin() instanceof Origin.Stored stored)
                || stored.field().role() == Field.Role.DIMENSION_COORDINATE
                || !column.type().isNullable()
                || !column.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)
                || (stored.field().kind() != ValueKind.FLOAT
                        && stored.field().kind() != ValueKind.INTEGER)) {
            return null;
        }
        Field field = stored.field();
        int width = field.type().width();
        boolean wide = column.type().is(LogicalTypeRoot.DOUBLE);
        if (width <= Short.BYTES) {
            boolean large =
                    Box.whole(column.dimensions()).size()
                            >= (long) CELLS_PER_TABLE_ENTRY << (Byte.SIZE * width);
            return large && (wide || !field.isPacked()) ? new LookupTable(field) : null;
        }
        double[] missing = field.missingFloats();
        if (field.type().kind() != ElementType.Kind.FLOAT
                || field.isPacked()
                || missing.length > 1) {
            return null;
        }
        double fill = missing.length == 0 ? Double.NaN : missing[0];
        return width == Float.BYTES ? new Float32(fill) : wide ? new Float64(fill) : null;
    }

    /** The stored value that means "missing". NaN always does too. */
    final double fill;

    /** The bytes of one stored cell. */
    final int width;

    private FloatDecoder(double fill, int width) {
        this.fill = fill;
        this.width = width;
    }

    /** Writes the values, and returns false only if it is sure that none is missing. */
    abstract boolean read(byte[] data, int position, int stride, double[] into, int at, int length);

    final void decode(byte[] data, int position, int stride, Vector into, int at, int length) {
        double[] values = into.doubles;
        if (read(data, position, stride, values, at, length)) {
            for (int i = at; i < at + length; i++) {
                if (Double.isNaN(values[i]) || values[i] == fill) {
                    into.writableFlags()[i] = Vector.NULL;
                }
            }
        }
    }

    private static final class Float32 extends FloatDecoder {
        Float32(double fill) {
            super(fill, Float.BYTES);
        }

        @Override
        boolean read(byte[] data, int position, int stride, double[] into, int at, int length) {
            if (stride != Float.BYTES) {
                for (int i = 0; i < length; i++) {
                    into[at + i] = (float) FLOATS.get(data, position + i * stride);
                }
                return true;
            }
            // A constant stride lets the JIT drop the bounds checks.
            float missing = (float) fill;
            boolean filled = !Float.isNaN(missing);
            boolean gaps = false;
            for (int i = 0; i < length; i++) {
                float value = (float) FLOATS.get(data, position + i * Float.BYTES);
                into[at + i] = value;
                if (Float.isNaN(value) || (filled && value == missing)) {
                    gaps = true;
                }
            }
            return gaps;
        }
    }

    private static final class Float64 extends FloatDecoder {
        Float64(double fill) {
            super(fill, Double.BYTES);
        }

        @Override
        boolean read(byte[] data, int position, int stride, double[] into, int at, int length) {
            for (int i = 0; i < length; i++) {
                into[at + i] = (double) DOUBLES.get(data, position + i * stride);
            }
            return true;
        }
    }

    /** Cells of one or two bytes, whose every possible value has been masked and unpacked once. */
    private static final class LookupTable extends FloatDecoder {

        private final double[] table;

        LookupTable(Field field) {
            super(Double.NaN, field.type().width());
            ElementType type = field.type();

            this.table = new double[1 << (Byte.SIZE * type.width())];
            byte[] all = new byte[table.length * type.width()];
            for (int i = 0; i < table.length; i++) {
                type.putLong(all, i * type.width(), i);
            }
            Values values = new Values(table.length);
            field.read(Cells.repeating(all, 1), 0, type.width(), table.length, values);
            Arrays.setAll(
                    table,
                    i ->
                            values.nulls[i]
                                    ? Double.NaN
                                    : field.kind() == ValueKind.FLOAT
                                            ? values.doubles[i]
                                            : (double) values.longs[i]);
        }

        @Override
        boolean read(byte[] data, int position, int stride, double[] into, int at, int length) {
            boolean bytes = width == 1;
            boolean gaps = false;
            for (int i = 0; i < length; i++) {
                int cell = position + i * stride;
                double value =
                        table[bytes ? data[cell] & 0xff : (short) SHORTS.get(data, cell) & 0xffff];
                into[at + i] = value;
                if (Double.isNaN(value)) {
                    gaps = true;
                }
            }
            return gaps;
        }
    }
}
