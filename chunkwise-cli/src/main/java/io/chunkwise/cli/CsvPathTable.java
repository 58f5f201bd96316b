package io.chunkwise.cli;

import io.chunkwise.core.io.Storage;
import io.chunkwise.core.memory.Bytes;

import org.apache.flink.core.fs.Path;
import org.apache.flink.table.types.logical.RowType;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import org.jspecify.annotations.Nullable;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A CSV file with a header. Flink's own CSV format knows one dialect and no header, so it is given
 * a temporary copy in that dialect.
 */
final class CsvPathTable implements PathTable {

    private static final int LIKELY_BYTES = 1 << 20;
    private static final int MOST_BYTES = 128 << 20;

    /** Excel reads the separator from such a first line, and so some tools write one. */
    private static final Pattern SEPARATOR_LINE = Pattern.compile("sep=(.)\\R");

    private final Path path;
    private final String text;
    private final char separator;
    private final List<CsvColumn> columns = new ArrayList<>();
    private long rowCount;

    private CsvPathTable(Path path) throws IOException {
        this.path = path;
        String all;
        try (Bytes bytes = new Storage().readWhole(path, LIKELY_BYTES, MOST_BYTES)) {
            if (bytes == null) {
                throw new FileNotFoundException(path + ": no such file");
            }
            all = TextFiles.decode(bytes.buffer());
        }
        Matcher stated = SEPARATOR_LINE.matcher(all);
        boolean isStated = stated.lookingAt();
        this.text = isStated ? all.substring(stated.end()) : all;
        this.separator = isStated ? stated.group(1).charAt(0) : separatorOf(text);
        read(
                this::addColumns,
                row -> {
                    rowCount++;
                    for (int i = 0; i < Math.min(row.length, columns.size()); i++) {
                        columns.get(i).observe(row[i]);
                    }
                });
    }

    /** The table, or null if the path is not named as a CSV file. */
    static @Nullable PathTable find(String path, Map<String, String> options) throws IOException {
        Path file = Storage.parse(path);
        if (!file.getName().matches("(?is).*\\.[ct]sv")) {
            return null;
        }
        if (!options.isEmpty()) {
            throw new IOException(file + ": a CSV file takes no options");
        }
        return new CsvPathTable(file);
    }

    /** Whichever of comma, semicolon and tab occurs most often in the header, outside quotes. */
    private static char separatorOf(String text) {
        String header = text.strip().lines().findFirst().orElse("").replaceAll("\"[^\"]*\"", "");
        return Stream.of(',', ';', '\t')
                .max(
                        Comparator.comparingLong(
                                sign -> header.chars().filter(c -> c == sign).count()))
                .orElseThrow();
    }

    private void addColumns(String[] header) throws IOException {
        for (int i = 0; i < header.length; i++) {
            // pandas leaves the name of its index empty.
            String name = header[i].isBlank() ? "column_" + (i + 1) : header[i].strip();
            if (columns.stream().anyMatch(column -> column.name().equals(name))) {
                throw new IOException(path + ": the header has the name '" + name + "' twice");
            }
            columns.add(new CsvColumn(name, separator == ';'));
        }
    }

    private interface RowHandler {
        void accept(String[] fields) throws IOException;
    }

    private void read(RowHandler header, RowHandler rows) throws IOException {
        try (MappingIterator<String[]> lines =
                new CsvMapper()
                        .readerFor(String[].class)
                        .with(CsvSchema.emptySchema().withColumnSeparator(separator))
                        .with(CsvParser.Feature.WRAP_AS_ARRAY)
                        .readValues(text)) {
            long number = 0;
            while (lines.hasNextValue()) {
                String[] fields = lines.nextValue();
                // A spreadsheet saves a row that was cleared as separators alone.
                if (Stream.of(fields).allMatch(String::isBlank)) {
                    continue;
                }
                if (number++ == 0) {
                    header.accept(fields);
                } else if (Arrays.stream(fields).skip(columns.size()).allMatch(String::isBlank)) {
                    rows.accept(fields);
                } else {
                    throw new IOException(
                            String.format(
                                    Locale.ROOT,
                                    "%s: row %d has %d fields, but the header has %d",
                                    path,
                                    number - 1,
                                    fields.length,
                                    columns.size()));
                }
            }
            if (number == 0) {
                throw new IOException(path + ": the file is empty, and so has no header");
            }
        } catch (JsonProcessingException e) {
            throw new IOException(path + ": not valid CSV: " + e.getOriginalMessage(), e);
        }
    }

    @Override
    public String summary() {
        return String.format(Locale.ROOT, "%s (CSV)\n\n  %,d rows\n", path, rowCount);
    }

    @Override
    public TableDefinition definition(Predicate<String> isNamed) throws IOException {
        java.nio.file.Path copy = Files.createTempFile(TempFolder.path(), "table", ".csv");
        copy.toFile().deleteOnExit();
        try (Writer out = Files.newBufferedWriter(copy)) {
            read(
                    header -> {},
                    row -> {
                        StringJoiner line = new StringJoiner(",", "", "\n");
                        for (int i = 0; i < columns.size(); i++) {
                            String field = i < row.length ? columns.get(i).normalise(row[i]) : null;
                            line.add(ValueText.csvField(field == null ? "" : field));
                        }
                        out.write(line.toString());
                    });
        }
        Map<String, String> options = new LinkedHashMap<>();
        options.put("connector", "filesystem");
        options.put("path", copy.toUri().toString());
        options.put("format", "csv");
        options.put("csv.null-literal", "");
        return new TableDefinition(rowType(), List.of(), options);
    }

    /**
     * Lists only the columns, since a CREATE TABLE would name the temporary copy, which is deleted
     * on exit.
     */
    @Override
    public String declaration() {
        StringJoiner lines = new StringJoiner("\n  ", "Columns\n  ", "");
        rowType().getFields().forEach(field -> lines.add(field.asSummaryString()));
        return lines.toString();
    }

    private RowType rowType() {
        return new RowType(
                columns.stream()
                        .map(column -> new RowType.RowField(column.name(), column.type()))
                        .toList());
    }
}
