package io.chunkwise.expression.vector;

import org.apache.flink.annotation.Internal;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.ExceptionUtils;

import org.jspecify.annotations.Nullable;

import java.util.Arrays;
import java.util.Objects;

/** Values of one type in a primitive array, which is reused from batch to batch. */
@Internal
public final class Vector {
    /** The flag of a NULL. */
    public static final byte NULL = 1;

    /**
     * The flag of a cell whose computation failed. That is an error only if the cell reaches a
     * result. For example, the filter {@code x <> 0} drops the cells where {@code 1 / x} fails.
     */
    public static final byte FAILED = 2;

    /** Which array holds a type's values. */
    public enum Kind {
        /** Integers, dates, times, intervals, and truth values as 1 or 0. */
        LONGS,
        DOUBLES,
        /** Flink's data structures for all other types. */
        OBJECTS;

        public static Kind of(LogicalType type) {
            return switch (type.getTypeRoot()) {
                case BOOLEAN,
                        TINYINT,
                        SMALLINT,
                        INTEGER,
                        BIGINT,
                        DATE,
                        TIME_WITHOUT_TIME_ZONE,
                        INTERVAL_YEAR_MONTH,
                        INTERVAL_DAY_TIME ->
                        LONGS;
                case FLOAT, DOUBLE -> DOUBLES;
                default -> OBJECTS;
            };
        }
    }

    public final LogicalType type;
    public final Kind kind;
    public long[] longs = {};
    public double[] doubles = {};
    public @Nullable Object[] objects = {};

    /** For each cell, 0 or its flags. The value of a flagged cell is arbitrary. */
    public byte[] flags = {};

    /** While this is false, every cell has a value and {@link #flags} means nothing. */
    public boolean flagged;

    /** Why a cell has failed, if any has. */
    public @Nullable Exception failure;

    public int size;

    public Vector(LogicalType type) {
        this.type = type;
        this.kind = Kind.of(type);
    }

    /** Makes room for new values, none of them flagged. */
    public Vector reset(int newSize) {
        if (newSize > flags.length) {
            int capacity = Math.max(newSize, flags.length * 3 / 2);
            flags = new byte[capacity];
            switch (kind) {
                case LONGS -> longs = new long[capacity];
                case DOUBLES -> doubles = new double[capacity];
                case OBJECTS -> objects = new Object[capacity];
            }
        }
        size = newSize;
        flagged = false;
        failure = null;
        return this;
    }

    /** The flags, ready to be set. */
    public byte[] writableFlags() {
        if (!flagged) {
            Arrays.fill(flags, 0, size, (byte) 0);
            flagged = true;
        }
        return flags;
    }

    public int flagsAt(int cell) {
        return flagged ? flags[cell] : 0;
    }

    public void fail(int cell, Exception cause) {
        writableFlags()[cell] = FAILED;
        failure = failure == null ? cause : failure;
    }

    /** Flags the cells that are flagged in an operand. */
    public void addFlagsOf(Vector operand) {
        if (operand.flagged) {
            byte[] own = writableFlags();
            byte[] theirs = operand.flags;
            for (int i = 0; i < size; i++) {
                own[i] |= theirs[i];
            }
            failure = failure == null ? operand.failure : failure;
        }
    }

    /** Throws what Flink would have thrown, if any cell has failed. */
    public Vector requireNoFailure() {
        for (int i = 0; failure != null && i < size; i++) {
            if ((flagsAt(i) & FAILED) != 0) {
                ExceptionUtils.rethrow(failure);
            }
        }
        return this;
    }

    /** Stores a value as {@link RowData.FieldGetter} gives it. */
    public void set(int cell, @Nullable Object value) {
        if (value == null) {
            writableFlags()[cell] = NULL;
            return;
        }
        switch (kind) {
            case LONGS ->
                    longs[cell] =
                            value instanceof Boolean truth
                                    ? (truth ? 1 : 0)
                                    : ((Number) value).longValue();
            case DOUBLES -> doubles[cell] = ((Number) value).doubleValue();
            case OBJECTS -> objects[cell] = value;
        }
    }

    /** Whether the cells hold consecutive integers. */
    public boolean countsUp() {
        int cell = 1;
        while (cell < size && longs[cell] == longs[0] + cell) {
            cell++;
        }
        return cell >= size;
    }

    /** A number that identical values share. Different objects may share it too. */
    public long fingerprint(int cell) {
        return switch (kind) {
            case LONGS -> longs[cell];
            case DOUBLES -> Double.doubleToLongBits(doubles[cell]);
            case OBJECTS -> Objects.hashCode(objects[cell]);
        };
    }
}
