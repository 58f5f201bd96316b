package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

import java.util.Locale;

/** A part of a time, in any calendar. The column {@code time.month} is one. */
@Internal
public enum TimePart {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    DAYOFYEAR,
    /** The time at the start of its day. */
    DATE;

    public String columnName(String time) {
        return time + "." + name().toLowerCase(Locale.ROOT);
    }

    public long of(long micros, CfCalendar calendar) {
        long day = Math.floorDiv(micros, CfCalendar.MICROS_PER_DAY);
        return switch (this) {
            case YEAR -> calendar.day(day).year();
            case MONTH -> calendar.day(day).month();
            case DAY -> calendar.day(day).day();
            case HOUR -> Math.floorMod(micros, CfCalendar.MICROS_PER_DAY) / 3_600_000_000L;
            case DAYOFYEAR -> calendar.dayOfYear(day);
            case DATE -> day * CfCalendar.MICROS_PER_DAY;
        };
    }
}
