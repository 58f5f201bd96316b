package io.chunkwise.ndarray.sink.grid;

import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.IndexRanges;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.sink.zarr.ArraySpec;

import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;

import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The cells of one dataset that may become rows, with their keys. The cells are all combinations of
 * some indexes along each dimension. A box of this part has one axis for each of its {@code keys},
 * and counts positions in {@link Key#indexes} from 0.
 *
 * @param pinned the dataset in the state in which every task must find it, as a serialized split
 * @param firstCell the first cell's indexes in the dataset. Along a dimension that no key follows,
 *     every cell has this same index.
 * @param keys the sink's keys, and then a key without values for each dimension that is aggregated
 *     away
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
@Internal
public record ScanPart(byte[] pinned, long[] firstCell, List<Key> keys) implements Serializable {

    /** The {@link Key#axis} of a key that is the same in the whole dataset. */
    static final int CONSTANT = -1;

    /**
     * A key of the sink. Datasets that agree on one share the instance.
     *
     * @param axis the dataset's dimension along which it varies
     * @param indexes ascending, along that dimension
     * @param values the {@link KeyValues} at those indexes
     * @param blockLength the length of the scan's blocks along the dimension
     */
    record Key(int axis, int[] indexes, byte[] values, int blockLength) implements Serializable {

        boolean isAggregatedAway() {
            return values.length == 0;
        }

        KeyValues read(ArraySpec coordinate) throws IOException {
            return KeyValues.read(List.of(coordinate), new DataInputDeserializer(values)).get(0);
        }

        /** Divides positions in {@link #indexes} by the scan block in which each lies. */
        List<IndexRanges> inBlocks(IndexRanges places) {
            List<IndexRanges> stretches = new ArrayList<>();
            for (int start = (int) places.first(), end = start; start < places.end(); start = end) {
                while (end < places.end()
                        && indexes[end] / blockLength == indexes[start] / blockLength) {
                    end++;
                }
                stretches.add(IndexRanges.of(start, end).intersect(places));
            }
            stretches.removeIf(IndexRanges::isEmpty);
            return stretches;
        }
    }

    Box whole() {
        return new Box(keys.stream().map(key -> IndexRanges.of(0, key.indexes().length)).toList());
    }

    /** Cuts a box into boxes that each lie in one of the scan's blocks. */
    Stream<Box> blocks(Box box) {
        List<List<IndexRanges>> stretches =
                IntStream.range(0, keys.size())
                        .mapToObj(axis -> keys.get(axis).inBlocks(box.axis(axis)))
                        .toList();
        Box numbers = box.map(axis -> IndexRanges.of(0, stretches.get(axis).size()));
        return LongStream.range(0, numbers.size())
                .mapToObj(numbers::get)
                .map(position -> box.map(axis -> stretches.get(axis).get((int) position[axis])));
    }

    /** The dataset's own indexes of a block's cells. */
    Box inDataset(Box block) {
        IndexRanges[] own =
                LongStream.of(firstCell)
                        .mapToObj(index -> IndexRanges.of(index, index + 1))
                        .toArray(IndexRanges[]::new);
        for (int axis = 0; axis < keys.size(); axis++) {
            Key key = keys.get(axis);
            if (key.axis() != CONSTANT) {
                own[key.axis()] =
                        IndexRanges.of(
                                block.axis(axis).stream().map(place -> key.indexes()[(int) place]));
            }
        }
        return new Box(List.of(own));
    }

    /**
     * For each key, the stride among a block's cells, which are computed in the dataset's C order.
     */
    int[] strides(Box block, int width) {
        int[] own =
                Cells.packedStrides(
                        inDataset(block).axes().stream()
                                .mapToInt(axis -> (int) axis.size())
                                .toArray(),
                        width);
        return keys.stream()
                .mapToInt(key -> key.axis() == CONSTANT ? 0 : own[key.axis()])
                .toArray();
    }
}
