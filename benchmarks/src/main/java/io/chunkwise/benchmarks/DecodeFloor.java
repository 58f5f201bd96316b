package io.chunkwise.benchmarks;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Variable;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Reads and decompresses a variable's chunks on every core, and does nothing with them. */
final class DecodeFloor {

    private DecodeFloor() {}

    static double seconds(String path, String name) throws Exception {
        return Bench.time(
                        () -> {
                            Storage storage = new Storage();
                            Variable variable =
                                    Datasets.open(storage, Storage.parse(path), "")
                                            .variable(name)
                                            .orElseThrow();
                            Box whole = Box.whole(variable.dimensions());
                            int[] shape = variable.chunks().chunkShape();
                            Box chunks = whole.tiles(shape);
                            Placement placement =
                                    new Placement(
                                            variable,
                                            IntStream.range(0, shape.length).boxed().toList(),
                                            false);
                            RegionReader reader =
                                    new RegionReader(storage, placement, 0, new LongAdder());
                            LongStream.range(0, chunks.size())
                                    .parallel()
                                    .forEach(
                                            chunk ->
                                                    decode(
                                                            reader,
                                                            whole.within(
                                                                    chunks.get(chunk), shape)));
                            return chunks.size();
                        })
                .seconds();
    }

    private static void decode(RegionReader reader, Box chunk) {
        try {
            reader.read(chunk).cells().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
