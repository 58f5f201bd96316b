package io.chunkwise.index.row;

import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.binary.BinaryArrayData;
import org.apache.flink.table.types.logical.LogicalType;

import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.util.Float16;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

import java.io.IOException;
import java.math.BigInteger;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.function.ToLongFunction;

/** The builders of scalar columns, and the choice of a builder for any column. */
final class ColumnBuilders {

    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final long MILLIS_PER_SECOND = 1_000;

    private ColumnBuilders() {}

    static boolean supports(ArrowType type) {
        return switch (type.getTypeID()) {
            case Decimal -> ((ArrowType.Decimal) type).getBitWidth() == 2 * Long.SIZE;
            case Date -> ((ArrowType.Date) type).getUnit() == DateUnit.DAY;
            case Null -> false;
            default -> true;
        };
    }

    /**
     * @param nullRows whether the file format can store a NULL in a ROW column
     */
    static ColumnBuilder of(String name, Field field, LogicalType declared, boolean nullRows) {
        ArrowType type = field.getType();
        boolean nullable = field.isNullable();
        return switch (type.getTypeID()) {
            case Bool -> new Booleans(name, nullable);
            case Int -> {
                int bits = ((ArrowType.Int) type).getBitWidth();
                yield ((ArrowType.Int) type).getIsSigned()
                        ? integers(name, nullable, bits / Byte.SIZE)
                        : new Numbers(
                                name,
                                nullable,
                                bits / Byte.SIZE,
                                /* sameBitsInFlink= */ false,
                                value -> unsigned(value, bits));
            }
            case Date -> integers(name, nullable, Integer.BYTES);
            case Duration -> integers(name, nullable, Long.BYTES);
            case FloatingPoint ->
                    switch (((ArrowType.FloatingPoint) type).getPrecision()) {
                        case HALF ->
                                new Numbers(
                                        name,
                                        nullable,
                                        Short.BYTES,
                                        /* sameBitsInFlink= */ false,
                                        value -> half((Float) value));
                        case SINGLE ->
                                new Numbers(
                                        name,
                                        nullable,
                                        Float.BYTES,
                                        /* sameBitsInFlink= */ true,
                                        value -> Float.floatToRawIntBits((Float) value));
                        case DOUBLE ->
                                new Numbers(
                                        name,
                                        nullable,
                                        Double.BYTES,
                                        /* sameBitsInFlink= */ true,
                                        value -> Double.doubleToRawLongBits((Double) value));
                    };
            case Time -> {
                ArrowType.Time time = (ArrowType.Time) type;
                long ticks = ArrowTypes.ticksPerSecond(time.getUnit());
                yield new Numbers(
                        name,
                        nullable,
                        time.getBitWidth() / Byte.SIZE,
                        /* sameBitsInFlink= */ false,
                        value -> (Integer) value * ticks / MILLIS_PER_SECOND);
            }
            case Timestamp -> {
                long ticks = ArrowTypes.ticksPerSecond(((ArrowType.Timestamp) type).getUnit());
                yield new Numbers(
                        name,
                        nullable,
                        Long.BYTES,
                        /* sameBitsInFlink= */ false,
                        value -> ticksOf((TimestampData) value, ticks));
            }
            case Decimal -> new Decimals(name, nullable);
            case Utf8, Binary -> new Strings(name, nullable, Integer.BYTES);
            case LargeUtf8, LargeBinary ->
                    ArrowTypes.isJson(field)
                            ? new Json(name, nullable)
                            : new Strings(name, nullable, Long.BYTES);
            case FixedSizeBinary ->
                    new FixedBytes(
                            name, nullable, ((ArrowType.FixedSizeBinary) type).getByteWidth());
            default -> NestedBuilders.of(name, field, declared, nullRows);
        };
    }

    private static Numbers integers(String name, boolean nullable, int width) {
        return new Numbers(
                name,
                nullable,
                width,
                /* sameBitsInFlink= */ true,
                value -> ((Number) value).longValue());
    }

    /**
     * The bits of an unsigned integer. Flink holds it in a signed type of twice the width, or for
     * 64 bits in a DECIMAL.
     */
    private static long unsigned(Object value, int bits) {
        if (value instanceof DecimalData decimal) {
            BigInteger number = decimal.toBigDecimal().toBigInteger();
            if (number.signum() >= 0 && number.bitLength() <= bits) {
                return number.longValue();
            }
        } else if (((Number) value).longValue() >>> bits == 0) {
            return ((Number) value).longValue();
        }
        throw new ArithmeticException("not an unsigned integer of " + bits + " bits");
    }

    private static long half(float value) {
        short rounded = Float16.toFloat16(value);
        if (Float.isFinite(value) && Float.isInfinite(Float16.toFloat(rounded))) {
            throw new ArithmeticException("too large for a float16");
        }
        return rounded;
    }

