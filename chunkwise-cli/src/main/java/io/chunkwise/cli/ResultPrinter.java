package io.chunkwise.cli;

import org.apache.flink.types.Row;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.util.RawValue;
import com.fasterxml.jackson.dataformat.csv.CsvGenerator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.io.PrintWriter;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;

/** Prints one result as it arrives. */
final class ResultPrinter {

    /** A table's columns are as wide as these first rows need. */
    private static final int MEASURED_ROWS = 1000;

    private static final ObjectMapper JSON =
            JsonMapper.builder().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN).build();
    private static final ObjectMapper CSV =
            CsvMapper.builder()
                    .enable(CsvGenerator.Feature.STRICT_CHECK_FOR_QUOTING)
                    .enable(CsvGenerator.Feature.ALWAYS_QUOTE_EMPTY_STRINGS)
                    .build();

    /** The CSV writer would skip a null, and shift the fields after it. */
    private static final RawValue EMPTY_FIELD = new RawValue("");

    private final List<String> names = new ArrayList<>();
    private final boolean changelog;
    private final PrintWriter out;

    /**
     * @param changelog whether rows come from a stream, and so have a kind and must not wait
     */
    ResultPrinter(List<String> columns, boolean changelog, PrintWriter out) {
        this.changelog = changelog;
        this.out = out;
        if (changelog) {
            names.add("op");
        }
        names.addAll(columns);
    }

    void print(Iterator<Row> rows, OutputFormat format) throws IOException {
        switch (format) {
            case TABLE -> printTable(rows);
            case CSV -> {
                out.print(CSV.writeValueAsString(names));
                while (hasNext(rows)) {
                    out.print(CSV.writeValueAsString(cells(rows.next(), EMPTY_FIELD)));
                }
            }
            case JSON -> {
                while (hasNext(rows)) {
                    out.println(JSON.writeValueAsString(named(names, values(rows.next()))));
                }
            }
        }
        out.flush();
    }

    private boolean hasNext(Iterator<Row> rows) {
        // checkError flushes. It also ends a stream whose reader, such as head, has gone.
        return !(changelog && out.checkError()) && rows.hasNext();
    }

    private void printTable(Iterator<Row> rows) throws IOException {
        List<List<Object>> first = new ArrayList<>();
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

    private List<Object> cells(Row row, Object ifNull) throws IOException {
        List<Object> cells = new ArrayList<>();
        for (Object value : values(row)) {
            boolean structured =
                    value instanceof List || value instanceof Map || value instanceof BigDecimal;
            cells.add(
                    value == null
                            ? ifNull
                            : structured ? JSON.writeValueAsString(value) : value.toString());
        }
        return cells;
    }

    private List<@Nullable Object> values(Row row) {
        List<@Nullable Object> values = new ArrayList<>();
        if (changelog) {
            values.add(row.getKind().shortString());
        }
        IntStream.range(0, row.getArity()).forEach(i -> values.add(plain(row.getField(i))));
        return values;
    }

    /** The value as a number, boolean, string, list or map. */
    private static @Nullable Object plain(@Nullable Object value) {
        if (value == null || value instanceof Number || value instanceof Boolean) {
            return value;
        }
        if (value instanceof LocalDateTime time) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(time);
        }
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(i -> plain(Array.get(value, i)))
                    .toList();
        }
        if (value instanceof Row row) {
            return named(
                    List.copyOf(requireNonNull(row.getFieldNames(true))),
                    IntStream.range(0, row.getArity())
                            .mapToObj(i -> plain(row.getField(i)))
                            .toList());
        }
        if (value instanceof Map<?, ?> map) {
            return named(
                    map.keySet().stream().map(key -> String.valueOf(plain(key))).toList(),
                    map.values().stream().map(ResultPrinter::plain).toList());
        }
        return value.toString();
    }

    private static Map<String, @Nullable Object> named(
            List<String> names, List<? extends @Nullable Object> values) {
        Map<String, @Nullable Object> named = new LinkedHashMap<>();
        IntStream.range(0, names.size()).forEach(i -> named.put(names.get(i), values.get(i)));
        return named;
    }
}
