package io.chunkwise.benchmarks;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.CollectionUtil;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Times four reductions of each grid against xarray and against decoding alone, with each answer
 * checked. Takes the workloads' folder, a folder for the charts and, optionally, the grids to run.
 */
public final class Reductions {

    private static final List<String> GRIDS =
            List.of("grid-lz4.zarr", "grid-zstd.zarr", "grid-deflate.nc");

    /** Without push-down, every row goes through Flink. */
    private static final String EVERY_ROW =
            "SELECT SUM(t2m * lat + lon) FROM grid /*+ OPTIONS('scan.push-down' = 'false') */";

    private Reductions() {}

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]).toAbsolutePath();
        Map<String, List<Xarray.Result>> peers = new LinkedHashMap<>();
        for (String grid : args.length > 2 ? List.of(args).subList(2, args.length) : GRIDS) {
            peers.put(grid, Xarray.run(grid, folder.toString()));
        }
        try (Bench bench = new Bench()) {
            // Checking the answers also warms up the planner, which the JIT compiles only after
            // many queries.
            for (Map.Entry<String, List<Xarray.Result>> grid : peers.entrySet()) {
                TableEnvironment tables = tables(bench, folder.resolve(grid.getKey()).toString());
                for (Xarray.Result peer : grid.getValue()) {
                    peer.requireSameAnswer(
                            CollectionUtil.iteratorToList(tables.executeSql(peer.sql()).collect()));
                }
            }
            for (Map.Entry<String, List<Xarray.Result>> grid : peers.entrySet()) {
                String path = folder.resolve(grid.getKey()).toString();
                BarChart chart = compare(bench, path, grid.getValue());
                Files.writeString(
                        Files.createDirectories(Path.of(args[1])).resolve(grid.getKey() + ".svg"),
                        chart.toSvg());
                if (grid.getKey().equals(GRIDS.get(0))) {
                    printLatency(bench, path, grid.getValue().get(0).sql());
                    printLatency(bench, path, EVERY_ROW);
                }
            }
        }
    }

    private static BarChart compare(Bench bench, String path, List<Xarray.Result> peers)
            throws Exception {
        TableEnvironment tables = tables(bench, path);

        double floor = DecodeFloor.seconds(path, "t2m");
        Map<Xarray.Result, Double> ours = new LinkedHashMap<>();
        for (Xarray.Result peer : peers) {
            ours.put(peer, Bench.query(tables, peer.sql()).seconds());
        }
        double empty = bench.emptyJobSeconds();

        BarChart chart =
                new BarChart(
                        "Chunkwise, less an empty job",
                        "xarray with dask",
                        "reading and decompressing alone");
        System.out.printf(Locale.ROOT, "An empty job takes %.2f s.%n", empty);
        System.out.println(
                "| data | query | whole job | less an empty job | xarray | as fast as xarray | floor | of the floor |");
        ours.forEach(
                (peer, whole) -> {
                    double net = whole - empty;
                    chart.add(peer.data() + ", " + peer.query(), net, peer.seconds(), floor);
                    System.out.printf(
                            Locale.ROOT,
                            "| %s | %s | %.2f s | %.2f s | %.2f s | %.2fx | %.2f s | %.2fx |%n",
                            peer.data(),
                            peer.query(),
                            whole,
                            net,
                            peer.seconds(),
                            peer.seconds() / net,
                            floor,
                            net / floor);
                });
        return chart;
    }

    private static void printLatency(Bench bench, String path, String sql) throws Exception {
        double near = Bench.query(tables(bench, path), sql).seconds();
        double far =
                Bench.query(tables(bench, DistantFileSystem.SCHEME + ":" + path), sql).seconds();
        System.out.printf(
                Locale.ROOT,
                "%s: %.2f s, and %.2f s with %d ms a read: %.2fx%n",
                sql,
                near,
                far,
                DistantFileSystem.LATENCY_MILLIS,
                far / near);
    }

    private static TableEnvironment tables(Bench bench, String path) {
        TableEnvironment tables = bench.tables();
        tables.executeSql(
                "CREATE TABLE grid (`time` TIMESTAMP(3), `time.hour` INT, lat DOUBLE, lon DOUBLE, t2m DOUBLE) WITH ('connector' = 'ndarray', 'path' = '"
                        + EncodingUtils.escapeSingleQuotes(path)
                        + "')");
        return tables;
    }
}
