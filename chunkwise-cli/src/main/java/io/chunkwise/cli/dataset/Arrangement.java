package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.model.Dimension;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Stream;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

/**
 * Where each {@link CollectionMember} lies in the one dataset that joins them all.
 *
 * <p>Members are placed by their coordinates, so monthly files make one time axis and tiles make a
 * mosaic. If that would put two members on the same cells, they are stacked along a new dimension:
 * a scalar coordinate, captures of the path pattern, or else {@code file}.
 */
final class Arrangement {

    private static final String FILE = "file";

    private final List<CollectionMember> members;
    private final List<JoinedAxis> axes = new ArrayList<>();
    private final Map<String, Long> longestLengths = new HashMap<>();

    /** Two members that hold a variable in the same place. */
    record Overlap(String variable, int one, int other) {}

    /**
     * @param along a dimension along which the members follow each other, or null
     */
    Arrangement(List<CollectionMember> members, @Nullable String along) throws IOException {
        this.members = members;
        Set<String> labelled = new LinkedHashSet<>();
        for (CollectionMember member : members) {
            for (Dimension dimension : member.dataset().dimensions()) {
                longestLengths.merge(dimension.name(), dimension.length(), Math::max);
                member.dataset()
                        .coordinate(dimension.name())
                        .ifPresent(coordinate -> labelled.add(coordinate.name()));
            }
        }
        if (along != null) {
            if (!longestLengths.containsKey(along)) {
                throw new IOException(
                        "There is no dimension '"
                                + along
                                + "'. The dimensions are "
                                + new TreeSet<>(longestLengths.keySet())
                                + ".");
            }
            axes.add(JoinedAxis.endToEnd(along, members));
            labelled.remove(along);
        }
        for (String name : labelled) {
            Optional.ofNullable(JoinedAxis.ofCoordinate(name, members, /* isNew= */ false))
                    .ifPresent(axes::add);
        }
        Overlap overlap = mainOverlap(axes);
        if (overlap != null) {
            axes.addAll(0, findStackingAxes(overlap));
        }
    }

    /** The dimensions along which members differ, with the newly added dimensions first. */
    List<JoinedAxis> axes() {
        return axes;
    }

    Optional<JoinedAxis> axis(String name) {
        return axes.stream().filter(axis -> axis.name().equals(name)).findFirst();
    }

    /**
     * A dimension of the joined dataset. If it has no coordinate, it is as long as in the longest
     * member, and the other members are padded.
     */
    Dimension dimension(String name) {
        return axis(name)
                .map(JoinedAxis::dimension)
                .orElseGet(() -> new Dimension(name, requireNonNull(longestLengths.get(name))));
    }

    /**
     * Finds two of a variable's holders whose indexes intersect along all the given axes, or
     * returns null.
     */
    static @Nullable Overlap overlap(
            String variable, List<Integer> holders, List<JoinedAxis> comparedAxes) {
        if (comparedAxes.isEmpty()) {
            return holders.size() < 2
                    ? null
                    : new Overlap(variable, holders.get(0), holders.get(1));
        }
        JoinedAxis swept =
                Collections.max(
                        comparedAxes,
                        Comparator.comparingLong(
                                axis ->
                                        axis.isNew()
                                                ? Integer.MAX_VALUE + axis.dimension().length()
                                                : axis.dimension().length()));
        List<Integer> ordered =
                holders.stream()
                        .filter(member -> !swept.indexesOf(member).isEmpty())
                        .sorted(Comparator.comparingLong(member -> swept.indexesOf(member).first()))
                        .toList();
        for (int i = 0; i < ordered.size(); i++) {
            int one = ordered.get(i);
            long end = swept.indexesOf(one).end();
            for (int j = i + 1;
                    j < ordered.size() && swept.indexesOf(ordered.get(j)).first() < end;
                    j++) {
                int other = ordered.get(j);
                if (comparedAxes.stream()
                        .noneMatch(
                                axis ->
                                        axis.indexesOf(one)
                                                .intersect(axis.indexesOf(other))
                                                .isEmpty())) {
                    return new Overlap(variable, one, other);
                }
            }
        }
        return null;
    }

    /** The error for an overlap, which names the first place that the two members share. */
    IOException overlapError(Overlap overlap, List<JoinedAxis> comparedAxes) throws IOException {
        StringJoiner place = new StringJoiner(", ", " at ", "").setEmptyValue("");
        for (JoinedAxis axis : comparedAxes) {
            place.add(
                    axis.name()
                            + " = "
                            + axis.labels()
                                    .apply(
                                            (int)
                                                    axis.indexesOf(overlap.one())
                                                            .intersect(
                                                                    axis.indexesOf(overlap.other()))
                                                            .first()));
        }
        OutputVariable time = timeAxisOf(overlap).orElse(null);
        if (comparedAxes.isEmpty() && time != null && time.bytes() > 0) {
            place.add(time.name() + " = " + time.describe(time.values().get(0)));
        }
        return new IOException(
                "%s and %s both hold '%s'%s. Leave one out with a glob, or tell them apart by a capture such as -o 'path.pattern={member}.nc'."
                        .formatted(
                                members.get(overlap.one()).label(),
                                members.get(overlap.other()).label(),
                                overlap.variable(),
                                place));
    }

