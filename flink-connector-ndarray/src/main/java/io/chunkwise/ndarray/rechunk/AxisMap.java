package io.chunkwise.ndarray.rechunk;

import io.chunkwise.ndarray.grid.IndexRanges;

import org.apache.flink.annotation.Internal;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Where the indexes along one dimension of a source lie along a dimension of a target. */
@Internal
public final class AxisMap {

    /** The {@link #sourceAxis} of a dimension that the source lacks, and along which it repeats. */
    public static final int NEW_AXIS = -1;

    /** The place of an index that the target leaves out. */
    public static final int DROPPED = -1;

    private final int sourceAxis;

    /** Ordered by their places in the target. */
    private final List<Stretch> stretches;

    /**
     * Consecutive indexes of the target that come from evenly spaced indexes of the source.
     *
     * @param step 1, -1, or 0 along a new axis
     */
    record Stretch(long target, long source, long length, int step) {

        /** The part that lies between two indexes of the target. */
        Stretch inTarget(long start, long end) {
            long skipped = Math.max(0, start - target);
            return new Stretch(
                    target + skipped,
                    source + step * skipped,
                    Math.min(target + length, end) - target - skipped,
                    step);
        }

        /** The part that lies between two indexes of the source. Its length may be negative. */
        Stretch inSource(long start, long end) {
            return step > 0
                    ? inTarget(target + start - source, target + end - source)
                    : inTarget(target + source - end + 1, target + source - start + 1);
        }

        long lowestSource() {
            return Math.min(source, source + step * (length - 1));
        }
    }

    private AxisMap(int sourceAxis, List<Stretch> stretches) {
        this.sourceAxis = sourceAxis;
        this.stretches = stretches;
    }

    /** A map that leaves each of the first {@code length} indexes where it is. */
    public static AxisMap unchanged(int sourceAxis, long length) {
        return new AxisMap(
                sourceAxis, length == 0 ? List.of() : List.of(new Stretch(0, 0, length, 1)));
    }

    /**
     * @param places the target index of each source index, or {@link #DROPPED}. No target index may
     *     occur twice.
     */
    public static AxisMap of(int sourceAxis, int... places) {
        List<Stretch> stretches = new ArrayList<>();
        for (int start = 0, end; start < places.length; start = end) {
            end = start + 1;
            if (places[start] == DROPPED) {
                continue;
            }
            int step = end < places.length && places[end] == places[start] - 1 ? -1 : 1;
            while (end < places.length
                    && places[end] != DROPPED
                    && places[end] == places[end - 1] + step) {
                end++;
            }
            int leading = step > 0 ? start : end - 1;
            stretches.add(new Stretch(places[leading], leading, end - start, step));
        }
        stretches.sort(Comparator.comparingLong(Stretch::target));
        return new AxisMap(sourceAxis, stretches);
    }

    /** The same places, for a source that lacks the dimension. */
    public AxisMap repeating() {
        return new AxisMap(
                NEW_AXIS,
                stretches.stream()
                        .map(stretch -> new Stretch(stretch.target(), 0, stretch.length(), 0))
                        .toList());
    }

    /** The same places, for a source that has the dimension at another position. */
    public AxisMap along(int otherAxis) {
        return new AxisMap(otherAxis, stretches);
    }

    /** The target's indexes that get a cell. */
    public IndexRanges targets() {
        IndexRanges.Builder targets = new IndexRanges.Builder();
        stretches.forEach(
                stretch -> targets.add(stretch.target(), stretch.target() + stretch.length()));
        return targets.build();
    }

    int sourceAxis() {
        return sourceAxis;
    }

    /** The parts of the stretches that lie between two indexes of the target. */
    List<Stretch> between(long start, long end) {
        int low = 0;
        for (int high = stretches.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (stretches.get(middle).target() + stretches.get(middle).length() <= start) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        List<Stretch> inside = new ArrayList<>();
        for (int i = low; i < stretches.size() && stretches.get(i).target() < end; i++) {
            inside.add(stretches.get(i).inTarget(start, end));
        }
        return inside;
    }

    /** The source's indexes that some stretches take. */
    static IndexRanges sources(List<Stretch> stretches) {
        IndexRanges.Builder sources = new IndexRanges.Builder();
        stretches.stream()
                .sorted(Comparator.comparingLong(Stretch::lowestSource))
                .forEach(
                        stretch ->
                                sources.add(
                                        stretch.lowestSource(),
                                        stretch.lowestSource() + stretch.length()));
        return sources.build();
    }
}
