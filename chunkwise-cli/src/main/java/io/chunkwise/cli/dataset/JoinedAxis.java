package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.rechunk.AxisMap;

import org.jspecify.annotations.Nullable;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import static java.util.Objects.requireNonNull;

/**
 * A dimension along which the members of a collection lie in different places.
 *
 * @param places for each member, where its indexes lie; null for a member without the dimension
 * @param labels a text for each index
 * @param isNew whether no member has the dimension, so that each member lies at one index of it
 */
record JoinedAxis(
        Dimension dimension,
        List<@Nullable AxisMap> places,
        IntFunction<String> labels,
        boolean isNew,
        boolean isTime) {

    /** The union of the members' coordinates, or null if they are all the same. */
    static @Nullable JoinedAxis ofCoordinate(
            String name, List<CollectionMember> members, boolean isNew) throws IOException {
        List<@Nullable OutputVariable> coordinates = new ArrayList<>();
        for (CollectionMember member : members) {
            coordinates.add(
                    (isNew ? member.dataset().variable(name) : member.dataset().coordinate(name))
                            .orElse(null));
        }
        List<OutputVariable> present = coordinates.stream().filter(Objects::nonNull).toList();
        boolean floats =
                present.stream()
                        .anyMatch(coordinate -> coordinate.field().kind() == ValueKind.FLOAT);
        boolean single =
                present.stream().anyMatch(coordinate -> coordinate.type().equals(Recoding.FLOAT32));
        // Most members have the same values, which are then kept once.
        Map<List<@Nullable Object>, List<@Nullable Object>> distinct = new LinkedHashMap<>();
        List<@Nullable List<@Nullable Object>> values = new ArrayList<>();
        for (int i = 0; i < members.size(); i++) {
            OutputVariable coordinate = coordinates.get(i);
            if (coordinate == null) {
                values.add(null);
                continue;
            }
            CommonEncoding.requireSameKind(
                    members.get(coordinates.indexOf(present.get(0))),
                    present.get(0),
                    members.get(i),
                    coordinate);
            List<@Nullable Object> own = coordinate.values();
            if (floats) {
                own.replaceAll(
                        value ->
                                value instanceof Number number
                                        ? Double.valueOf(
                                                single ? number.floatValue() : number.doubleValue())
                                        : value);
            }
            values.add(distinct.computeIfAbsent(own, same -> same));
        }
        if (distinct.size() == 1) {
            return null;
        }
        for (int i = 0; i < members.size(); i++) {
            List<@Nullable Object> own = values.get(i);
            if (own != null && (own.contains(null) || new HashSet<>(own).size() < own.size())) {
                throw new IOException(
                        members.get(i).label()
                                + ": its '"
                                + name
                                + "' lacks or repeats a value, so it has no place beside the other files");
            }
        }
        List<Object> union = union(distinct.keySet());
        return of(
                name,
                union,
                values,
                index -> present.get(0).describe(union.get(index)),
                isNew,
                present.get(0).field().kind() == ValueKind.TIME);
    }

    /** A new dimension, with an index for each distinct label. */
    static JoinedAxis ofLabels(String name, List<String> labels) {
        List<Object> union = List.copyOf(new LinkedHashSet<Object>(labels));
        List<@Nullable List<@Nullable Object>> values = new ArrayList<>();
        labels.forEach(label -> values.add(Collections.<@Nullable Object>singletonList(label)));
        return of(
                name,
                union,
                values,
                index -> (String) union.get(index),
                /* isNew= */ true,
                /* isTime= */ false);
    }

    /** The members one after another along a dimension that they have. */
    static JoinedAxis endToEnd(String name, List<CollectionMember> members) {
        List<@Nullable AxisMap> places = new ArrayList<>();
        int length = 0;
        for (CollectionMember member : members) {
            int start = length;
            Optional<Dimension> own =
                    member.dataset().dimensions().stream()
                            .filter(dimension -> dimension.name().equals(name))
                            .findFirst();
            length = Math.toIntExact(length + own.map(Dimension::length).orElse(0L));
            places.add(
                    own.isEmpty() ? null : AxisMap.of(0, IntStream.range(start, length).toArray()));
        }
        return new JoinedAxis(
                new Dimension(name, length),
                places,
                Integer::toString,
                /* isNew= */ false,
                /* isTime= */ false);
    }

    String name() {
        return dimension.name();
    }

    /** The indexes that a member has; all of them if it lacks the dimension. */
    IndexRanges indexesOf(int member) {
        AxisMap own = places.get(member);
        return own == null ? IndexRanges.of(0, dimension.length()) : own.targets();
    }

    private static JoinedAxis of(
            String name,
            List<Object> union,
            List<@Nullable List<@Nullable Object>> values,
            IntFunction<String> labels,
            boolean isNew,
            boolean isTime) {
        Map<@Nullable Object, Integer> indexes = new HashMap<>();
        union.forEach(value -> indexes.put(value, indexes.size()));
        List<@Nullable AxisMap> places = new ArrayList<>();
        for (List<@Nullable Object> own : values) {
            places.add(
                    own == null
                            ? null
                            : AxisMap.of(
                                    0,
                                    own.stream()
                                            .mapToInt(value -> requireNonNull(indexes.get(value)))
                                            .toArray()));
        }
        return new JoinedAxis(new Dimension(name, union.size()), places, labels, isNew, isTime);
    }

    /**
     * The distinct values of the axes. Strings keep the order in which they appear. Numbers are
     * sorted in the direction of the first axis that has several values.
     */
    private static List<Object> union(Collection<List<@Nullable Object>> axes) {
        List<Object> union =
                axes.stream()
                        .flatMap(List::stream)
                        .map(Objects::requireNonNull)
                        .distinct()
                        .collect(Collectors.toCollection(ArrayList::new));
        if (union.get(0) instanceof Number) {
            Comparator<Object> rising =
                    union.get(0) instanceof Long
                            ? Comparator.comparing(Long.class::cast)
                            : Comparator.comparing(Double.class::cast);
            boolean falls =
                    axes.stream()
                            .filter(own -> own.size() > 1)
                            .findFirst()
                            .filter(
                                    own ->
                                            rising.compare(
                                                            requireNonNull(own.get(0)),
                                                            requireNonNull(own.get(own.size() - 1)))
                                                    > 0)
                            .isPresent();
            union.sort(falls ? rising.reversed() : rising);
        }
        return union;
    }
}
