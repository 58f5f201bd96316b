package io.chunkwise.bucket.parquet;

import org.apache.flink.table.types.logical.LogicalType;

import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Turns the stored values of one column into those of a Flink type.
 *
 * @param verbatim whether a plain value is, bit for bit, the long that {@link ColumnValues} holds
 */
record ValueDecoder(LogicalType type, boolean verbatim, Step step) {

    /** Converts one value. */
    @FunctionalInterface
    interface Step {
        void read(ValuesReader in, ColumnValues out, int at);
    }

    /** The values of one page. */
    @FunctionalInterface
    interface Values {
        void read(ColumnValues out, int from, int count);
    }

    static ValueDecoder ofLongs(
            LogicalType type, boolean verbatim, ToLongFunction<ValuesReader> value) {
        return new ValueDecoder(
                type, verbatim, (in, out, at) -> out.longs[at] = value.applyAsLong(in));
    }

    static ValueDecoder ofObjects(LogicalType type, Function<ValuesReader, Object> value) {
        return new ValueDecoder(type, false, (in, out, at) -> out.objects[at] = value.apply(in));
    }

    Values open(ColumnDescriptor column, Encoding encoding, ByteBuffer page, int entries)
            throws IOException {
        if (verbatim && encoding == Encoding.PLAIN) {
            LongBuffer longs = page.asLongBuffer();
            return (out, from, count) -> longs.get(out.longs, from, count);
        }
        ValuesReader in = encoding.getValuesReader(column, ValuesType.VALUES);
        in.initFromPage(entries, ByteBufferInputStream.wrap(page.slice()));
        return (out, from, count) -> {
            for (int at = from; at < from + count; at++) {
                step.read(in, out, at);
            }
        };
    }

    /** Converts a minimum or maximum of the footer. */
    @Nullable Object convert(Object bound) {
        ColumnValues out = new ColumnValues(type, 1);
        step.read(new OneValue(bound), out, 0);
        return out.get(0);
    }

    private static final class OneValue extends ValuesReader {
        private final Object value;

        OneValue(Object value) {
            this.value = value;
        }

        @Override
        public boolean readBoolean() {
            return (Boolean) value;
        }

        @Override
        public Binary readBytes() {
            return (Binary) value;
        }

        @Override
        public float readFloat() {
            return (Float) value;
        }

        @Override
        public double readDouble() {
            return (Double) value;
        }

        @Override
        public int readInteger() {
            return (Integer) value;
        }

        @Override
        public long readLong() {
            return (Long) value;
        }

        @Override
        public void skip() {}
    }
}