    private static long ticksOf(TimestampData time, long perSecond) {
        if (perSecond < MILLIS_PER_SECOND) {
            return Math.floorDiv(time.getMillisecond(), MILLIS_PER_SECOND);
        }
        long perMilli = perSecond / MILLIS_PER_SECOND;
        return Math.addExact(
                Math.multiplyExact(time.getMillisecond(), perMilli),
                time.getNanoOfMillisecond() * perMilli / NANOS_PER_MILLI);
    }

    private abstract static class FixedWidth extends ColumnBuilder {
        final NativeBuffer data = new NativeBuffer();
        final int width;

        FixedWidth(String name, boolean nullable, int width) {
            super(name, nullable);
            this.width = width;
        }

        @Override
        final void appendPlaceholder() {
            data.putZeros(width);
        }

        @Override
        final void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            buffers.add(data.finish());
        }
    }

    private static final class Numbers extends FixedWidth {
        private final boolean sameBitsInFlink;
        private final ToLongFunction<Object> bits;

        Numbers(
                String name,
                boolean nullable,
                int width,
                boolean sameBitsInFlink,
                ToLongFunction<Object> bits) {
            super(name, nullable, width);
            this.sameBitsInFlink = sameBitsInFlink;
            this.bits = bits;
        }

        @Override
        void appendValue(Object value) throws IOException {
            try {
                data.putInteger(bits.applyAsLong(value), width);
            } catch (ArithmeticException e) {
                throw new IOException(
                        "The column '" + name + "' cannot store " + value + ": it is out of range.",
                        e);
            }
        }

        @Override
        boolean appendInBulk(ArrayData elements) {
            if (!sameBitsInFlink) {
                return false;
            }
            if (elements instanceof BinaryArrayData array
                    && isOneHeapArray(array)
                    && !array.anyNull()) {
                int start =
                        array.getOffset() + BinaryArrayData.calculateHeaderInBytes(array.size());
                data.put(array.getSegments()[0].getArray(), start, array.size() * width);
                return true;
            }
            return false;
        }

        private static boolean isOneHeapArray(BinaryArrayData array) {
            return array.getSegments().length == 1 && !array.getSegments()[0].isOffHeap();
        }
    }

    private static final class Decimals extends FixedWidth {
        Decimals(String name, boolean nullable) {
            super(name, nullable, 2 * Long.BYTES);
        }

        @Override
        void appendValue(Object value) {
            BigInteger unscaled = ((DecimalData) value).toBigDecimal().unscaledValue();
            data.putInteger(unscaled.longValue(), Long.BYTES);
            data.putInteger(unscaled.shiftRight(Long.SIZE).longValue(), Long.BYTES);
        }
    }

    private static final class FixedBytes extends FixedWidth {
        FixedBytes(String name, boolean nullable, int width) {
            super(name, nullable, width);
        }

        @Override
        void appendValue(Object value) throws IOException {
            byte[] bytes = (byte[]) value;
            NestedBuilders.checkLength(name, width, bytes.length);
            data.put(bytes, 0, width);
        }
    }

    private static final class Booleans extends ColumnBuilder {
        private final BitSet values = new BitSet();

        Booleans(String name, boolean nullable) {
            super(name, nullable);
        }

        @Override
        void appendValue(Object value) {
            values.set(count(), (Boolean) value);
        }

        @Override
        void appendPlaceholder() {}

        @Override
        void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            buffers.add(ArrowBatches.bits(values, count()));
            values.clear();
        }
    }

    private static final class Json extends Strings {

        Json(String name, boolean nullable) {
            super(name, nullable, Long.BYTES);
        }

        @Override
        void appendValue(Object value) throws IOException {
            try {
                super.appendValue(Jsonb.encode(value.toString()));
            } catch (IOException e) {
                throw new IOException(
                        "The column '"
                                + name
                                + "' takes JSON, and cannot store a text: "
                                + e.getMessage()
                                + ".",
                        e);
            }
        }
    }

    private static class Strings extends ColumnBuilder {
        private final Offsets offsets;
        private final NativeBuffer data = new NativeBuffer();

        Strings(String name, boolean nullable, int offsetBytes) {
            super(name, nullable);
            this.offsets = new Offsets(offsetBytes);
        }

        @Override
        void appendValue(Object value) throws IOException {
            byte[] bytes = value instanceof StringData text ? text.toBytes() : (byte[]) value;
            data.put(bytes, 0, bytes.length);
            offsets.add(data.size());
        }

        @Override
        void appendPlaceholder() {
            offsets.add(data.size());
        }

        @Override
        void finishValues(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
            buffers.add(offsets.finish());
            buffers.add(data.finish());
        }
    }
}
