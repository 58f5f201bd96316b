package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.expression.vector.Vector;
import io.chunkwise.expression.vector.VectorRow;
import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import org.jspecify.annotations.Nullable;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

import static java.util.Objects.requireNonNull;

/**
 * Stores one column's values. NaN is stored as missing, as NULL is. Any other value that would read
 * back as NULL, or that the stored type has no room for, is an error. Not thread-safe.
 */
@Internal
public final class CellEncoder {

    private static final VarHandle FLOATS =
            MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle DOUBLES =
            MethodHandles.byteArrayViewVarHandle(double[].class, ByteOrder.LITTLE_ENDIAN);

    private final Path store;
    private final ArraySpec spec;
    private final ElementType element;
    private final int position;

    /** Null if the variable holds strings. */
    private final @Nullable NumberEncoder numbers;

    private final @Nullable String fill;
    private final long fillBits;

    // Floats and doubles, by far the commonest columns, are stored without converting.
    private final boolean copiesFloats;
    private final boolean copiesDoubles;

    private final ArrayData.ElementGetter elements;

    /** Lets an array's element take the path of a plain value. */
    private final GenericRowData oneElement = new GenericRowData(1);

    CellEncoder(Path store, ArraySpec spec, RowType rowType) {
        this.store = store;
        this.spec = spec;
        this.element = spec.type();
        this.position = rowType.getFieldIndex(spec.name());
        LogicalType valueType = ColumnEncodings.valueType(rowType.getTypeAt(position));
        this.numbers = spec.holdsStrings() ? null : new NumberEncoder(spec, valueType, this::unfit);
        this.fill = spec.fill();
        this.fillBits = fill == null || numbers == null ? 0 : spec.bitsAt(spec.element(fill), 0);
        boolean copies = numbers != null && numbers.keepsBits();
        this.copiesFloats = copies && spec.width() == Float.BYTES;
        this.copiesDoubles = copies && spec.width() == Double.BYTES;
        this.elements = ArrayData.createElementGetter(valueType.copy(true));
    }

    public ArraySpec spec() {
        return spec;
    }

    /** Stores the column's value in a cell of a newly allocated buffer. */
    public void encode(RowData row, CellBuffer into, int cell) {
        if (spec.length() == 0) {
            encodeValue(row, position, into, cell);
        } else if (!row.isNullAt(position)) {
            encodeArray(row.getArray(position), into, cell * spec.length());
        } else if (spec.values().nullArrays()) {
            into.fill(cell, cell + 1);
        } else {
            throw unfit("holds a NULL array, but was not created as a nullable column");
        }
    }

    /** Stores a batch of plain values in a newly allocated buffer, from a cell on. */
    public void encodeAll(Vector values, CellBuffer into, int first) {
        byte[] bytes = into.bytes().array();
        double[] numbers = values.doubles;
        int count = values.size;
        if (fill == null || !(copiesFloats || copiesDoubles)) {
            VectorRow row = new VectorRow(new Vector[] {values});
            for (int i = 0; i < count; i++) {
                encodeValue(row.at(i), 0, into, first + i);
            }
            return;
        }
        if (copiesFloats) {
            for (int i = 0; i < count; i++) {
                FLOATS.set(bytes, (first + i) * Float.BYTES, (float) numbers[i]);
            }
        } else {
            into.bytes().buffer().asDoubleBuffer().put(first, numbers, 0, count);
        }
        for (int i = 0; values.flagged && i < count; i++) {
            if (values.flags[i] != 0) {
                element.putLong(bytes, (first + i) * element.width(), fillBits);
            }
        }
    }

    /** The stored bits of a key that is no string, as {@link ArraySpec#bitsAt} reads them. */
    public long keyBits(RowData row) {
        requireKey(row);
        return requireNonNull(numbers).bits(row, position);
    }

    public String keyText(RowData row) {
        requireKey(row);
        return text(row, position);
    }

