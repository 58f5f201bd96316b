package io.chunkwise.cli.describe;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.UnfitValueException;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.collection.DataFile;
import io.chunkwise.ndarray.collection.Entry;
import io.chunkwise.ndarray.collection.Location;
import io.chunkwise.ndarray.collection.Openers;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Store;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Tells a person what time a collection covers, for which it opens every dataset. */
public final class CollectionReport {

    private static final int MOST_LISTED = 20;

    /**
     * One dataset's times. They are text, which sorts alike in every calendar.
     *
     * @param series the names of the data variables; only datasets with the same names are checked
     *     for overlaps
     */
    private record Span(
            String dataset, Object series, String first, String last, String calendar) {}

    private record EntryReport(int datasets, List<Span> spans, List<String> failures) {}

    private CollectionReport() {}

    public static String of(Storage storage, Location location, String group) throws IOException {
        List<Entry> entries = location.list(storage);
        List<EntryReport> reports = Openers.map(entries, entry -> inspect(storage, entry, group));
        List<Span> spans =
                reports.stream()
                        .flatMap(each -> each.spans().stream())
                        .sorted(Comparator.comparing(Span::first))
                        .toList();
        List<DataFile> files = entries.stream().flatMap(entry -> entry.files().stream()).toList();
        StringBuilder text =
                new StringBuilder(location.path().toString())
                        .append(": a collection of ")
                        .append(reports.stream().mapToInt(EntryReport::datasets).sum())
                        .append(" datasets");
        if (files.stream().noneMatch(DataFile::isUnsized)) {
            text.append(" in ")
                    .append(
                            DatasetReport.bytes(
                                    files.stream()
                                            .mapToDouble(file -> (double) file.length())
                                            .sum()));
        }
        text.append('\n');
        if (!spans.isEmpty()) {
            text.append("Times from ")
                    .append(spans.get(0).first())
                    .append(" to ")
                    .append(
                            spans.stream()
                                    .map(Span::last)
                                    .max(Comparator.naturalOrder())
                                    .orElseThrow())
                    .append(", calendar ")
                    .append(
                            spans.stream()
                                    .map(Span::calendar)
                                    .distinct()
                                    .collect(Collectors.joining(" and ")))
                    .append('\n');
        }
        list("Times that overlap", overlaps(spans), text);
        list(
                "Cannot be read",
                reports.stream().flatMap(each -> each.failures().stream()).toList(),
                text);
        return text.toString();
    }

    private static EntryReport inspect(Storage storage, Entry entry, String group) {
        List<Span> spans = new ArrayList<>();
        int datasets = 0;
        try {
            Store store = entry.open(storage, group, List.of(), false);
            for (int member = 0; store != null && member < store.size(); member++) {
                Dataset dataset = store.open(member);
                datasets += dataset == null ? 0 : 1;
                Span span = dataset == null ? null : span(storage, dataset);
                if (span != null) {
                    spans.add(span);
                }
            }
            return new EntryReport(datasets, spans, List.of());
        } catch (IOException e) {
            return new EntryReport(datasets, spans, List.of(String.valueOf(e.getMessage())));
        } catch (UnfitValueException e) {
            return new EntryReport(datasets, spans, List.of(entry.path() + ": " + e.getMessage()));
        }
    }

    private static @Nullable Span span(Storage storage, Dataset dataset) throws IOException {
        List<Field> fields = Fields.of(dataset);
        // A scalar beside a time axis is usually a reference time, such as a forecast's start.
        Field time =
                fields.stream()
                        .filter(
                                field ->
                                        field.kind() == ValueKind.TIME
                                                && field.role() != Field.Role.BOUNDS)
                        .min(
                                Comparator.comparing((Field field) -> field.dimensions().isEmpty())
                                        .thenComparing(Field::role))
                        .orElse(null);
        CoordinateRange range = time == null ? null : CoordinateRange.of(storage, time);
        if (time == null || range == null) {
            return null;
        }
        Object variables =
                fields.stream()
                        .filter(field -> field.role() == Field.Role.DATA)
                        .map(Field::name)
                        .collect(Collectors.toSet());
        return new Span(
                (dataset.path() + " " + dataset.name()).strip(),
                variables,
                range.lowest(),
                range.highest(),
                DatasetReport.calendar(time));
    }

    /** Names each dataset that starts before an earlier one of the same variables has ended. */
    private static List<String> overlaps(List<Span> byStart) {
        List<String> overlaps = new ArrayList<>();
        Map<Object, Span> reachingFurthest = new HashMap<>();
        for (Span span : byStart) {
            Span earlier = reachingFurthest.get(span.series());
            boolean reachesFurther = earlier == null || span.last().compareTo(earlier.last()) > 0;
            if (earlier != null && span.first().compareTo(earlier.last()) <= 0) {
                overlaps.add(
                        earlier.dataset()
                                + " and "
                                + span.dataset()
                                + ": "
                                + span.first()
                                + " to "
                                + (reachesFurther ? earlier.last() : span.last()));
            }
            if (reachesFurther) {
                reachingFurthest.put(span.series(), span);
            }
        }
        return overlaps;
    }

    private static void list(String title, List<String> lines, StringBuilder text) {
        if (!lines.isEmpty()) {
            text.append('\n').append(title).append('\n');
            lines.stream()
                    .limit(MOST_LISTED)
                    .forEach(line -> text.append("  ").append(line).append('\n'));
        }
        if (lines.size() > MOST_LISTED) {
            text.append("  and ").append(lines.size() - MOST_LISTED).append(" more\n");
        }
    }
}
