package io.chunkwise.ndarray.grid;

import org.apache.flink.annotation.Internal;

import org.jspecify.annotations.Nullable;

import java.util.List;
import java.util.Objects;

/** The cells that a filter may accept, as conditions on single dimensions joined by AND and OR. */
@Internal
public sealed interface Selection {

    Selection EVERYTHING = new All(List.of());
    Selection NOTHING = new Any(List.of());

    /** A box within the given one that holds all its selected cells, or null if there are none. */
    @Nullable Box narrow(Box box);

    /** The cells with certain indexes along one dimension. */
    record Along(int axis, IndexRanges indexes) implements Selection {
        @Override
        public @Nullable Box narrow(Box box) {
            IndexRanges common = box.axis(axis).intersect(indexes);
            return common.isEmpty()
                    ? null
                    : box.map(other -> other == axis ? common : box.axis(other));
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