    /** The error text for a value that equals the variable's fill value. */
    static String collision(ArraySpec spec, String value) {
        return "holds "
                + value
                + ", which is its fill value and would read back as NULL. Set 'fields."
                + spec.name()
                + ".fill-value', in a new store, to a value that it never holds";
    }

    private void requireKey(RowData row) {
        if (row.isNullAt(position)) {
            throw unfit("is NULL, but a key must give every row a place in the grid");
        }
    }

    private void encodeValue(RowData row, int field, CellBuffer into, int index) {
        boolean missing = row.isNullAt(field);
        if (copiesFloats && !missing) {
            FLOATS.set(
                    into.bytes().array(), index * Float.BYTES, requireNumber(row.getFloat(field)));
        } else if (copiesDoubles && !missing) {
            double value = row.getDouble(field);
            requireNumber((float) value);
            DOUBLES.set(into.bytes().array(), index * Double.BYTES, value);
        } else {
            boolean notANumber =
                    !missing && fill != null && numbers != null && numbers.isNaN(row, field);
            convertValue(row, field, missing || notANumber, into, index);
        }
    }

    private float requireNumber(float value) {
        if (fill == null && Float.isNaN(value)) {
            throw requireNonNull(numbers).notANumber();
        }
        return value;
    }

    private void convertValue(RowData row, int field, boolean missing, CellBuffer into, int index) {
        if (missing && fill == null) {
            throw unfit("holds a NULL, but is declared NOT NULL or has no fill value in the store");
        }
        if (numbers == null) {
            into.putString(index, missing ? requireNonNull(fill) : text(row, field));
        } else {
            element.putLong(
                    into.bytes().array(),
                    index * element.width(),
                    missing ? fillBits : numbers.bits(row, field));
        }
    }

    private String text(RowData row, int field) {
        String text = row.getString(field).toString();
        if (spec.values().missing().contains(text)) {
            throw unfit(collision(spec, "'" + text + "'"));
        }
        if (!spec.isText() && !element.stringAt(element.encode(text), 0).equals(text)) {
            throw unfit("holds '" + text + "', which does not fit " + element);
        }
        return text;
    }

    private void encodeArray(ArrayData array, CellBuffer into, int start) {
        int length = spec.length();
        if (array.size() != length) {
            throw unfit(
                    "holds an array of "
                            + array.size()
                            + " elements, but its declared length is "
                            + length);
        }
        int nulls = countNulls(array);
        if (nulls == length && spec.values().nullArrays()) {
            throw unfit(
                    "holds an array of only NULLs, which would read back as a NULL array. Declare the column NOT NULL");
        }
        if (nulls == 0 && copiesFloats) {
            // Arrays of floats, such as embeddings, are common enough to be worth a bulk copy.
            float[] floats = array.toFloatArray();
            if (fill == null) {
                requireNumber(greatest(floats));
            }
            into.bytes().buffer().asFloatBuffer().put(start, floats);
            return;
        }
        for (int i = 0; i < length; i++) {
            oneElement.setField(0, elements.getElementOrNull(array, i));
            encodeValue(oneElement, 0, into, start + i);
        }
    }

    /**
     * A quick way to find a NaN: the JIT vectorises a maximum, and the maximum is NaN if any
     * element is.
     */
    private static float greatest(float[] floats) {
        float most = Float.NEGATIVE_INFINITY;
        for (float value : floats) {
            most = Math.max(most, value);
        }
        return most;
    }

    private static int countNulls(ArrayData array) {
        if ((array instanceof BinaryArrayData binary && !binary.anyNull())
                || (array instanceof GenericArrayData generic && generic.isPrimitiveArray())) {
            return 0;
        }
        int nulls = 0;
        for (int i = 0; i < array.size(); i++) {
            nulls += array.isNullAt(i) ? 1 : 0;
        }
        return nulls;
    }

    private UnfitValueException unfit(String problem) {
        return new UnfitValueException(
                store + ": the column '" + spec.name() + "' " + problem + ".");
    }
}
