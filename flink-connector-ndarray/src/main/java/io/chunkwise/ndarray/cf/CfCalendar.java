package io.chunkwise.ndarray.cf;

import org.apache.flink.annotation.Internal;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.Locale;
import java.util.Optional;

/**
 * A CF calendar. A model calendar counts days from its own 1970-01-01, and the Julian and Gregorian
 * calendars count them from the Gregorian 1970-01-01.
 */
@Internal
public enum CfCalendar {
    /** Julian until 1582-10-04, Gregorian from the next day, 1582-10-15. */
    STANDARD,
    PROLEPTIC_GREGORIAN,
    JULIAN,
    NO_LEAP,
    ALL_LEAP,
    DAYS_360;

    public static final long MICROS_PER_DAY = 86_400_000_000L;

    private static final long FIRST_GREGORIAN_DAY = LocalDate.of(1582, 10, 15).toEpochDay();
    private static final long JULIAN_YEAR_0 = -719_530;
    private static final int DAYS_IN_4_YEARS = 1461;
    private static final int A_LEAP_YEAR = 2000;
    private static final int A_COMMON_YEAR = 2001;

    /** A date as its calendar labels it. */
    public record Day(int year, int month, int day) {
        @Override
        public String toString() {
            return String.format(
                    Locale.ROOT,
                    "%s%04d-%02d-%02d",
                    year < 0 ? "-" : "",
                    Math.abs(year),
                    month,
                    day);
        }
    }

    /** The calendar that a {@code calendar} attribute names; the standard one if it is empty. */
    public static Optional<CfCalendar> named(String name) {
        return Optional.ofNullable(
                switch (name.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "")) {
                    case "", "standard", "gregorian", "utc" -> STANDARD;
                    case "prolepticgregorian", "iso8601", "tai" -> PROLEPTIC_GREGORIAN;
                    case "julian" -> JULIAN;
                    case "noleap", "365day", "365days", "365" -> NO_LEAP;
                    case "allleap", "366day", "366days", "366" -> ALL_LEAP;
                    case "360day", "360days", "360" -> DAYS_360;
                    default -> null;
                });
    }

    /** Whether this calendar's dates can be given as SQL dates. */
    public boolean isGregorian() {
        return this == STANDARD || this == PROLEPTIC_GREGORIAN;
    }

    /**
     * The number of a date.
     *
     * @throws DateTimeException if this calendar has no such date
     */
    public long number(Day date) {
        long number =
                switch (this) {
                    case STANDARD -> {
                        long julian = JULIAN.number(date);
                        yield julian < FIRST_GREGORIAN_DAY
                                ? julian
                                : PROLEPTIC_GREGORIAN.number(date);
                    }
                    case PROLEPTIC_GREGORIAN ->
                            LocalDate.of(date.year(), date.month(), date.day()).toEpochDay();
                    case JULIAN -> {
                        // The year before 1 is -1.
                        long year = date.year() < 0 ? date.year() + 1L : date.year();
                        yield JULIAN_YEAR_0
                                + 365 * year
                                + Math.floorDiv(year + 3, 4)
                                + daysIntoYear(date, year % 4 == 0);
                    }
                    case NO_LEAP ->
                            365 * (date.year() - 1970L) + daysIntoYear(date, /* leap= */ false);
                    case ALL_LEAP ->
                            366 * (date.year() - 1970L) + daysIntoYear(date, /* leap= */ true);
                    case DAYS_360 ->
                            360 * (date.year() - 1970L) + 30L * (date.month() - 1) + date.day() - 1;
                };
        Day found = day(number);
        if (found.month() != date.month() || found.day() != date.day()) {
            throw new DateTimeException(date + " does not exist in its calendar");
        }
        return number;
    }

    public Day day(long number) {
        return switch (this) {
            case STANDARD ->
                    (number < FIRST_GREGORIAN_DAY ? JULIAN : PROLEPTIC_GREGORIAN).day(number);
            case PROLEPTIC_GREGORIAN -> {
                LocalDate date = LocalDate.ofEpochDay(number);
                yield new Day(date.getYear(), date.getMonthValue(), date.getDayOfMonth());
            }
            case JULIAN -> {
                long days = number - JULIAN_YEAR_0;
                long year = Math.floorDiv(4 * days, DAYS_IN_4_YEARS);
                long into = days - 365 * year - Math.floorDiv(year + 3, 4);
                yield dayInYear(year <= 0 ? year - 1 : year, (int) into, year % 4 == 0);
            }
            case NO_LEAP ->
                    dayInYear(
                            1970 + Math.floorDiv(number, 365),
                            Math.floorMod(number, 365),
                            /* leap= */ false);
            case ALL_LEAP ->
                    dayInYear(
                            1970 + Math.floorDiv(number, 366),
                            Math.floorMod(number, 366),
                            /* leap= */ true);
            case DAYS_360 ->
                    new Day(
                            (int) (1970 + Math.floorDiv(number, 360)),
                            Math.floorMod(number, 360) / 30 + 1,
                            Math.floorMod(number, 30) + 1);
        };
    }

    /** The day of the year, from 1. As in cftime, the ten days dropped in 1582 count. */
    public long dayOfYear(long number) {
        Day date = day(number);
        CfCalendar rules = this == STANDARD && date.year() <= 1582 ? JULIAN : this;
        return rules.number(date) - rules.number(new Day(date.year(), 1, 1)) + 1;
    }

    /**
     * The number of the SQL date that has the same label as this calendar's day.
     *
     * @throws DateTimeException if SQL has no such date
     */
    public long sqlDay(long number) {
        if (this == PROLEPTIC_GREGORIAN || (this == STANDARD && number >= FIRST_GREGORIAN_DAY)) {
            return number;
        }
        Day date = day(number);
        // SQL calls the year before 1 the year 0, as do climatologies that are dated in it.
        int year =
                date.year() < 0 && (this == STANDARD || this == JULIAN)
                        ? date.year() + 1
                        : date.year();
        return PROLEPTIC_GREGORIAN.number(new Day(year, date.month(), date.day()));
    }

    /** {@code YYYY-MM-DD HH:MM:SS[.ffffff]}, as SQL spells a timestamp. */
    public String format(long micros) {
        LocalTime clock = LocalTime.ofNanoOfDay(Math.floorMod(micros, MICROS_PER_DAY) * 1000);
        return new TimeLiteral(
                        day(Math.floorDiv(micros, MICROS_PER_DAY)), clock, /* hasDay= */ true)
                .toString();
    }

    private static int daysIntoYear(Day date, boolean leap) {
        return LocalDate.of(leap ? A_LEAP_YEAR : A_COMMON_YEAR, date.month(), date.day())
                        .getDayOfYear()
                - 1;
    }

    private static Day dayInYear(long year, int daysInto, boolean leap) {
        LocalDate alike = LocalDate.ofYearDay(leap ? A_LEAP_YEAR : A_COMMON_YEAR, daysInto + 1);
        return new Day((int) year, alike.getMonthValue(), alike.getDayOfMonth());
    }
}