    /** Finds an overlap in any of the members' main variables, or returns null. */
    private @Nullable Overlap mainOverlap(List<JoinedAxis> comparedAxes) {
        Map<String, List<Integer>> holders = new LinkedHashMap<>();
        Map<String, List<String>> dimensions = new HashMap<>();
        for (int member = 0; member < members.size(); member++) {
            for (OutputVariable variable : members.get(member).dataset().mainVariables()) {
                holders.computeIfAbsent(variable.name(), name -> new ArrayList<>()).add(member);
                dimensions.putIfAbsent(variable.name(), variable.dimensionNames());
            }
        }
        for (Map.Entry<String, List<Integer>> variable : holders.entrySet()) {
            List<String> own = requireNonNull(dimensions.get(variable.getKey()));
            Overlap overlap =
                    overlap(
                            variable.getKey(),
                            variable.getValue(),
                            comparedAxes.stream()
                                    .filter(axis -> axis.isNew() || own.contains(axis.name()))
                                    .toList());
            if (overlap != null) {
                return overlap;
            }
        }
        return null;
    }

    /**
     * Finds new dimensions along which the members do not overlap, or fails. It tries each scalar
     * coordinate, each capture, all captures together, and then {@code file}.
     */
    private List<JoinedAxis> findStackingAxes(Overlap overlap) throws IOException {
        boolean hasTimeAxis = timeAxisOf(overlap).isPresent();
        List<JoinedAxis> scalars =
                scalarCoordinates().stream().filter(axis -> axis.isTime() != hasTimeAxis).toList();
        List<JoinedAxis> captures =
                members.get(0).captures().keySet().stream()
                        .filter(this::isUnused)
                        .map(
                                name ->
                                        JoinedAxis.ofLabels(
                                                name,
                                                members.stream()
                                                        .map(
                                                                member ->
                                                                        requireNonNull(
                                                                                member.captures()
                                                                                        .get(name)))
                                                        .toList()))
                        .toList();
        List<List<JoinedAxis>> candidates = new ArrayList<>();
        Stream.concat(scalars.stream(), captures.stream()).map(List::of).forEach(candidates::add);
        candidates.add(captures);
        if (!hasTimeAxis && scalars.isEmpty() && isUnused(FILE)) {
            List<String> names = members.stream().map(CollectionMember::name).toList();
            candidates.add(
                    List.of(
                            JoinedAxis.ofLabels(
                                    FILE,
                                    Set.copyOf(names).size() == names.size()
                                            ? names
                                            : members.stream()
                                                    .map(CollectionMember::label)
                                                    .toList())));
        }
        for (List<JoinedAxis> candidate : candidates) {
            if (mainOverlap(Stream.concat(candidate.stream(), axes.stream()).toList()) == null) {
                return candidate;
            }
        }
        List<JoinedAxis> comparedAxes =
                Stream.concat(scalars.stream().filter(JoinedAxis::isTime).limit(1), axes.stream())
                        .toList();
        Overlap left = requireNonNullElse(mainOverlap(comparedAxes), overlap);
        List<String> own =
                members.get(left.one())
                        .dataset()
                        .variable(left.variable())
                        .orElseThrow()
                        .dimensionNames();
        throw overlapError(
                left,
                comparedAxes.stream()
                        .filter(axis -> axis.isNew() || own.contains(axis.name()))
                        .toList());
    }

    /**
     * An axis for each scalar coordinate that every member has, and whose value differs among them.
     */
    private List<JoinedAxis> scalarCoordinates() throws IOException {
        List<JoinedAxis> scalars = new ArrayList<>();
        OutputDataset first = members.get(0).dataset();
        for (OutputVariable variable : first.variables()) {
            if (first.role(variable) == Field.Role.COORDINATE
                    && members.stream()
                            .allMatch(
                                    member ->
                                            member.dataset()
                                                    .variable(variable.name())
                                                    .filter(own -> own.dimensions().isEmpty())
                                                    .isPresent())) {
                Optional.ofNullable(
                                JoinedAxis.ofCoordinate(
                                        variable.name(), members, /* isNew= */ true))
                        .ifPresent(scalars::add);
            }
        }
        return scalars;
    }

    private Optional<OutputVariable> timeAxisOf(Overlap overlap) {
        OutputDataset dataset = members.get(overlap.one()).dataset();
        return dataset.variable(overlap.variable()).orElseThrow().dimensionNames().stream()
                .flatMap(name -> dataset.coordinate(name).stream())
                .filter(coordinate -> coordinate.field().kind() == ValueKind.TIME)
                .findFirst();
    }

    private boolean isUnused(String name) {
        return !longestLengths.containsKey(name)
                && members.stream().allMatch(member -> member.dataset().variable(name).isEmpty());
    }
}
