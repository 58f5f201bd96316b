package io.chunkwise.ndarray.reduce;

import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;

import org.jspecify.annotations.Nullable;

import java.util.List;

/**
 * Dense results for every combination of some keys' values. Blocks whose keys take the same values
 * share a tile, so no cell is ever hashed.
 */
final class Tile {

    private static final int BYTES_PER_KEY_VALUE = 96;
    private static final int OVERHEAD = 512;

    /** For each group, the cells that the filter accepted, beside those that every group has. */
    final long[] cells;

    final Totals[] totals;

    private final List<Side> sides;
    private long cellsOfEveryGroup;

    /**
     * The distinct values of the keys that vary along the same dimensions.
     *
     * @param keys their places in a partial row
     */
    record Side(List<Integer> keys, List<List<@Nullable Object>> values) {}

    /** Groups are numbered with the last side varying fastest. */
    Tile(List<Side> sides, Reduction reduction) {
        int groups =
                sides.stream()
                        .mapToInt(side -> side.values().size())
                        .reduce(1, Math::multiplyExact);
        this.sides = sides;
        this.cells = new long[groups];
        this.totals =
                reduction.measures().stream()
                        .map(measure -> new Totals(measure, groups))
                        .toArray(Totals[]::new);
    }

    static long bytesPerGroup(Reduction reduction) {
        return Long.BYTES + reduction.measures().stream().mapToLong(Totals::bytesPerGroup).sum();
    }

    long bytes(Reduction reduction) {
        return OVERHEAD * (1L + totals.length)
                + cells.length * bytesPerGroup(reduction)
                + sides.stream()
                        .mapToLong(
                                side ->
                                        (long) BYTES_PER_KEY_VALUE
                                                * side.keys().size()
                                                * side.values().size())
                        .sum();
    }

    void addToEveryGroup(long count) {
        cellsOfEveryGroup += count;
    }

    /** Emits a partial row for each group that has cells. */
    void emit(int keyCount, GenericRowData row, SourceOutput<RowData> output) {
        for (int group = 0; group < cells.length; group++) {
            long count = cells[group] + cellsOfEveryGroup;
            if (count > 0) {
                writeKeys(group, row);
                int field = keyCount;
                for (Totals measure : totals) {
                    field = measure.write(group, count, row, field);
                }
                output.collect(row);
            }
        }
    }

    private void writeKeys(int group, GenericRowData row) {
        int rest = group;
        for (int i = sides.size() - 1; i >= 0; i--) {
            Side side = sides.get(i);
            List<@Nullable Object> values = side.values().get(rest % side.values().size());
            rest /= side.values().size();
            for (int key = 0; key < values.size(); key++) {
                if (values.get(key) instanceof Formula.Failure failure) {
                    throw failure.rethrown();
                }
                row.setField(side.keys().get(key), values.get(key));
            }
        }
    }
}
