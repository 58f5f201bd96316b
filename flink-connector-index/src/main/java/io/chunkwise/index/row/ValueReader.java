package io.chunkwise.index.row;

import org.jspecify.annotations.Nullable;

/** Reads one Arrow column as Flink's internal values. */
@FunctionalInterface
interface ValueReader {

    @Nullable Object read(int index);
}
