package io.chunkwise.ndarray.grid;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.function.Predicate;

/** The cells that a filter may accept, as conditions on single dimensions joined by AND and OR. */
@Internal
public sealed interface Selection {

    Selection EVERYTHING = new All(List.of());
    Selection NOTHING = new Any(List.of());

    /** A box within the given one that holds all its selected cells, or null if there are none. */
    @Nullable Box narrow(Box box);

    /** The cells with certain indexes along one dimension. */
    record AxisIndexes(int axis, IndexRanges indexes) implements Selection {
        @Override
        public @Nullable Box narrow(Box box) {
            IndexRanges common = box.axis(axis).intersect(indexes);
            return common.isEmpty()
                    ? null
                    : box.map(other -> other == axis ? common : box.axis(other));
        }
    }

    /**
     * Cells that no condition on single dimensions describes.
     *
     * @param mayHoldAny false only for a box with no selected cell, and then also false for every
     *     part of that box
     */
    record BoxTest(Predicate<Box> mayHoldAny) implements Selection {
        @Override
        public @Nullable Box narrow(Box box) {
            if (box.size() == 0 || !mayHoldAny.test(box)) {
                return null;
            }
            Box narrowed = box;
            for (int axis = 0; axis < box.rank(); axis++) {
                long start = box.axis(axis).first();
                long end = box.axis(axis).end();
                int along = axis;
                long first =
                        start
                                + largestRuledOut(
                                        end - start,
                                        count -> isRuledOut(box, along, start, start + count));
                long last =
                        end
                                - largestRuledOut(
                                        end - start,
                                        count -> isRuledOut(box, along, end - count, end));
                narrowed =
                        narrowed == null
                                ? null
                                : new AxisIndexes(
                                                axis, IndexRanges.of(first, Math.max(first, last)))
                                        .narrow(narrowed);
            }
            return narrowed;
        }

        private boolean isRuledOut(Box box, int axis, long start, long end) {
            Box part = new AxisIndexes(axis, IndexRanges.of(start, end)).narrow(box);
            return part == null || !mayHoldAny.test(part);
        }

        /**
         * Finds by bisection the largest count below the length that is ruled out, or 0. If a count
         * is ruled out, every smaller count must be too.
         */
        private static long largestRuledOut(long length, LongPredicate ruledOut) {
            long low = 0;
            for (long high = length; high - low > 1; ) {
                long middle = (low + high) >>> 1;
                if (ruledOut.test(middle)) {
                    low = middle;
                } else {
                    high = middle;
                }
            }
            return low;
        }
    }

    /** The cells in every part. */
    record All(List<Selection> parts) implements Selection {
        @Override
        public @Nullable Box narrow(Box box) {
            Box narrowed = box;
            for (int i = 0; i < parts.size() && narrowed != null; i++) {
                narrowed = parts.get(i).narrow(narrowed);
            }
            return narrowed;
        }
    }

    /** The cells in any part. */
    record Any(List<Selection> parts) implements Selection {
        @Override
        public @Nullable Box narrow(Box box) {
            return parts.stream()
                    .map(part -> part.narrow(box))
                    .filter(Objects::nonNull)
                    .reduce((one, other) -> one.map(axis -> one.axis(axis).union(other.axis(axis))))
                    .orElse(null);
        }
    }
}
