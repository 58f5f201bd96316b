package io.chunkwise.ndarray.sink.zarr;

import io.chunkwise.ndarray.cf.CfCalendar;
import io.chunkwise.ndarray.cf.TimeUnits;
import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.model.ElementType;

import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;

import org.jspecify.annotations.Nullable;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Converts a time to the number that a variable stores: a count of its units since its epoch. Not
 * thread-safe.
 */
final class TimeEncoder {

    private static final long DAY = CfCalendar.MICROS_PER_DAY;
    private static final int THOUSAND = 1000;

    /** The source's spelling of a time in any calendar. */
    private static final Pattern TEXT =
            Pattern.compile("(-?\\d{4,6})-(\\d\\d)-(\\d\\d)(?:[T ](.+))?");

    private final ArraySpec spec;
    private final TimeUnits units;
    private final NumberEncoder numbers;
    private final Function<String, UnfitValueException> unfit;
    private final LogicalTypeRoot root;
    private final int precision;

    // Rows from a grid repeat one time many times over, so the last result is kept.
    private @Nullable Object last;
    private long lastBits;

    TimeEncoder(
            ArraySpec spec,
            TimeUnits units,
            LogicalType type,
            NumberEncoder numbers,
            Function<String, UnfitValueException> unfit) {
        this.spec = spec;
        this.units = units;
        this.numbers = numbers;
        this.unfit = unfit;
        this.root = type.getTypeRoot();
        this.precision =
                type.is(LogicalTypeFamily.TIMESTAMP) ? LogicalTypeChecks.getPrecision(type) : 0;
    }

    @SuppressWarnings("ReferenceEquality") // The same object is the quick case of an equal one.
    long bits(RowData row, int field) {
        Object time;
        if (root == LogicalTypeRoot.VARCHAR || root == LogicalTypeRoot.CHAR) {
            time = row.getString(field).toString();
        } else if (root == LogicalTypeRoot.DATE) {
            time = LocalDate.ofEpochDay(row.getInt(field));
        } else {
            time = row.getTimestamp(field, precision);
        }
        if (time != last && !time.equals(last)) {
            lastBits = encode(time);
            last = time;
        }
        return lastBits;
    }

    private long encode(Object time) {
        try {
            if (time instanceof TimestampData stamp) {
                return ofTimestamp(stamp);
            }
            if (time instanceof LocalDate date) {
                return count(time, sameLabel(date.toEpochDay()), 0);
            }
            Matcher parts = TEXT.matcher((String) time);
            if (!parts.matches()) {
                throw new DateTimeException("it is not YYYY-MM-DD HH:MM:SS");
            }
            CfCalendar.Day day =
                    new CfCalendar.Day(
                            Integer.parseInt(parts.group(1)),
                            Integer.parseInt(parts.group(2)),
                            Integer.parseInt(parts.group(3)));
            return count(
                    time,
                    units.calendar().number(day),
                    parts.group(4) == null ? 0 : LocalTime.parse(parts.group(4)).toNanoOfDay());
        } catch (DateTimeException e) {
            throw unfit.apply("holds '" + time + "', but " + e.getMessage());
        } catch (ArithmeticException e) {
            throw unfit.apply(
                    "holds "
                            + time
                            + ", which is too far for 64 bits of "
                            + spec.values().timeUnits()
                            + ". Nanoseconds since 1970 span the years 1678 to 2261; a TIMESTAMP(6) spans all");
        }
    }

    private long ofTimestamp(TimestampData time) {
        long millis = time.getMillisecond();
        long nanosOfDay =
                Math.floorMod(millis, DAY / THOUSAND) * THOUSAND * THOUSAND
                        + time.getNanoOfMillisecond();
        // Flink may leave digits beyond a column's precision in its values.
        return count(
                time,
                sameLabel(Math.floorDiv(millis, DAY / THOUSAND)),
                nanosOfDay - nanosOfDay % ColumnEncodings.tickNanos(precision));
    }

    /** The day in the variable's calendar that has the same year, month and day as a SQL date. */
    private long sameLabel(long sqlDay) {
        CfCalendar calendar = units.calendar();
        return calendar == CfCalendar.PROLEPTIC_GREGORIAN
                ? sqlDay
                : calendar.number(CfCalendar.PROLEPTIC_GREGORIAN.day(sqlDay));
    }

    private long count(Object time, long day, long nanosOfDay) {
        long micros = Math.addExact(Math.multiplyExact(day, DAY), nanosOfDay / THOUSAND);
        long nanos = nanosOfDay % THOUSAND;
        long elapsed = Math.subtractExact(micros, units.epochMicros());
        long ticks =
                switch (units.scale()) {
                    case NANOS -> Math.addExact(Math.multiplyExact(elapsed, THOUSAND), nanos);
                    case MICROS -> elapsed;
                    case MONTHS -> month(day) - month(Math.floorDiv(units.epochMicros(), DAY));
                };
        if (spec.kind() == ElementType.Kind.FLOAT) {
            // A fraction such as an hour of a day is never exact, but must come within a
            // millisecond.
            double steps = (double) ticks / units.step();
            if (Math.abs(units.micros(spec.type().round(steps)) - micros) < THOUSAND) {
                return numbers.ofReal(steps);
            }
        } else if (ticks % units.step() == 0
                && (units.scale() == TimeUnits.Scale.NANOS
                        || (nanos == 0 && units.micros(ticks / units.step()) == micros))) {
            return numbers.ofInteger(ticks / units.step());
        }
        throw unfit.apply(
                "holds "
                        + time
                        + ", which lies between two "
                        + spec.type()
                        + " values of "
                        + spec.values().timeUnits());
    }

    private long month(long day) {
        CfCalendar.Day date = units.calendar().day(day);
        return date.year() * 12L + date.month();
    }
}
