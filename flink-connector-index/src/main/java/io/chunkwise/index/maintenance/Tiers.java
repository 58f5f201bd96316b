package io.chunkwise.index.maintenance;

import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;

/** Chooses what to combine so that each row is rewritten a logarithmic number of times. */
final class Tiers {

    private static final int RATIO = 2;

    private Tiers() {}

    /**
     * The smallest items, up to the last item that is at most twice the total size of the items
     * before it. Once they are combined, sizes grow at least threefold from one item to the next.
     */
    static <T> List<T> smallest(List<T> items, ToLongFunction<T> size) {
        List<T> ascending = items.stream().sorted(Comparator.comparingLong(size)).toList();
        int count = 0;
        long before = 0;
        for (int i = 0; i < ascending.size(); i++) {
            long own = size.applyAsLong(ascending.get(i));
            if (i > 0 && own <= RATIO * before) {
                count = i + 1;
            }
            before += own;
        }
        return ascending.subList(0, count);
    }
}
