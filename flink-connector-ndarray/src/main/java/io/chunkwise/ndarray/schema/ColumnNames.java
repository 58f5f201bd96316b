package io.chunkwise.ndarray.schema;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.TimePart;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;

import org.apache.flink.table.api.ValidationException;

import org.jspecify.annotations.Nullable;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds what a name means in a dataset: exactly, or else as the one match ignoring case. */
final class ColumnNames {

    private final Dataset dataset;
    private final List<Field> fields;
    private final Map<String, Origin> origins = new LinkedHashMap<>();

    ColumnNames(Dataset dataset, List<Field> fields) {
        this.dataset = dataset;
        this.fields = fields;
        fields.forEach(field -> origins.put(field.name(), new Origin.Stored(field, null)));
        for (Field field : fields) {
            field.dimensions()
                    .forEach(
                            dimension ->
                                    origins.putIfAbsent(
                                            dimension.name(), new Origin.Index(dimension)));
            if (field.kind() == ValueKind.TIME) {
                for (TimePart part : TimePart.values()) {
                    origins.putIfAbsent(
                            part.columnName(field.name()), new Origin.Stored(field, part));
                }
            }
        }
        // A GRIB variable gets a longer name in a file that needs one. Aliases let one column name
        // find the variable in every file.
        for (Field field : fields) {
            for (Object alias : field.variable().attributes().list("GRIB_aliases")) {
                origins.putIfAbsent(alias.toString(), new Origin.Stored(field, null));
            }
        }
    }

    /** The given names that are dimensions of the dataset. */
    static List<String> dimensionsAmong(Dataset dataset, List<String> names) {
        return names.stream()
                .filter(
                        name ->
                                dataset.dimensions().stream()
                                        .anyMatch(own -> own.name().equalsIgnoreCase(name)))
                .toList();
    }

    static boolean hasDimensions(Dataset dataset, List<String> names) {
        return dimensionsAmong(dataset, names).equals(names);
    }

    @Nullable Origin find(String column) {
        return match(column, origins.keySet()).map(origins::get).orElse(null);
    }

    Origin origin(String column) {
        Origin origin = find(column);
        if (origin == null) {
            throw unknownColumn(column);
        }
        return origin;
    }

    /**
     * Finds a dimension by name. Unrelated variables may give one name different lengths, so the
     * dimensions of the declared columns are searched first.
     */
    Dimension dimension(String name, List<Dimension> declared) {
        List<Dimension> known =
                Stream.concat(
                                declared.stream(),
                                fields.stream().flatMap(field -> field.dimensions().stream()))
                        .distinct()
                        .toList();
        List<String> names = known.stream().map(Dimension::name).distinct().toList();
        String exact =
                match(name, names)
                        .orElseThrow(
                                () ->
                                        new ValidationException(
                                                dataset.path()
                                                        + ": there is no dimension '"
                                                        + name
                                                        + "'. The dimensions are "
                                                        + names
                                                        + "."));
        return known.stream()
                .filter(dimension -> dimension.name().equals(exact))
                .findFirst()
                .orElseThrow();
    }

    private Optional<String> match(String name, Collection<String> names) {
        if (names.contains(name)) {
            return Optional.of(name);
        }
        List<String> similar = names.stream().filter(name::equalsIgnoreCase).toList();
        if (similar.size() > 1) {
            throw new ValidationException(
                    dataset.path()
                            + ": '"
                            + name
                            + "' could be any of "
                            + similar
                            + ". Spell it exactly.");
        }
        return similar.stream().findFirst();
    }

    private ValidationException unknownColumn(String column) {
        List<String> columns =
                origins.entrySet().stream()
                        .filter(
                                entry ->
                                        !(entry.getValue() instanceof Origin.Stored stored
                                                && !stored.field().name().equals(entry.getKey())))
                        .map(Map.Entry::getKey)
                        .toList();
        String groups =
                dataset.groups().isEmpty()
                        ? ""
                        : " The option 'group' selects one of " + dataset.groups() + ".";
        return new ValidationException(
                dataset.path()
                        + ": there is no column '"
                        + column
                        + "'. The variables and dimensions are "
                        + columns
                        + "."
                        + groups);
    }
}
