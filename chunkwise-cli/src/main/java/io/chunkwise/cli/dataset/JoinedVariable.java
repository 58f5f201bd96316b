package io.chunkwise.cli.dataset;

import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.cf.ValueKind;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Attributes;
import io.chunkwise.ndarray.model.Dimension;
import io.chunkwise.ndarray.model.ElementType;
import io.chunkwise.ndarray.rechunk.AxisMap;
import io.chunkwise.ndarray.rechunk.JoinedCells;
import io.chunkwise.ndarray.rechunk.PlacedCells;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

/**
 * One variable of a collection, put together from the members that have it. Where members repeat
 * it, as they do a land mask, it is kept once. If their copies differ, it gets the dimension along
 * which those members lie apart, so that no value is lost.
 */
final class JoinedVariable {

    // A variable that is both large and nearly empty is refused, since the files probably form no
    // grid.
    private static final long SMALL_CELLS = 1 << 24;
    private static final long MOST_CELLS_PER_VALUE = 100;

    private final String name;
    private final List<CollectionMember> members;
    private final Arrangement arrangement;
    private final Map<Integer, OutputVariable> parts = new LinkedHashMap<>();
    private final Map<Integer, Long> digests = new HashMap<>();
    private final List<String> dimensions = new ArrayList<>();
    private final Field.Role role;

    JoinedVariable(String name, List<CollectionMember> members, Arrangement arrangement) {
        this.name = name;
        this.members = members;
        this.arrangement = arrangement;
        for (int member = 0; member < members.size(); member++) {
            OutputVariable part = members.get(member).dataset().variable(name).orElse(null);
            if (part != null) {
                parts.put(member, part);
            }
        }
        int first = parts.keySet().iterator().next();
        this.role = members.get(first).dataset().role(part(first));
        // Files may give the length of a string different names.
        dimensions.addAll(
                Collections.max(
                                parts.values(),
                                Comparator.comparingLong(
                                        part ->
                                                part.isCharArray()
                                                        ? part.shape()[part.dimensions().size() - 1]
                                                        : 0))
                        .dimensionNames());
    }

    OutputVariable join() throws IOException {
        int rank = dimensions.size();
        boolean stacked = role == Field.Role.DATA && rank > 0;
        dimensions.addAll(
                0,
                arrangement.axes().stream()
                        .filter(axis -> axis.isNew() && (stacked || axis.name().equals(name)))
                        .map(JoinedAxis::name)
                        .toList());
        List<Integer> kept = withoutRepeats();
        List<JoinedAxis> along = joinedAxes();
        Arrangement.Overlap overlap =
                role == Field.Role.DATA ? Arrangement.overlap(name, kept, along) : null;
        if (overlap != null) {
            throw arrangement.overlapError(overlap, along);
        }
        List<Dimension> whole = dimensions.stream().map(arrangement::dimension).toList();
        List<List<AxisMap>> places = new ArrayList<>();
        long filledCells = 0;
        for (int member : kept) {
            List<AxisMap> own = places(member, rank);
            places.add(own);
            filledCells += new Box(own.stream().map(AxisMap::targets).toList()).size();
        }
        long cells = Box.whole(whole).size();
        if (cells > SMALL_CELLS && cells / MOST_CELLS_PER_VALUE > filledCells) {
            throw new IOException(
                    "The files' coordinates are too scattered for one grid: %d values of '%s' would lie in %s. To put the files end to end, name the dimension with --along."
                            .formatted(filledCells, name, whole));
        }
        List<OutputVariable> recodedParts =
                CommonEncoding.of(
                        kept.stream().map(members::get).toList(),
                        kept.stream().map(this::part).toList(),
                        filledCells < cells);
        return new OutputVariable(
                name,
                whole,
                recodedParts.get(0).type(),
                recodedParts.get(0).attributes(),
                new JoinedCells(
                        IntStream.range(0, kept.size())
                                .mapToObj(
                                        i ->
                                                new PlacedCells(
                                                        recodedParts.get(i).cells(), places.get(i)))
                                .toList()));
    }

