package io.chunkwise.benchmarks;

import io.chunkwise.core.io.Storage;
import io.chunkwise.ndarray.format.Datasets;
import io.chunkwise.ndarray.grid.Box;
import io.chunkwise.ndarray.grid.Placement;
import io.chunkwise.ndarray.grid.RegionReader;
import io.chunkwise.ndarray.model.Cells;
import io.chunkwise.ndarray.model.Store;
import io.chunkwise.ndarray.model.Variable;

import org.apache.flink.core.fs.FileStatus;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Opens and decodes NetCDF-4 on one thread with no cluster, beside netCDF-C. Takes the folder that
 * holds {@code grid-deflate.nc} and {@code profiles}.
 */
public final class NetcdfRead {

    /** Prints the median seconds and the sum of each block's first cell. */
    private static final String PEER =
            """
            import itertools, netCDF4, os, statistics, sys, time
            path, name = sys.argv[1:]
            files = [entry.path for entry in os.scandir(path)] if os.path.isdir(path) else [path]
            def read():
                total = 0.0
                for file in files:
                    with netCDF4.Dataset(file) as dataset:
                        v = dataset[name]
                        v.set_auto_maskandscale(False)
                        for at in itertools.product(*(range(0, n, c) for n, c in zip(v.shape, v.chunking()))):
                            total += float(v[tuple(slice(i, i + c) for i, c in zip(at, v.chunking()))].flat[0])
                return total
            seconds = []
            for _ in range(4):
                start = time.perf_counter()
                total = read()
                seconds.append(time.perf_counter() - start)
            print(statistics.median(seconds[1:]), total)
            """;

    private NetcdfRead() {}

    public static void main(String[] args) throws Exception {
        compare(args[0] + "/grid-deflate.nc", "t2m");
        compare(args[0] + "/profiles", "temp");
    }

    private static void compare(String path, String variable) throws Exception {
        Storage storage = new Storage();
        FileStatus status = requireNonNull(storage.status(Storage.parse(path)), path);
        List<FileStatus> files = status.isDir() ? storage.list(status.getPath()) : List.of(status);
        Bench.Timed<Double> ours = Bench.time(() -> read(storage, files, variable));

        Process python =
                new ProcessBuilder("/usr/bin/python3", "-c", PEER, path, variable)
                        .redirectError(Redirect.INHERIT)
                        .start();
        String[] peer =
                new String(python.getInputStream().readAllBytes(), UTF_8).strip().split(" ", -1);
        checkState(python.waitFor() == 0, "The peer has failed.");
        Bench.requireClose("The sum", ours.result(), Double.parseDouble(peer[1]));
        double peerSeconds = Double.parseDouble(peer[0]);
        System.out.printf(
                Locale.ROOT,
                "%s: ours %.3f s, netCDF-C %.3f s: %.1fx as fast%n",
                path,
                ours.seconds(),
                peerSeconds,
                peerSeconds / ours.seconds());
    }

    private static double read(Storage storage, List<FileStatus> files, String name)
            throws IOException {
        double total = 0;
        for (FileStatus file : files) {
            Store store = requireNonNull(Datasets.find(storage, file.getPath(), file.getLen(), ""));
            Variable variable = requireNonNull(store.open(0)).variable(name).orElseThrow();
            RegionReader reader =
                    new RegionReader(
                            storage, new Placement(variable, List.of(), false), 0, new LongAdder());
            Box whole = Box.whole(variable.dimensions());
            int[] shape = variable.chunks().chunkShape();
            Box chunks = whole.tiles(shape);
            for (long chunk = 0; chunk < chunks.size(); chunk++) {
                try (Cells cells = reader.read(whole.within(chunks.get(chunk), shape)).cells()) {
                    total += variable.type().doubleAt(cells.bytes(), cells.offset());
                }
            }
        }
        return total;
    }
}
