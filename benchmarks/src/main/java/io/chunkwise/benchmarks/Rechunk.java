package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.FileUtils;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.flink.util.Preconditions.checkState;

/**
 * Rechunks a grid from maps to time series, beside xarray with dask. Takes the folder that holds
 * {@code grid-lz4.zarr}. Run it with {@code CHUNKWISE_JAVA_OPTS=-Xmx512m}, on Linux.
 */
public final class Rechunk {

    private static final String COLUMNS = "`time` TIMESTAMP(3), lat DOUBLE, lon DOUBLE, t2m FLOAT";

    /** Prints its median seconds and its peak KiB, and then checks our store against the source. */
    private static final String XARRAY =
            """
            import statistics, sys, time
            import numcodecs, xarray as xr
            source, target, ours = sys.argv[1:]
            seconds = []
            for _ in range(4):
                start = time.perf_counter()
                grid = xr.open_zarr(source).chunk({"time": 720, "lat": 19, "lon": 36})
                grid.t2m.encoding = {"compressor": numcodecs.Zstd(1)}
                grid.to_zarr(target, mode="w")
                seconds.append(time.perf_counter() - start)
            peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
            written = xr.open_zarr(ours)
            assert written.t2m.encoding["chunks"] == (720, 19, 36)
            assert written.load().equals(xr.open_zarr(source).load().sortby("lat"))
            print(statistics.median(seconds[1:]), peak)
            """;

    private Rechunk() {}

    public static void main(String[] args) throws Exception {
        String source = args[0] + "/grid-lz4.zarr";
        Path folder = Files.createTempDirectory("rechunk");
        try {
            double seconds = rechunk(source, folder.resolve("ours"));
            long peak = peakKibibytes();
            Process python =
                    new ProcessBuilder(
                                    System.getenv().getOrDefault("PYTHON", "/usr/bin/python3"),
                                    "-c",
                                    XARRAY,
                                    source,
                                    folder.resolve("peer").toString(),
                                    folder.resolve("ours").toString())
                            .redirectError(ProcessBuilder.Redirect.INHERIT)
                            .start();
            String[] peer =
                    new String(python.getInputStream().readAllBytes(), UTF_8)
                            .strip()
                            .split(" ", -1);
            checkState(
                    python.waitFor() == 0, "xarray failed, or read other values from our store.");
            System.out.printf(
                    Locale.ROOT,
                    "Chunkwise (heap %d MiB): %.1f s, peak %d MiB; xarray: %.1f s, peak %d MiB%n",
                    Runtime.getRuntime().maxMemory() >> 20,
                    seconds,
                    peak >> 10,
                    Double.parseDouble(peer[0]),
                    Long.parseLong(peer[1]) >> 10);
        } finally {
            FileUtils.deleteDirectory(folder.toFile());
        }
    }

    private static double rechunk(String source, Path target) throws Exception {
        try (Bench bench = new Bench()) {
            TableEnvironment tables = bench.tables();
            tables.executeSql(
                    "CREATE TABLE maps ("
                            + COLUMNS
                            + ") WITH ('connector' = 'ndarray', 'path' = '"
                            + EncodingUtils.escapeSingleQuotes(source)
                            + "')");
            tables.executeSql(
                    "CREATE TABLE series ("
                            + COLUMNS
                            + ", PRIMARY KEY (`time`, lat, lon) NOT ENFORCED) WITH ('connector' = 'ndarray', 'path' = '"
                            + target
                            + "', 'sink.chunks' = '720,19,36', 'sink.zarr-version' = '2')");
            return Bench.time(
                            () -> Inserts.run(tables, "INSERT OVERWRITE series SELECT * FROM maps"))
                    .seconds();
        }
    }

    private static long peakKibibytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("VmHWM"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
