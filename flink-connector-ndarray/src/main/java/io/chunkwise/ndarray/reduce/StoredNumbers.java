package io.chunkwise.ndarray.reduce;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.schema.Column;
import io.chunkwise.ndarray.schema.Origin;

import org.apache.flink.table.types.logical.LogicalTypeRoot;

import org.jspecify.annotations.Nullable;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Kernels for the two layouts that hold most gridded data. Each masks, unpacks and adds in one pass
 * over the stored bytes. All other columns are decoded first.
 */
abstract class StoredNumbers {

    private static final VarHandle FLOATS =
            MethodHandles.byteArrayViewVarHandle(float[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle SHORTS =
            MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);

    /**
     * Null unless the column's values are the variable's own, with nothing to convert or refuse.
     */
    static @Nullable StoredNumbers of(Column column) {
        if (!(column.origin() instanceof Origin.Stored stored)
                || stored.field().kind() != ValueKind.FLOAT
                || stored.field().role() == Field.Role.DIMENSION_COORDINATE
                || !column.type().isNullable()
                || column.isArray()) {
            return null;
        }
        Field field = stored.field();
        ElementType type = field.type();
        if (type.kind() == ElementType.Kind.FLOAT) {
            double[] missing = field.missingFloats();
            return type.width() == Float.BYTES && !field.isPacked() && missing.length <= 1
                    ? new Float32(missing.length == 0 ? Float.NaN : (float) missing[0])
                    : null;
        }
        return type.width() == Short.BYTES
                        && column.type().is(LogicalTypeRoot.DOUBLE)
                        && field.missingIntegers().length <= 1
                ? new Packed16(field)
                : null;
    }

    /** Adds the cells to one group. */
    abstract void fold(byte[] data, int at, int length, Totals totals, int group);

    /** Adds each cell to a group of its own, from the first on. */
    abstract void spread(byte[] data, int at, int length, Totals totals, int first);

    /** Spreads each of the run's layers, which lie a stride apart, over the same groups. */
    void spreadLayers(byte[] data, int at, int stride, Run run, Totals totals, int first) {
        for (int layer = 0; layer < run.layers; layer++) {
            spread(data, at + layer * stride, run.length, totals, first);
        }
    }

    /** Unpacked float32, missing where it is NaN or the fill value. */
    static final class Float32 extends StoredNumbers {
        final float fill;

        /** Whether the last run had missing cells, as the next then likely has. */
        private boolean gappy;

        Float32(float fill) {
            this.fill = fill;
        }

        @Override
        void fold(byte[] data, int at, int length, Totals totals, int group) {
            double sum = gappy ? Double.NaN : sumIfWhole(data, at, length, fill);
            if (Double.isNaN(sum)) {
                sum = 0;
                int missing = 0;
                for (int i = 0; i < length; i++) {
                    float value = (float) FLOATS.get(data, at + i * Float.BYTES);
                    if (Float.isNaN(value) || value == fill) {
                        missing++;
                    } else {
                        sum += value;
                    }
                }
                totals.missing[group] += missing;
                gappy = missing > 0;
            }
            totals.doubleSums[group] += sum;
            if (totals.hasExtremes()) {
                foldExtremes(data, at, length, totals, group);
            }
        }

        /** NaN if a cell is missing. Four sums, because each addition waits for the one before. */
        private static double sumIfWhole(byte[] data, int at, int length, float fill) {
            boolean filled = !Float.isNaN(fill);
            double sum0 = 0;
            double sum1 = 0;
            double sum2 = 0;
            double sum3 = 0;
            int position = at;
            for (int end = at + (length & -4) * Float.BYTES;
                    position < end;
                    position += 4 * Float.BYTES) {
                float a = (float) FLOATS.get(data, position);
                float b = (float) FLOATS.get(data, position + Float.BYTES);
                float c = (float) FLOATS.get(data, position + 2 * Float.BYTES);
                float d = (float) FLOATS.get(data, position + 3 * Float.BYTES);
                if (filled && (a == fill || b == fill || c == fill || d == fill)) {
                    return Double.NaN;
                }
                sum0 += a;
                sum1 += b;
                sum2 += c;
                sum3 += d;
            }
            for (int end = at + length * Float.BYTES; position < end; position += Float.BYTES) {
                float value = (float) FLOATS.get(data, position);
                sum0 += value == fill ? Double.NaN : value;
            }
            return (sum0 + sum1) + (sum2 + sum3);
        }

        private void foldExtremes(byte[] data, int at, int length, Totals totals, int group) {
            double min = totals.doubleMins[group];
            double max = totals.doubleMaxes[group];
            for (int i = 0; i < length; i++) {
                float value = (float) FLOATS.get(data, at + i * Float.BYTES);
                if (value < min && value != fill) {
                    min = value;
                }
                if (value > max && value != fill) {
                    max = value;
                }
            }
            totals.doubleMins[group] = min;
            totals.doubleMaxes[group] = max;
        }

        /** Adds four layers up before it touches the sums, which costs more than the cells do. */
        @Override
        void spreadLayers(byte[] data, int at, int stride, Run run, Totals totals, int first) {
            if (run.layers < Run.MOST_LAYERS || totals.hasExtremes()) {
                super.spreadLayers(data, at, stride, run, totals, first);
                return;
            }
            double[] sums = totals.doubleSums;
            float missing = fill;
            boolean filled = !Float.isNaN(missing);
            int second = at + stride;
            int third = second + stride;
            int fourth = third + stride;
            for (int i = 0, length = run.length; i < length; i++) {
                float a = (float) FLOATS.get(data, at + i * Float.BYTES);
                float b = (float) FLOATS.get(data, second + i * Float.BYTES);
                float c = (float) FLOATS.get(data, third + i * Float.BYTES);
                float d = (float) FLOATS.get(data, fourth + i * Float.BYTES);
                double sum = ((double) a + b) + ((double) c + d);
                if (Double.isNaN(sum)
                        || (filled
                                && (a == missing
                                        || b == missing
                                        || c == missing
                                        || d == missing))) {
                    totals.missing[first + i] += gap(a) + gap(b) + gap(c) + gap(d);
                    sum = (orZero(a) + orZero(b)) + (orZero(c) + orZero(d));
                }
                sums[first + i] += sum;
            }
        }

        private long gap(float value) {
            return Float.isNaN(value) || value == fill ? 1 : 0;
        }

        private double orZero(float value) {
            return gap(value) == 0 ? value : 0;
        }

        @Override
        void spread(byte[] data, int at, int length, Totals totals, int first) {
            double[] sums = totals.doubleSums;
            float missing = fill;
            boolean filled = !Float.isNaN(missing);
            boolean extremes = totals.hasExtremes();
            for (int i = 0; i < length; i++) {
                float value = (float) FLOATS.get(data, at + i * Float.BYTES);
                if (Float.isNaN(value) || (filled && value == missing)) {
                    totals.missing[first + i]++;
                } else {
                    sums[first + i] += value;
                    if (extremes) {
                        totals.include(first + i, (double) value);
                    }
                }
            }
        }
    }

    /** 16-bit integers with a scale and an offset, and at most one fill value. */
    static final class Packed16 extends StoredNumbers {
        private final int signMask;
        private final int fill;
        private final double scale;
        private final double offset;

        Packed16(Field field) {
            this.signMask = field.type().kind() == ElementType.Kind.UINT ? 0xffff : -1;
            this.fill =
                    field.missingIntegers().length == 0
                            ? Integer.MIN_VALUE
                            : (int) field.missingIntegers()[0];
            this.scale = field.scale();
            this.offset = field.offset();
        }

        /** Sums the integers, which is exact, and unpacks once. */
        @Override
        void fold(byte[] data, int at, int length, Totals totals, int group) {
            int sum = 0;
            int missing = 0;
            int min = Integer.MAX_VALUE;
            int max = Integer.MIN_VALUE;
            for (int i = 0; i < length; i++) {
                int value = (short) SHORTS.get(data, at + i * Short.BYTES) & signMask;
                if (value == fill) {
                    missing++;
                } else {
                    sum += value;
                    min = Math.min(min, value);
                    max = Math.max(max, value);
                }
            }
            totals.missing[group] += missing;
            totals.doubleSums[group] += sum * scale + (length - missing) * offset;
            if (totals.hasExtremes() && missing < length) {
                totals.include(group, min * scale + offset);
                totals.include(group, max * scale + offset);
            }
        }

        @Override
        void spread(byte[] data, int at, int length, Totals totals, int first) {
            double[] sums = totals.doubleSums;
            boolean extremes = totals.hasExtremes();
            for (int i = 0; i < length; i++) {
                int value = (short) SHORTS.get(data, at + i * Short.BYTES) & signMask;
                if (value == fill) {
                    totals.missing[first + i]++;
                } else {
                    double unpacked = value * scale + offset;
                    sums[first + i] += unpacked;
                    if (extremes) {
                        totals.include(first + i, unpacked);
                    }
                }
            }
        }
    }
}
