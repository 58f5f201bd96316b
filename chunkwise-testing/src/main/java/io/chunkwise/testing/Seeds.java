package io.chunkwise.testing;

import java.util.stream.IntStream;

/**
 * The seeds of a random test. {@code -Dchunkwise.seeds} sets how many there are, and {@code
 * -Dchunkwise.first-seed} sets the first.
 */
public final class Seeds {

    private Seeds() {}

    /** Consecutive seeds for a {@code @MethodSource}. JUnit widens them for a long parameter. */
    public static IntStream stream(int defaultCount) {
        int first = Integer.getInteger("chunkwise.first-seed", 0);
        return IntStream.range(first, first + Integer.getInteger("chunkwise.seeds", defaultCount));
    }
}
