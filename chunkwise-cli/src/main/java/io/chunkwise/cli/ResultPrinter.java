package io.chunkwise.cli;

import org.apache.flink.types.Row;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.util.RawValue;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.Timer;
import java.util.TimerTask;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Prints one result as it arrives. */
final class ResultPrinter {

    /** The widths of a table's columns are measured on this many of the first rows. */
    private static final int MEASURED_ROWS = 1000;

    private static final ObjectMapper JSON =
            JsonMapper.builder().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN).build();

    /**
     * Rows wait in the buffer no longer than this, and a failed write is noticed within the same
     * time.
     */
    private static final long FLUSH_MILLIS = 100;

    private final List<String> names = new ArrayList<>();
    private final boolean changelog;
    private final ZoneId zone;
    private final PrintWriter out;
    private OutputFormat format = OutputFormat.TABLE;
    private volatile boolean outFailed;

    /**
     * @param changelog whether the rows come from a streaming job, so that each is printed at once,
     *     with its row kind
     * @param zone the session's time zone, in which a table shows instants
     */
    ResultPrinter(List<String> columns, boolean changelog, ZoneId zone, PrintWriter out) {
        this.zone = zone;
        this.changelog = changelog;
        this.out = out;
        if (changelog) {
            names.add("op");
        }
        names.addAll(columns);
    }

    /** Fails if the output does, without waiting for the remaining rows. */
    void print(Iterator<Row> rows, OutputFormat chosen) throws IOException {
        format = chosen;
        Timer flusher = new Timer("chunkwise-flush", true);
        flusher.schedule(
                new TimerTask() {
                    @Override
                    public void run() {
                        outFailed = out.checkError();
                    }
                },
                FLUSH_MILLIS,
                FLUSH_MILLIS);
        try {
            switch (format) {
                case TABLE -> printTable(rows);
                case CSV -> {
                    printCsv(names);
                    while (hasNext(rows)) {
                        printCsv(cells(rows.next(), null));
                    }
                }
                case JSON -> {
                    while (hasNext(rows)) {
                        out.println(
                                JSON.writeValueAsString(valuesByName(names, values(rows.next()))));
                    }
                }
            }
        } finally {
            flusher.cancel();
        }
        if (out.checkError()) {
            throw new IOException("the output cannot be written");
        }
    }

    private boolean hasNext(Iterator<Row> rows) {
        return !outFailed && rows.hasNext();
    }

    private void printCsv(List<? extends @Nullable String> cells) {
        StringJoiner line = new StringJoiner(",", "", "\n");
        for (String cell : cells) {
            line.add(cell == null ? "" : ValueText.csvField(cell));
        }
        out.print(line);
    }

    private void printTable(Iterator<Row> rows) throws IOException {
        List<List<@Nullable String>> first = new ArrayList<>();
        while (first.size() < (changelog ? 1 : MEASURED_ROWS) && rows.hasNext()) {
            first.add(cells(rows.next(), "NULL"));
        }
        if (names.size() == 1
                && first.size() == 1
                && !changelog
                && String.valueOf(first.get(0).get(0)).contains("\n")) {
            // A plan or a statement, as from EXPLAIN.
            out.println(first.get(0).get(0));
            return;
        }
        int[] widths =
                IntStream.range(0, names.size())
                        .map(
                                column ->
                                        Stream.concat(Stream.of(names), first.stream())
                                                .mapToInt(
                                                        cells ->
                                                                String.valueOf(cells.get(column))
                                                                        .length())
                                                .max()
                                                .orElse(0))
                        .toArray();
        String rule =
                IntStream.of(widths)
                        .mapToObj(width -> "-".repeat(width + 2))
                        .collect(Collectors.joining("+", "+", "+"));
        out.println(rule);
        printLine(names, widths);
        out.println(rule);
        first.forEach(cells -> printLine(cells, widths));
        while (hasNext(rows)) {
            printLine(cells(rows.next(), "NULL"), widths);
        }
        out.println(rule);
    }

    private void printLine(List<?> cells, int[] widths) {
        for (int i = 0; i < widths.length; i++) {
            String cell = String.valueOf(cells.get(i));
            out.print("| " + " ".repeat(Math.max(0, widths[i] - cell.length())) + cell + " ");
        }
        out.println("|");
    }

    private List<@Nullable String> cells(Row row, @Nullable String ifNull) throws IOException {
        List<@Nullable String> cells = new ArrayList<>();
        for (Object value : values(row)) {
            if (value instanceof RawValue number) {
                cells.add(number.rawValue().toString());
            } else if (value instanceof List
                    || value instanceof Map
                    || value instanceof BigDecimal) {
                cells.add(JSON.writeValueAsString(value));
            } else {
                cells.add(value == null ? ifNull : value.toString());
            }
        }
        return cells;
    }

    private List<@Nullable Object> values(Row row) {
        List<@Nullable Object> values = new ArrayList<>();
        if (changelog) {
            values.add(row.getKind().shortString());
        }
        IntStream.range(0, row.getArity()).forEach(i -> values.add(toPlainValue(row.getField(i))));
        return values;
    }

    /** The value as a number, boolean, string, list or map. */
    private @Nullable Object toPlainValue(@Nullable Object value) {
        if (value instanceof Double || value instanceof Float) {
            String text = ValueText.number((Number) value);
            return Double.isFinite(((Number) value).doubleValue()) ? new RawValue(text) : text;
        }
        if (value == null || value instanceof Number || value instanceof Boolean) {
            return value;
        }
        if (value instanceof LocalDateTime time) {
            // People paste from a table into SQL, while programs expect ISO 8601.
            return format == OutputFormat.TABLE
                    ? ValueText.literal(time)
                    : DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        }
        if (value instanceof Instant instant && format == OutputFormat.TABLE) {
            return ValueText.literal(LocalDateTime.ofInstant(instant, zone));
        }
        if (value instanceof LocalTime time) {
            return DateTimeFormatter.ISO_LOCAL_TIME.format(time);
        }
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> toPlainValue(Array.get(value, i)))
                    .toList();
        }
        if (value instanceof Row row) {
            return valuesByName(
                    List.copyOf(requireNonNull(row.getFieldNames(true))),
                    IntStream.range(0, row.getArity())
                            .mapToObj(i -> toPlainValue(row.getField(i)))
                            .toList());
        }
        if (value instanceof Map<?, ?> map) {
            return valuesByName(
                    map.keySet().stream().map(key -> String.valueOf(toPlainValue(key))).toList(),
                    map.values().stream().map(this::toPlainValue).toList());
        }
        return value.toString();
    }

    private static Map<String, @Nullable Object> valuesByName(
            List<String> names, List<? extends @Nullable Object> values) {
        Map<String, @Nullable Object> valuesByName = new LinkedHashMap<>();
        IntStream.range(0, names.size())
                .forEach(i -> valuesByName.put(names.get(i), values.get(i)));
        return valuesByName;
    }
}
