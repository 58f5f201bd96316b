package io.chunkwise.index.sink;

import io.chunkwise.core.merge.FloatOrder;
import io.chunkwise.index.dataset.LanceLocation;
import io.chunkwise.index.row.ArrowTypes;

import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Writes a row's key as bytes that are equal exactly if the stored keys are. The bytes sort in
 * nearly a btree's order, so that the keys of one search lie in neighbouring pages.
 */
final class KeyEncoder {

    private final List<RowType.RowField> fields;
    private final List<RowData.FieldGetter> getters = new ArrayList<>();
    private final LanceLocation location;
    private final DataOutputSerializer out = new DataOutputSerializer(2 * Long.BYTES);

    KeyEncoder(LanceTarget target) {
        this.fields = target.keyType().getFields();
        this.location = target.location();
        for (RowType.RowField field : fields) {
            getters.add(
                    RowData.createFieldGetter(
                            field.getType().copy(true),
                            target.columns().getFieldIndex(field.getName())));
        }
    }

    /** The result is valid until the next call. */
    DataOutputSerializer encode(RowData row) throws IOException {
        out.clear();
        for (int i = 0; i < fields.size(); i++) {
            Object value = getters.get(i).getFieldOrNull(row);
            if (value == null) {
                throw new IOException(
                        String.format(
                                "Cannot write a row to %s: its key column '%s' is NULL.",
                                location, fields.get(i).getName()));
            }
            write(value, fields.get(i).getType());
        }
        return out;
    }

    int hash(RowData row) throws IOException {
        return ByteBuffer.wrap(encode(row).getSharedBuffer(), 0, out.length()).hashCode();
    }

    private void write(Object value, LogicalType type) throws IOException {
        if (value instanceof StringData text) {
            writeBytes(text.toBytes());
        } else if (value instanceof byte[] bytes) {
            writeBytes(bytes);
        } else if (value instanceof DecimalData decimal) {
            BigInteger unscaled = decimal.toBigDecimal().unscaledValue();
            writeSigned(unscaled.shiftRight(Long.SIZE).longValue());
            out.writeLong(unscaled.longValue());
        } else if (value instanceof TimestampData time) {
            // The column drops the digits below its unit.
            long perSecond = ArrowTypes.ticksPerSecond(ArrowTypes.unitOf(type));
            Instant instant = time.toInstant();
            writeSigned(instant.getEpochSecond());
            out.writeInt((int) (instant.getNano() * perSecond / Duration.ofSeconds(1).toNanos()));
        } else if (value instanceof Float || value instanceof Double) {
            writeSigned(FloatOrder.key(((Number) value).doubleValue()));
        } else if (value instanceof Boolean flag) {
            out.writeBoolean(flag);
        } else {
            writeSigned(((Number) value).longValue());
        }
    }

    private void writeSigned(long number) throws IOException {
        out.writeLong(number ^ Long.MIN_VALUE);
    }

    /** The length tells the columns apart, and comes last so that it does not decide the order. */
    private void writeBytes(byte[] bytes) throws IOException {
        out.write(bytes);
        out.writeInt(bytes.length);
    }
}