    /**
     * Picks one member for each place. If two members in one place hold different values, it adds a
     * dimension that separates them and starts again.
     */
    private List<Integer> withoutRepeats() throws IOException {
        List<JoinedAxis> along = joinedAxes();
        Map<List<IndexRanges>, Integer> byPlace = new LinkedHashMap<>();
        for (int member : parts.keySet()) {
            Integer earlier =
                    byPlace.putIfAbsent(
                            along.stream().map(axis -> axis.indexesOf(member)).toList(), member);
            // A dimension's coordinate needs no digest, since the arrangement has compared its
            // values.
            if (earlier != null
                    && !dimensions.equals(List.of(name))
                    && digest(earlier) != digest(member)) {
                JoinedAxis separatingAxis =
                        arrangement.axes().stream()
                                .filter(
                                        axis ->
                                                !dimensions.contains(axis.name())
                                                        && !axis.indexesOf(earlier)
                                                                .equals(axis.indexesOf(member)))
                                .findFirst()
                                .orElseThrow(
                                        () ->
                                                new IOException(
                                                        "'%s' differs between %s and %s, which lie in the same place. Convert them apart, or join them with -o 'path.pattern={variable}_*.nc'."
                                                                .formatted(
                                                                        name,
                                                                        members.get(earlier)
                                                                                .label(),
                                                                        members.get(member)
                                                                                .label())));
                dimensions.add(0, separatingAxis.name());
                return withoutRepeats();
            }
        }
        return List.copyOf(byPlace.values());
    }

    private List<JoinedAxis> joinedAxes() {
        return dimensions.stream()
                .flatMap(dimension -> arrangement.axis(dimension).stream())
                .toList();
    }

    /**
     * Where a member's cells lie along each dimension of the joined variable.
     *
     * @param rank how many of the last dimensions the members' own variables have
     */
    private List<AxisMap> places(int member, int rank) throws IOException {
        OutputVariable part = part(member);
        int added = dimensions.size() - rank;
        List<String> own = new ArrayList<>(part.dimensionNames());
        if (part.isCharArray() && rank > 0) {
            own.set(own.size() - 1, dimensions.get(dimensions.size() - 1));
        }
        List<String> shared = dimensions.subList(added, dimensions.size());
        if (own.size() != rank || !own.containsAll(shared)) {
            throw new IOException(
                    "%s: '%s' has the dimensions %s, but %s in other files"
                            .formatted(
                                    members.get(member).label(),
                                    name,
                                    part.dimensionNames(),
                                    shared));
        }
        List<AxisMap> places = new ArrayList<>();
        for (int axis = 0; axis < dimensions.size(); axis++) {
            String dimension = dimensions.get(axis);
            int ownAxis = own.equals(shared) ? axis - added : own.indexOf(dimension);
            JoinedAxis joined = arrangement.axis(dimension).orElse(null);
            AxisMap place =
                    joined == null
                            ? AxisMap.unchanged(ownAxis, part.shape()[ownAxis])
                            : joined.places().get(member);
            if (place == null) {
                throw new IOException(
                        "%s: it has no coordinate '%s', which would give its '%s' a place beside the other files"
                                .formatted(members.get(member).label(), dimension, name));
            }
            places.add(axis < added ? place.repeating() : place.along(ownAxis));
        }
        return places;
    }

    /**
     * A hash of the variable's values in one member. It does not depend on the order in which the
     * cells are read.
     */
    private long digest(int member) throws IOException {
        Long known = digests.get(member);
        if (known != null) {
            return known;
        }
        OutputVariable stored = part(member);
        // forEach cannot decode a char array, so its characters are read as unsigned bytes.
        OutputVariable part =
                stored.isCharArray()
                        ? new OutputVariable(
                                name,
                                stored.dimensions(),
                                new ElementType(ElementType.Kind.UINT, 1),
                                Attributes.NONE,
                                stored.cells())
                        : stored;
        ValueKind kind = part.field().kind();
        LongAdder sum = new LongAdder();
        part.forEach(
                (start, values, count) -> {
                    long index = 0;
                    for (int axis = 0; axis < start.length; axis++) {
                        index = index * part.shape()[axis] + start[axis];
                    }
                    for (int i = 0; i < count; i++) {
                        long bits =
                                kind == ValueKind.TEXT
                                        ? hash(String.valueOf(values.objects[i]))
                                        : kind == ValueKind.FLOAT
                                                ? Double.doubleToLongBits(values.doubles[i])
                                                : values.longs[i];
                        sum.add(
                                values.nulls[i]
                                        ? 0
                                        : new SplittableRandom(
                                                        new SplittableRandom(index + i).nextLong()
                                                                + bits)
                                                .nextLong());
                    }
                });
        digests.put(member, sum.sum());
        return sum.sum();
    }

    /** String.hashCode would take "Aa" and "BB" for equal. */
    private static long hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).getLeastSignificantBits();
    }

    private OutputVariable part(int member) {
        return requireNonNull(parts.get(member));
    }
}
