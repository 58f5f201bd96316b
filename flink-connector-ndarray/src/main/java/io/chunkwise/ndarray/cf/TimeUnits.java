package io.chunkwise.ndarray.cf;

import io.chunkwise.ndarray.model.Attributes;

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
    private static final long MINUTE = 60 * MICROS_PER_SECOND;
    private static final long HOUR = 60 * MINUTE;

    /**
     * UDUNITS has other words for "since". They are common in prose too, so a whole date must
     * follow them.
     */
    private static final Pattern UNITS =
            Pattern.compile(
                    """
            (?:(?<count>\\d{1,6})\\s+)? (?<unit>[a-z_]+)
            (?: \\s+since\\s+ | (?:\\s+(?:after|from|ref)\\s+|\\s*@\\s*) (?=\\d{8}|\\d+-\\d+-\\d) )
            (?<epoch>.+)
            """,
                    Pattern.COMMENTS);

    private static final Pattern DURATION =
            Pattern.compile("(day|hour|minute|(?:milli|micro|nano)?second)s?");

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
                    case "minute", "min" -> MINUTE;
                    case "hour", "hr", "h" -> HOUR;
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
            String count = parts.group("count");
            step = Math.multiplyExact(step, count == null ? 1 : Integer.parseInt(count));
            long epoch = Epochs.micros(parts.group("epoch"), calendar);
            return step == 0
                    ? Optional.empty()
                    : Optional.of(new TimeUnits(calendar, epoch, step, scale));
        } catch (DateTimeException | ArithmeticException e) {
            return Optional.empty();
        }
    }

    /** Such as "hours", if the attributes are those that xarray gives a duration. */
    public static Optional<String> durationUnit(Attributes attributes) {
        Matcher unit = DURATION.matcher(attributes.text("units"));
        return unit.matches() ? Optional.of(unit.group(1) + "s") : Optional.empty();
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

    /**
     * The time that a stored float64 stands for. No float holds an hour as a fraction of a day, so
     * a time that misses a whole second by no more than its last digits can err is that second.
     *
     * @throws ArithmeticException if it is out of range
     */
    public long micros(double stored) {
        long exact = nearestMicros(stored);
        if (stored == Math.rint(stored)) {
            return exact;
        }
        // Allow for rounding in the writer's arithmetic too. Only units of a minute or more get a
        // whole microsecond of slack, since a count of seconds may be exact to the microsecond.
        double error = Math.max(2 * Math.ulp(stored) * step + 0.5, step >= MINUTE ? 1 : 0);
        return roundedWithin(exact, MICROS_PER_SECOND, error);
    }

    /**
     * The time that a stored float32 stands for. It is rounded to a whole hour or minute if a
     * float32 cannot tell the two apart.
     */
    long microsOfFloat32(float stored) {
        long exact = nearestMicros(stored);
        if (stored == Math.rint(stored)) {
            return exact;
        }
        double error = Math.ulp(stored) / 2.0 * step;
        return roundedWithin(roundedWithin(exact, HOUR, error), MINUTE, error);
    }

    /** The nearest multiple of the unit if it is within the error, and else the time itself. */
    private long roundedWithin(long micros, long unit, double error) {
        long rounded = Math.floorDiv(Math.addExact(micros, unit / 2), unit) * unit;
        return scale == Scale.MICROS && Math.abs(rounded - micros) <= error ? rounded : micros;
    }

    /** Whole steps are counted exactly, so that a distant epoch costs no precision. */
    private long nearestMicros(double stored) {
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
}
