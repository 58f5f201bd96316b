package io.chunkwise.ndarray.format.tiff;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.Region;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Variable;

import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;

/**
 * The pixels that an image hides: those where each of some layers has a certain value. That is
 * mostly one layer, a mask or an alpha band, and the value 0. Thread-safe.
 */
record PixelMask(List<Layer> layers) {

    /** Lets the bands of a block share the layer's tiles, so that each is decoded once. */
    private static final long CACHE_BYTES = 1 << 20;

    /** A band, and its value at hidden pixels. */
    record Layer(Variable band, double hiddenValue, RegionReader reader) {
        static Layer of(Storage storage, Variable band, double hiddenValue) {
            Placement placement = new Placement(band, List.of(), /* coordinate= */ false);
            return new Layer(
                    band,
                    hiddenValue,
                    new RegionReader(storage, placement, CACHE_BYTES, new LongAdder()));
        }
    }

    static PixelMask ofZeros(Storage storage, Variable band) {
        return new PixelMask(List.of(Layer.of(storage, band, 0)));
    }

    Optional<String> refusal() {
        return layers.stream()
                .flatMap(layer -> layer.band().chunks().refusal().stream())
                .findFirst();
    }

    /** The most bytes of heap that finding the hidden pixels of a box takes. */
    long peakBytes(Box box) {
        return layers.stream()
                .map(Layer::reader)
                .mapToLong(
                        reader ->
                                reader.cacheBytes()
                                        + reader.resultBytes(box)
                                        + reader.workingBytes(box))
                .sum();
    }

    /** A bit for each of the box's pixels, row by row, which is set if the pixel is shown. */
    BitSet shownPixels(Box box) throws IOException {
        BitSet shownPixels = new BitSet((int) box.size());
        long left = box.axis(1).first();
        long right = box.axis(1).end();
        for (Layer layer : layers) {
            Region region = layer.reader().read(box);
            try (Cells cells = region.cells()) {
                int pixel = 0;
                for (long row = box.axis(0).first(); row < box.axis(0).end(); row++) {
                    long start = region.base() + row * cells.stride(0);
                    for (long column = left; column < right; column++, pixel++) {
                        int at = (int) (start + column * cells.stride(1));
                        if (layer.band().type().doubleAt(cells.bytes(), at)
                                != layer.hiddenValue()) {
                            shownPixels.set(pixel);
                        }
                    }
                }
            }
        }
        return shownPixels;
    }
}
