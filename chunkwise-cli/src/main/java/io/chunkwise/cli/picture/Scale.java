package io.chunkwise.cli.picture;

import io.chunkwise.ndarray.cf.CfCalendar;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * An axis of a picture: a range of values, and where it has ticks.
 *
 * @param title such as "t2m [K]"
 */
record Scale(String title, double least, double most, List<Tick> ticks) {

    private static final long SECOND = 1_000_000;
    private static final long DAY = CfCalendar.MICROS_PER_DAY;
    private static final long MONTH = 2_629_746 * SECOND;
    private static final long[] CLOCK_STEPS =
            LongStream.of(
                            1,
                            5,
                            15,
                            60,
                            300,
                            900,
                            3600,
                            3 * 3600,
                            6 * 3600,
                            12 * 3600,
                            86_400,
                            2 * 86_400,
                            7 * 86_400,
                            14 * 86_400)
                    .map(seconds -> seconds * SECOND)
                    .toArray();
    private static final int LONGEST_LABEL = 18;

    record Tick(double value, String label) {}

    /**
     * @param count about how many ticks there is room for
     */
    static Scale ofNumbers(String title, double least, double most, int count) {
        if (!(least < most)) {
            double value = Double.isFinite(least) ? least : 0;
            double room = value == 0 ? 1 : Math.abs(value) / 100;
            return ofNumbers(title, value - room, value + room, count);
        }
        BigDecimal step = roundStep((most - least) / count);
        boolean plain =
                Math.max(Math.abs(least), Math.abs(most)) < 1e9 && step.doubleValue() >= 1e-5;
        List<Tick> ticks = new ArrayList<>();
        for (BigDecimal value =
                        BigDecimal.valueOf(least)
                                .divide(step, 0, RoundingMode.CEILING)
                                .multiply(step);
                value.compareTo(BigDecimal.valueOf(most)) <= 0;
                value = value.add(step)) {
            ticks.add(
                    new Tick(
                            value.doubleValue(),
                            plain ? value.toPlainString() : value.stripTrailingZeros().toString()));
        }
        return new Scale(title, least, most, ticks);
    }

    /** For microseconds since day 0 of a calendar. */
    static Scale ofTimes(String title, double least, double most, int count, CfCalendar calendar) {
        double wanted = (most - least) / count;
        List<Tick> ticks = new ArrayList<>();
        OptionalLong clockStep =
                LongStream.of(CLOCK_STEPS).filter(step -> step >= wanted).findFirst();
        if (clockStep.isPresent()) {
            long step = clockStep.getAsLong();
            for (long time = (long) Math.ceil(least / (double) step) * step;
                    time <= (long) most;
                    time += step) {
                String text = calendar.format(time).replace('T', ' ');
                ticks.add(
                        new Tick(
                                (double) time,
                                text.substring(
                                        0,
                                        text.length()
                                                - (step >= DAY
                                                        ? " 00:00:00".length()
                                                        : step >= 60 * SECOND
                                                                ? ":00".length()
                                                                : 0))));
            }
            return new Scale(title, least, most, ticks);
        }
        int months =
                IntStream.of(1, 2, 3, 6)
                        .filter(step -> (double) (step * MONTH) >= wanted)
                        .findFirst()
                        .orElseGet(
                                () -> 12 * roundStep(Math.max(1, wanted / MONTH / 12)).intValue());
        int firstYear = calendar.day(Math.floorDiv((long) least, DAY)).year();
        for (int month = Math.floorDiv(12 * firstYear, months) * months; ; month += months) {
            CfCalendar.Day day =
                    new CfCalendar.Day(Math.floorDiv(month, 12), Math.floorMod(month, 12) + 1, 1);
            double time = (double) (calendar.number(day) * DAY);
            if (time > most) {
                return new Scale(title, least, most, ticks);
            }
            if (time >= least) {
                ticks.add(
                        new Tick(
                                time,
                                months >= 12
                                        ? Integer.toString(day.year())
                                        : day.toString().replaceFirst("-01$", "")));
            }
        }
    }

    /** For names at the positions 0, 1 and so on. */
    static Scale ofNames(String title, double least, double most, int count, List<String> names) {
        int step = (names.size() + count - 1) / count;
        return new Scale(
                title,
                least,
                most,
                IntStream.iterate(0, i -> i < names.size(), i -> i + step)
                        .mapToObj(
                                i ->
                                        new Tick(
                                                i,
                                                names.get(i).length() <= LONGEST_LABEL
                                                        ? names.get(i)
                                                        : names.get(i)
                                                                        .substring(
                                                                                0,
                                                                                LONGEST_LABEL - 1)
                                                                + "…"))
                        .toList());
    }

    /** Where a value lies, from 0 to 1. */
    double fraction(double value) {
        return (value - least) / (most - least);
    }

    /** Rounds a length up to 1, 2 or 5 times a power of ten. */
    private static BigDecimal roundStep(double length) {
        int exponent = (int) Math.floor(Math.log10(length));
        return Stream.of(1, 2, 5)
                .map(digit -> BigDecimal.valueOf(digit, -exponent))
                .filter(step -> step.doubleValue() >= length)
                .findFirst()
                .orElse(BigDecimal.valueOf(1, -exponent - 1));
    }
}
