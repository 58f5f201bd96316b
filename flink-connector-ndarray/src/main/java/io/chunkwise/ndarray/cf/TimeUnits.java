package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

import java.time.DateTimeException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A {@code units} attribute such as "hours since 1900-01-01". It turns stored numbers into
 * microseconds since day 0 of the calendar.
 *
 * @param step the microseconds, nanoseconds or calendar months that a stored 1 stands for
 */
@Internal
public record TimeUnits(CfCalendar calendar, long epochMicros, long step, Scale scale) {

    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final long DAY = CfCalendar.MICROS_PER_DAY;
    private static final Pattern UNITS =
            Pattern.compile(
                    """
            (?:(?<count>\\d{1,6})\\s+)? (?<unit>[a-z_]+) \\s+since\\s+
            (?<year>[+-]?\\d{1,6}) (?:-(?<month>\\d\\d?) (?:-(?<day>\\d\\d?))?)?
            (?:(?:t|_|\\s+) (?<hour>\\d\\d?) (?::(?<minute>\\d\\d?) (?::(?<second>\\d\\d?(?:\\.\\d*)?))?)?)?
            \\s* (?:z|utc|gmt)?
            (?:\\s*(?<sign>[+-]|(?<=\\s)) (?<zoneHour>\\d\\d?) (?::?(?<zoneMinute>\\d\\d))?)?
            """,
                    Pattern.COMMENTS);

    /** What {@link #step} counts. */
    public enum Scale {
        NANOS,
        MICROS,
        MONTHS
    }

    /**
     * Empty unless the attributes describe instants in a known calendar. Months and years of
     * varying length do not, so such a variable stays a number.
     */
    public static Optional<TimeUnits> parse(String units, String calendarName) {
        Matcher parts = UNITS.matcher(units.strip().toLowerCase(Locale.ROOT));
        CfCalendar calendar = CfCalendar.named(calendarName).orElse(null);
        if (calendar == null || !parts.matches()) {
            return Optional.empty();
        }
        String unit = parts.group("unit").replaceFirst("(?<=..)s$", "");
        long step =
                switch (unit) {
                    case "nanosecond",
                            "nsec",
                            "ns",
                            "microsecond",
                            "microsec",
                            "usec",
                            "us",
                            "calendar_month" ->
                            1;
                    case "millisecond", "millisec", "msec", "ms" -> 1000;
                    case "second", "sec", "s" -> MICROS_PER_SECOND;
                    case "minute", "min" -> 60 * MICROS_PER_SECOND;
                    case "hour", "hr", "h" -> 3600 * MICROS_PER_SECOND;
                    case "day", "d" -> DAY;
                    case "week" -> 7 * DAY;
                    case "month" -> calendar == CfCalendar.DAYS_360 ? 30 * DAY : 0;
                    case "common_year" -> calendar == CfCalendar.NO_LEAP ? 365 * DAY : 0;
                    case "calendar_year" -> 12;
                    default -> 0;
                };
        Scale scale =
                unit.startsWith("calendar_")
                        ? Scale.MONTHS
                        : unit.startsWith("n") ? Scale.NANOS : Scale.MICROS;
        try {
            step = Math.multiplyExact(step, number(parts, "count", 1));
            return step == 0
                    ? Optional.empty()
                    : Optional.of(new TimeUnits(calendar, epoch(parts, calendar), step, scale));
        } catch (DateTimeException | ArithmeticException e) {
            return Optional.empty();
        }
    }

    /**
     * The time that a stored integer stands for.
     *
     * @throws ArithmeticException if it is out of range
     */
    public long micros(long stored) {
        long steps = Math.multiplyExact(stored, step);
        return switch (scale) {
            case NANOS ->
                    Math.addExact(epochMicros, Math.floorDiv(Math.addExact(steps, 500), 1000));
            case MICROS -> Math.addExact(epochMicros, steps);
            case MONTHS -> afterMonths(steps);
        };
    }

    /** Whole steps are counted exactly, so that a distant epoch costs no precision. */
    public long micros(double stored) {
        if (Math.abs(stored) >= 0x1p63) {
            throw new ArithmeticException("out of range");
        }
        double whole = Math.floor(stored);
        long fraction = scale == Scale.MICROS ? Math.round((stored - whole) * step) : 0;
        return Math.addExact(micros((long) whole), fraction);
    }

    private long afterMonths(long months) {
        CfCalendar.Day start = calendar.day(Math.floorDiv(epochMicros, DAY));
        long month = Math.addExact(start.year() * 12L + start.month() - 1, months);
        CfCalendar.Day day =
                new CfCalendar.Day(
                        Math.toIntExact(Math.floorDiv(month, 12)),
                        Math.floorMod(month, 12) + 1,
                        start.day());
        return Math.addExact(
                Math.multiplyExact(calendar.number(day), DAY), Math.floorMod(epochMicros, DAY));
    }

    private static long epoch(Matcher parts, CfCalendar calendar) {
        long day =
                calendar.number(
                        new CfCalendar.Day(
                                number(parts, "year", 0),
                                number(parts, "month", 1),
                                number(parts, "day", 1)));
        int zone = number(parts, "zoneHour", 0) * 60 + number(parts, "zoneMinute", 0);
        long minutes =
                number(parts, "hour", 0) * 60L
                        + number(parts, "minute", 0)
                        - ("-".equals(parts.group("sign")) ? -zone : zone);
        String second = parts.group("second");
        long micros =
                second == null ? 0 : Math.round(Double.parseDouble(second) * MICROS_PER_SECOND);
        return Math.addExact(
                Math.multiplyExact(day, DAY), minutes * 60 * MICROS_PER_SECOND + micros);
    }

    private static int number(Matcher parts, String group, int absent) {
        String digits = parts.group(group);
        return digits == null ? absent : Integer.parseInt(digits);
    }
}
