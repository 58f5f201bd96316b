package io.chunkwise.ndarray.row;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;
import org.apache.flink.types.variant.Variant;

/**
 * A row that views one cell of the run that the {@link ColumnReader}s decoded last. It is reused
 * for every row.
 */
final class CellRow implements RowData {

    private final ColumnReader[] columns;
    private RowKind kind = RowKind.INSERT;
    private int index;

    CellRow(ColumnReader[] columns) {
        this.columns = columns;
    }

    void moveTo(int indexInRun) {
        index = indexInRun;
    }

    @Override
    public int getArity() {
        return columns.length;
    }

    @Override
    public RowKind getRowKind() {
        return kind;
    }

    @Override
    public void setRowKind(RowKind kind) {
        this.kind = kind;
    }

    @Override
    public boolean isNullAt(int pos) {
        ColumnReader column = columns[pos];
        return column.values.nulls[index & column.indexMask];
    }

    @Override
    public long getLong(int pos) {
        ColumnReader column = columns[pos];
        return column.values.longs[index & column.indexMask];
    }

    @Override
    public double getDouble(int pos) {
        ColumnReader column = columns[pos];
        return column.values.doubles[index & column.indexMask];
    }

    private Object getObject(int pos) {
        ColumnReader column = columns[pos];
        return column.values.objects[index & column.indexMask];
    }

    @Override
    public boolean getBoolean(int pos) {
        return getLong(pos) != 0;
    }

    @Override
    public byte getByte(int pos) {
        return (byte) getLong(pos);
    }

    @Override
    public short getShort(int pos) {
        return (short) getLong(pos);
    }

    @Override
    public int getInt(int pos) {
        return (int) getLong(pos);
    }

    @Override
    public float getFloat(int pos) {
        return (float) getDouble(pos);
    }

    @Override
    public StringData getString(int pos) {
        return (StringData) getObject(pos);
    }

    @Override
    public DecimalData getDecimal(int pos, int precision, int scale) {
        return (DecimalData) getObject(pos);
    }

    @Override
    public TimestampData getTimestamp(int pos, int precision) {
        return (TimestampData) getObject(pos);
    }

    @Override
    public ArrayData getArray(int pos) {
        return (ArrayData) getObject(pos);
    }

    @Override
    public <T> RawValueData<T> getRawValue(int pos) {
        throw noSuchType();
    }

    @Override
    public byte[] getBinary(int pos) {
        throw noSuchType();
    }

    @Override
    public MapData getMap(int pos) {
        throw noSuchType();
    }

    @Override
    public RowData getRow(int pos, int numFields) {
        throw noSuchType();
    }

    @Override
    public Variant getVariant(int pos) {
        throw noSuchType();
    }

    private static UnsupportedOperationException noSuchType() {
        return new UnsupportedOperationException("No array column has this type.");
    }
}
