package io.chunkwise.ndarray.collection;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.cf.Crs;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.Fields;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dataset;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.Path;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import static java.util.Objects.requireNonNull;

/**
 * Joins files that hold a variable each, cell by cell, into one dataset. They are the files whose
 * paths differ only in the pattern's {@code {variable}}: with {@code {scene}/{variable}.tif},
 * {@code T33/B04.tif} and {@code T33/B08.tif} give the variables {@code B04} and {@code B08}.
 */
final class JoinedFiles {

    /** Names that say nothing: those of GeoTIFF bands, and those that GDAL and xarray make up. */
    private static final Pattern ANONYMOUS =
            Pattern.compile("(?i)band_?\\d+|__xarray_dataarray_variable__");

    private final Storage storage;
    private final List<String> columns;
    private final List<Part> parts = new ArrayList<>();

    /**
     * One file, with the text that {@code {variable}} matched in its path and the names of its
     * {@link MainVariables}.
     */
    private record Part(
            String capture, Dataset dataset, List<Field> fields, List<String> mainVariables) {}

    JoinedFiles(Storage storage, List<String> columns) {
        this.storage = storage;
        this.columns = columns;
    }

    void add(DataFile file, Store store) throws IOException {
        if (store.isContainer()) {
            throw new IOException(
                    file.path() + ": a store of many datasets cannot be joined by {variable}");
        }
        Dataset dataset = requireNonNull(store.open(0));
        List<Field> fields = Fields.of(dataset);
        parts.add(new Part(file.variable(), dataset, fields, MainVariables.of(fields)));
    }

    /** Null if no file was added. */
    @Nullable Dataset join(Path path) throws IOException {
        if (parts.isEmpty()) {
            return null;
        }
        List<Part> wanted = parts.stream().filter(this::isWanted).toList();
        List<Part> joined = wanted.isEmpty() ? parts.subList(0, 1) : onFinestGrid(wanted);
        Map<String, Variable> variables = new LinkedHashMap<>();
        Set<String> ambiguous = new HashSet<>();
        for (int i = 0; i < joined.size(); i++) {
            Part part = joined.get(i);
            for (Part earlier : joined.subList(0, i)) {
                requireSameGrid(earlier, part, ambiguous);
            }
            for (Variable variable : part.dataset().variables()) {
                String name = nameOf(part, variable.name());
                variables.putIfAbsent(name, variable.withName(name));
            }
        }
        variables.keySet().removeAll(ambiguous);
        Dataset first = joined.get(0).dataset();
        return new Dataset(
                path,
                first.format(),
                first.attributes(),
                List.copyOf(variables.values()),
                List.of());
    }

    /**
     * Puts each image on the finest grid among them, since a scene's bands may have resolutions
     * that are whole multiples of the finest.
     */
    private List<Part> onFinestGrid(List<Part> given) {
        Dataset finest =
                given.stream()
                        .map(Part::dataset)
                        .max(Comparator.comparingLong(Refinement::pixels))
                        .orElseThrow();
        return given.stream()
                .map(
                        part -> {
                            Dataset refined = Refinement.refine(storage, part.dataset(), finest);
                            return new Part(
                                    part.capture(),
                                    refined,
                                    Fields.of(refined),
                                    part.mainVariables());
                        })
                .toList();
    }

    /**
     * Whether the table declares one of the file's data variables, or no columns at all. Other
     * files are left out, so that a band with an unsuitable grid matters only to tables that use
     * it.
     */
    private boolean isWanted(Part part) {
        return columns.isEmpty()
                || part.fields().stream()
                        .anyMatch(
                                field ->
                                        field.role() == Field.Role.DATA
                                                && !field.dimensions().isEmpty()
                                                && isDeclared(nameOf(part, field.name())));
    }

    /**
     * A variable's name in the joined dataset. A main variable is named after its file's capture if
     * its own name is anonymous, is shared with another file, or is undeclared while the capture is
     * declared. In a file with several main variables, the last rule does not apply and the capture
     * becomes a prefix.
     */
    private String nameOf(Part part, String own) {
        if (!part.mainVariables().contains(own)) {
            return own;
        }
        boolean alone = part.mainVariables().size() == 1;
        boolean renamed =
                ANONYMOUS.matcher(own).matches()
                        || parts.stream()
                                        .filter(other -> other.mainVariables().contains(own))
                                        .count()
                                > 1
                        || (alone && isDeclared(part.capture()) && !isDeclared(own));
        return !renamed ? own : alone ? part.capture() : part.capture() + "_" + own;
    }

    private boolean isDeclared(String name) {
        return columns.stream().anyMatch(name::equalsIgnoreCase);
    }

    /**
     * @param ambiguous receives the names of scalar coordinates, such as a height, on which the
     *     files differ. That is no error, except for a time.
     */
    private void requireSameGrid(Part one, Part other, Set<String> ambiguous) throws IOException {
        Crs crs = Crs.of(one.dataset());
        Crs otherCrs = Crs.of(other.dataset());
        if (crs.clashesWith(otherCrs)) {
            throw gridMismatch(one, other, "their CRSs are '" + crs + "' and '" + otherCrs + "'");
        }
        Set<Dimension> mine = mainDimensions(one);
        Set<Dimension> theirs = mainDimensions(other);
        if (!mine.containsAll(theirs) && !theirs.containsAll(mine)) {
            throw gridMismatch(one, other, "their dimensions are " + mine + " and " + theirs);
        }
        for (Field field : one.fields()) {
            for (Field namesake : other.fields()) {
                if (field.isCoordinate()
                        && field.name().equals(namesake.name())
                        && !SameCoordinates.test(storage, field, namesake)) {
                    if (!field.dimensions().isEmpty() || field.kind() == ValueKind.TIME) {
                        throw gridMismatch(
                                one, other, "their values of '" + field.name() + "' differ");
                    }
                    ambiguous.add(field.name());
                }
            }
        }
    }

    private static Set<Dimension> mainDimensions(Part part) {
        return part.fields().stream()
                .filter(field -> part.mainVariables().contains(field.name()))
                .flatMap(field -> field.dimensions().stream())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    private static IOException gridMismatch(Part one, Part other, String how) {
        return new IOException(
                one.dataset().path()
                        + " and "
                        + other.dataset().path()
                        + " cannot be joined, because they are on different grids: "
                        + how);
    }
}
