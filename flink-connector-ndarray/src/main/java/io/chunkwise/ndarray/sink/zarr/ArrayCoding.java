package io.chunkwise.ndarray.sink.zarr;

import org.apache.flink.annotation.Internal;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How a variable's cells become files, whatever the lengths of its chunks.
 *
 * @param axes for each of the variable's dimensions, the index of that dimension in the table. The
 *     dimension of an ARRAY column's elements is left out.
 * @param order all the variable's dimensions in the order in which a chunk stores them, from
 *     slowest to fastest
 * @param keyPrefix what stands in a file's key before the position, if anything
 * @param elementsPerChunk a chunk's length along the dimension of a cell's elements, if any
 * @param elementsPerFile the same for a file, which may be a shard
 * @param steps what is done to a chunk's bytes, in order
 * @param background what a chunk that was never written reads as, as text
 */
@Internal
public record ArrayCoding(
        List<Integer> axes,
        List<Integer> order,
        String keyPrefix,
        String keySeparator,
        int elementsPerChunk,
        int elementsPerFile,
        boolean bigEndian,
        List<ByteStep> steps,
        ShardIndex shardIndex,
        String background)
        implements Serializable {

    /** Where a shard has its index, and whether a checksum follows it. */
    public record ShardIndex(boolean first, boolean checksummed) implements Serializable {
        static final ShardIndex STANDARD =
                new ShardIndex(/* first= */ false, /* checksummed= */ true);
    }

    /**
     * The coding of a variable in a store that the sink creates.
     *
     * @param length the elements in each cell; 0 for plain values
     */
    public static ArrayCoding standard(int version, int rank, int length, String background) {
        return new ArrayCoding(
                ascending(rank),
                ascending(length > 0 ? rank + 1 : rank),
                version == 2 ? "" : "c",
                version == 2 ? "." : "/",
                length,
                length,
                /* bigEndian= */ false,
                List.of(new ByteStep(ByteStep.Method.ZSTD, 1, 1)),
                ShardIndex.STANDARD,
                background);
    }

    ArrayCoding withSteps(List<ByteStep> others) {
        return new ArrayCoding(
                axes,
                order,
                keyPrefix,
                keySeparator,
                elementsPerChunk,
                elementsPerFile,
                bigEndian,
                others,
                shardIndex,
                background);
    }

    /** Whether a chunk has its dimensions in the order of the variable's. */
    boolean hasCOrder() {
        return order.equals(ascending(order.size()));
    }

    static List<Integer> ascending(int count) {
        return IntStream.range(0, count).boxed().toList();
    }
}
