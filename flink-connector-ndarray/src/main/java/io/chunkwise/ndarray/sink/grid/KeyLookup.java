package io.chunkwise.ndarray.sink.grid;

import org.jspecify.annotations.Nullable;

/** Finds keys on a coordinate, which other tools may have stored in any order. */
final class KeyLookup {

    private final KeyValues sorted;

    /** Where each sorted value is on the coordinate; null if that is its own index. */
    private final int @Nullable [] places;

    KeyLookup(KeyValues coordinate) {
        if (coordinate.isAscending()) {
            sorted = coordinate;
            places = null;
            return;
        }
        sorted = coordinate.copy();
        sorted.sortDistinct();
        places = new int[sorted.size()];
        int[] ranks = sorted.indexesOf(coordinate);
        for (int place = 0; place < ranks.length; place++) {
            places[ranks[place]] = place;
        }
    }

    /** How many different values the coordinate has. */
    int distinct() {
        return sorted.size();
    }

    /** Where each key is on the coordinate; negative if it is not. */
    int[] indexesOf(KeyValues keys) {
        int[] indexes = sorted.indexesOf(keys);
        for (int i = 0; places != null && i < indexes.length; i++) {
            indexes[i] = indexes[i] < 0 ? -1 : places[indexes[i]];
        }
        return indexes;
    }
}
