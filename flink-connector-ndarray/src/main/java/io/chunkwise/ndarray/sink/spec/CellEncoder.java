package io.chunkwise.ndarray.sink.spec;

import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.format.zarr.ZarrStore;
import io.chunkwise.ndarray.format.zarr.write.ArraySpec;
import io.chunkwise.ndarray.format.zarr.write.CellBuffer;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

import static java.util.Objects.requireNonNull;

/**
 * Stores one column's values. A value that would not read back as itself is an error. Not
 * thread-safe.
 */
@Internal
public final class CellEncoder {

    private static final int NANOS_PER_MILLI = 1_000_000;

    private final Path store;
    private final ArraySpec spec;
    private final ElementType element;
    private final int position;
    private final LogicalType valueType;
    private final LogicalTypeRoot root;
    private final int precision;
    private final int tickNanos;
    private final boolean hasFill;
    private final long fillBits;
    private final boolean nullArrays;
    private final ArrayData.ElementGetter elements;

    /** Lets an array's element take the path of a plain value. */
    private final GenericRowData oneElement = new GenericRowData(1);

    CellEncoder(Path store, ArraySpec spec, RowType rowType) {
        this.store = store;
        this.spec = spec;
        this.element = spec.type();
        this.position = rowType.getFieldIndex(spec.name());
        LogicalType type = rowType.getTypeAt(position);
        this.valueType = type instanceof ArrayType array ? array.getElementType() : type;
        this.root = valueType.getTypeRoot();
        boolean timestamp = valueType.is(LogicalTypeFamily.TIMESTAMP);
        this.precision =
                timestamp || root == LogicalTypeRoot.DECIMAL
                        ? LogicalTypeChecks.getPrecision(valueType)
                        : 0;
        this.tickNanos = timestamp ? ColumnEncodings.tickNanos(valueType) : 0;
        String fill = spec.fill();
        this.hasFill = fill != null;
        this.fillBits =
                fill == null || spec.isText()
                        ? 0
                        : switch (root) {
                            case FLOAT -> Float.floatToRawIntBits(Float.NaN);
                            case DOUBLE -> Double.doubleToRawLongBits(Double.NaN);
                            default -> new BigInteger(fill).longValue();
                        };
        this.nullArrays = spec.attributes().containsKey(ZarrStore.NULL_ARRAYS_ATTRIBUTE);
        this.elements = ArrayData.createElementGetter(valueType.copy(true));
    }

    public ArraySpec spec() {
        return spec;
    }

    /** Stores the column's value in a cell. */
    public void encode(RowData row, CellBuffer into, int cell) {
        if (spec.length() == 0) {
            encodeValue(row, position, into, cell);
        } else if (row.isNullAt(position)) {
            if (!nullArrays) {
                throw unfit("is NULL, but is declared NOT NULL");
            }
            into.fill(cell, cell + 1);
        } else {
            encodeArray(row.getArray(position), into, cell * spec.length());
        }
    }

    /** The stored bits of a key that is not text, sign-extended. */
    public long keyBits(RowData row) {
        requireKey(row);
        return bits(row, position);
    }

    public String keyText(RowData row) {
        requireKey(row);
        return row.getString(position).toString();
    }

    private void requireKey(RowData row) {
        if (row.isNullAt(position)) {
            throw unfit("is NULL, but a key must give every row a place in the grid");
        }
    }

    private void encodeValue(RowData row, int field, CellBuffer into, int index) {
        boolean missing = row.isNullAt(field);
        if (missing && !hasFill) {
            throw unfit("holds a NULL, but is declared NOT NULL");
        }
        if (spec.isText()) {
            String text = missing ? requireNonNull(spec.fill()) : row.getString(field).toString();
            if (!missing && text.equals(spec.fill())) {
                throw collision("'" + text + "'");
            }
            into.texts()[index] = text;
            return;
        }
        long bits = missing ? fillBits : bits(row, field);
        if (bits == fillBits && !missing && hasFill) {
            throw collision(requireNonNull(spec.fill()));
        }
        element.putLong(into.bytes(), index * spec.width(), bits);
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
        if (nulls == length && nullArrays) {
            throw unfit(
                    "holds an array of only NULLs, which would read back as a NULL array. Declare the column NOT NULL");
        }
        if (nulls == 0 && root == LogicalTypeRoot.FLOAT) {
            // Embeddings: worth a bulk copy.
            float[] floats = array.toFloatArray();
            for (float value : floats) {
                if (Float.isNaN(value)) {
                    throw notANumber();
                }
            }
            ByteBuffer.wrap(into.bytes())
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .asFloatBuffer()
                    .put(start, floats);
            return;
        }
        for (int i = 0; i < length; i++) {
            oneElement.setField(0, elements.getElementOrNull(array, i));
            encodeValue(oneElement, 0, into, start + i);
        }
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

    private long bits(RowData row, int field) {
        return switch (root) {
            case BOOLEAN -> row.getBoolean(field) ? 1 : 0;
            case TINYINT -> row.getByte(field);
            case SMALLINT -> row.getShort(field);
            case INTEGER, DATE -> row.getInt(field);
            case BIGINT -> row.getLong(field);
            case FLOAT -> floatBits(row.getFloat(field));
            case DOUBLE -> doubleBits(row.getDouble(field));
            case DECIMAL -> integerBits(row.getDecimal(field, precision, 0));
            default -> ticks(row.getTimestamp(field, precision));
        };
    }

    private int floatBits(float value) {
        if (Float.isNaN(value)) {
            throw notANumber();
        }
        return Float.floatToRawIntBits(value);
    }

    private long doubleBits(double value) {
        if (Double.isNaN(value)) {
            throw notANumber();
        }
        return Double.doubleToRawLongBits(value);
    }

    private long integerBits(DecimalData decimal) {
        BigInteger value = decimal.toBigDecimal().toBigInteger();
        boolean fits =
                spec.kind() == ElementType.Kind.UINT
                        ? value.signum() >= 0 && value.bitLength() <= Long.SIZE
                        : value.bitLength() < Long.SIZE;
        if (!fits) {
            throw unfit("holds " + value + ", which does not fit " + element);
        }
        return value.longValue();
    }

    private long ticks(TimestampData time) {
        long millis = time.getMillisecond();
        if (tickNanos >= NANOS_PER_MILLI) {
            return tickNanos == NANOS_PER_MILLI ? millis : Math.floorDiv(millis, 1000);
        }
        try {
            return Math.addExact(
                    Math.multiplyExact(millis, NANOS_PER_MILLI / tickNanos),
                    time.getNanoOfMillisecond() / tickNanos);
        } catch (ArithmeticException e) {
            throw unfit(
                    "holds "
                            + time
                            + ", but 64 bits of nanoseconds span only the years 1678 to 2261. Declare it as TIMESTAMP(6)");
        }
    }

    private UnfitValueException notANumber() {
        return unfit("holds NaN, which stands for NULL in the store. Write NULL instead");
    }

    private UnfitValueException collision(String value) {
        return unfit(
                "holds "
                        + value
                        + ", which is its fill value and would read back as NULL. Set 'fields."
                        + spec.name()
                        + ".fill-value' to a value that it never holds");
    }

    private UnfitValueException unfit(String problem) {
        return new UnfitValueException(
                store + ": the column '" + spec.name() + "' " + problem + ".");
    }
}
