package io.chunkwise.cli.zarr;

import io.chunkwise.cli.dataset.OutputVariable;
import io.chunkwise.core.memory.HeapShare;
import io.chunkwise.ndarray.cf.Field;
import io.chunkwise.ndarray.model.Limits;
import io.chunkwise.ndarray.sink.zarr.Chunking;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkArgument;

/**
 * Chooses the chunks and shards of a copied variable. It keeps the source's chunk length, which is
 * the quickest to copy, along every dimension for which the user gave no length.
 *
 * @param chunks the lengths that the user gave, by dimension
 * @param shards the same for shards
 */
record ChunkShapes(Map<String, Integer> chunks, Map<String, Integer> shards) {

    /**
     * If a variable has many chunks below this size, they are merged, because each chunk is a file.
     */
    private static final long SMALL_BYTES = 1 << 20;

    private static final long MANY_CHUNKS = 64;
    private static final long LARGEST_BYTES = 64 << 20;

    Chunking of(OutputVariable variable, Field.Role role) {
        List<String> names = variable.dimensionNames();
        // A reader loads a whole coordinate, so the user's lengths apply only to other variables.
        boolean isCoordinateOrBounds =
                role == Field.Role.DIMENSION_COORDINATE || role == Field.Role.BOUNDS;
        Map<String, Integer> given = isCoordinateOrBounds ? Map.of() : chunks;
        long[] shape = LongStream.of(variable.shape()).map(length -> Math.max(1, length)).toArray();
        long[] chunk = new long[shape.length];
        Arrays.setAll(
                chunk,
                axis ->
                        Math.min(
                                shape[axis],
                                given.containsKey(names.get(axis))
                                        ? requireNonNull(given.get(names.get(axis)))
                                        : Math.max(1, variable.cells().decodedLength(axis, 0, 1))));
        int[] free =
                IntStream.range(0, shape.length)
                        .filter(axis -> !given.containsKey(names.get(axis)))
                        .toArray();
        long cellBytes = variable.type().heapBytes();

        if (free.length == shape.length
                && (isCoordinateOrBounds
                        || Limits.product(shape) / Limits.product(chunk) > MANY_CHUNKS)) {
            for (int axis = shape.length - 1; axis >= 0; axis--) {
                while (chunk[axis] < shape[axis]
                        && Limits.product(chunk) * cellBytes < SMALL_BYTES) {
                    chunk[axis] = Math.min(shape[axis], 2 * chunk[axis]);
                }
            }
        }
        while (Limits.product(Limits.product(chunk), cellBytes)
                        > HeapShare.UNSTATED_CHUNK.limit(LARGEST_BYTES)
                && IntStream.of(free).anyMatch(axis -> chunk[axis] > 1)) {
            int longest =
                    IntStream.of(free)
                            .boxed()
                            .max(Comparator.comparingLong(axis -> chunk[axis]))
                            .orElseThrow();
            chunk[longest] = (chunk[longest] + 1) / 2;
        }

        List<Integer> lengths = LongStream.of(chunk).mapToObj(Math::toIntExact).toList();
        List<Integer> file =
                IntStream.range(0, shape.length)
                        .mapToObj(
                                axis ->
                                        isCoordinateOrBounds
                                                ? lengths.get(axis)
                                                : shardLength(
                                                        names.get(axis),
                                                        lengths.get(axis),
                                                        shape[axis]))
                        .toList();
        return new Chunking(lengths, file.equals(lengths) ? List.of() : file);
    }

    private int shardLength(String dimension, int chunk, long length) {
        int shard = shards.getOrDefault(dimension, chunk);
        if (shard >= length) {
            return (int) ((length + chunk - 1) / chunk * chunk);
        }
        checkArgument(
                shard % chunk == 0,
                "'sink.shards' must be a multiple of the chunks, but has %s for '%s', whose chunks have %s.",
                shard,
                dimension,
                chunk);
        return shard;
    }
}
