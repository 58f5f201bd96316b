package io.chunkwise.ndarray.format.grib;

import io.chunkwise.core.memory.Bytes;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.ElementType;

import java.io.IOException;
import java.util.Optional;

/** One product on one grid, and where its values are. It becomes one chunk. */
record GribField(Product product, HorizontalGrid grid, Scanning scanning, PackedData data) {

    /** What the field has that cannot be read, if anything. */
    Optional<String> unsupported() {
        return product.unsupported()
                .or(grid::unsupported)
                .or(scanning::unsupported)
                .or(data::unsupported);
    }

    /**
     * @param stored the range that {@link #data} names, which this method closes
     * @param leadingDimensions how many dimensions of length 1 precede the grid's
     */
    Cells decode(Bytes stored, ElementType type, int leadingDimensions) throws IOException {
        int[] shape = grid.shape();
        Bytes values;
        try (stored) {
            values = data.decode(new Section(stored), (int) grid.points(), type);
        }
        int[] strides = new int[leadingDimensions + shape.length];
        int[] own = scanning.arrange(values, shape, type.width());
        System.arraycopy(own, 0, strides, leadingDimensions, own.length);
        return Cells.of(values, strides);
    }
}
