package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

import java.util.List;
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
    DATE,
    /** The meteorological season, numbered from 0 for December to February. */
    SEASON;

    private static final List<String> SEASONS = List.of("DJF", "MAM", "JJA", "SON");

    /** The initials of a season's months, as xarray names it. */
    public static String seasonName(long season) {
        return SEASONS.get((int) season);
    }

    public String columnName(String time) {
        return time + "." + name().toLowerCase(Locale.ROOT);
    }

    /** How many different values the part can have, however long the series is. */
    public double mostValues() {
        return switch (this) {
            case YEAR, DATE -> Double.POSITIVE_INFINITY;
            case MONTH -> 12;
            case DAY -> 31;
            case HOUR -> 24;
            case DAYOFYEAR -> 366;
            case SEASON -> SEASONS.size();
        };
    }

    public long of(long micros, CfCalendar calendar) {
        long day = Math.floorDiv(micros, CfCalendar.MICROS_PER_DAY);
        return switch (this) {
            case YEAR -> calendar.day(day).year();
            case MONTH -> calendar.day(day).month();
            case DAY -> calendar.day(day).day();
            case HOUR -> Math.floorMod(micros, CfCalendar.MICROS_PER_DAY) / 3_600_000_000L;
            case DAYOFYEAR -> calendar.dayOfYear(day);
            case SEASON -> calendar.day(day).month() % 12 / 3;
            case DATE -> day * CfCalendar.MICROS_PER_DAY;
        };
    }
}
